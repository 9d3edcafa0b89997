"""Attaching a file to a task, finding it, and taking it off."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator
from pydantic import Field as Limits
from sqlalchemy import and_, bindparam, func, select, update

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import TASK
from alianhub.errors import Invalid, NotFound
from alianhub.journal import Field, Kind, Values
from alianhub.storage.accounts import users
from alianhub.storage.attachments import attachments, speech_jobs, stored_files, transcripts
from alianhub.storage.database import Transaction
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import tasks
from alianhub.storage.types import now
from alianhub.work.attachments.files import received_file
from alianhub.work.tasks.finding import find_task

MAX_ATTACHMENTS = 200
REMOVED_SHOWN = 20
RESTORABLE_FOR = timedelta(days=30)

# Control characters, and those that turn text round so that "fdp.exe" reads as "exe.pdf".
_MISLEADING = re.compile("[\x00-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069]")
# Such a photo is kept as a JPEG.
_HEIF_ENDING = re.compile(r"\.hei[cf]$", re.IGNORECASE)

_ROWS = (
    select(
        attachments,
        *stored_files.c["sha256", "media_type", "width", "height", "preview_type", "preview_size"],
        users.c.name.label("author"),
        transcripts.c.id.label("transcript_id"),
        transcripts.c.text.label("transcript"),
        speech_jobs.c.id.label("job_id"),
        *speech_jobs.c["state", "error", "language"],
    )
    .select_from(attachments)
    .join(stored_files, stored_files.c.id == attachments.c.file_id)
    .join(users, users.c.id == attachments.c.created_by)
    .outerjoin(
        transcripts,
        and_(transcripts.c.attachment_id == attachments.c.id, transcripts.c.trashed_at.is_(None)),
    )
    .outerjoin(speech_jobs, speech_jobs.c.transcript_id == transcripts.c.id)
)
_LIVE = attachments.c.trashed_at.is_(None)
_ON_TASK = attachments.c.task_id == bindparam("task_id")
_OF_TASK = Query(_ROWS.where(_ON_TASK, _LIVE).order_by(attachments.c.id))
_COUNT = Query(select(func.count()).where(_ON_TASK, _LIVE))
_TAKEN_OFF = (
    select(attachments.c.id, attachments.c.name)
    .join(stored_files, stored_files.c.id == attachments.c.file_id)
    .where(_ON_TASK, ~_LIVE, stored_files.c.whole)
)
_WHOLE = Query(select(stored_files.c.whole).where(stored_files.c.id == bindparam("id")))
_REMOVED = Query(_TAKEN_OFF.order_by(attachments.c.trashed_at.desc()).limit(REMOVED_SHOWN))
_ONE_REMOVED = Query(_TAKEN_OFF.where(attachments.c.id == bindparam("id")))
_ONE = Query(
    _ROWS.join(sql.TASKS, tasks.c.id == attachments.c.task_id).where(
        attachments.c.id == bindparam("id"), _LIVE, sql.TASK_VISIBLE
    )
)


def spell_size(size: int) -> str:
    if size < 1024:
        return f"{size} byte{'s' * (size != 1)}"
    return f"{size / 1024:.0f} KiB" if size < 1000 * 1024 else f"{size / 1024**2:.1f} MiB"


def _plain_name(name: str) -> str:
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    if not (plain := _MISLEADING.sub("", last).strip()).strip("."):
        raise ValueError("must name a file")
    return plain


FileName = Annotated[str, Limits(max_length=255), AfterValidator(_plain_name)]


def _require_not_overfull(actor: Actor, task_id: str, adding: int = 0) -> None:
    if actor.value(_COUNT, task_id=task_id) + adding > MAX_ATTACHMENTS:
        raise Invalid(f"A task holds at most {MAX_ATTACHMENTS} attachments.")


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    _require_not_overfull(actor, row["task_id"])
    if not (row["trashed_at"] or actor.value(_WHOLE, id=row["file_id"])):
        raise Invalid("The file was removed long ago, and has been purged.")


ATTACHMENT_ROW = Kind(
    attachments,
    "attachment",
    subject=TASK,
    subject_column="task_id",
    permission=Permission.TASK_ATTACHMENTS,
    fields={"name": Field("File"), "size": Field("Size", show=spell_size)},
    verbs={"Trashed": "Removed"},
    revises=True,
    check=_check,
)


@ATTACHMENT_ROW.derives("trashed_at")
def _set_time_to_restore(db: Transaction, rows: Sequence[Values]) -> None:
    for row in rows:
        until = now() + RESTORABLE_FOR if row["trashed_at"] else None
        if until != row["restorable_until"]:
            db.run(update(attachments).filter_by(id=row["id"]).values(restorable_until=until))


def attachments_of(actor: Actor, task: Row) -> list[Row]:
    """Oldest first, each with its file's facts and its transcript."""
    return actor.all(_OF_TASK, task_id=task.id)


def removed_from(actor: Actor, task: Row) -> list[Row]:
    return actor.all(_REMOVED, task_id=task.id)


def find_attachment(actor: Actor, attachment_id: str) -> Row:
    found = actor.one(_ONE, id=attachment_id.strip().lower())
    if found is None:
        raise NotFound("attachment", "Use an attachmentId from task_get.")
    return found


def task_to_attach_to(actor: Actor, task_id: str) -> Row:
    """Ask this before taking a file in, so that none is stored for a caller who cannot use it."""
    task = find_task(actor, task_id)
    actor.require(Permission.TASK_ATTACHMENTS, task.overrides)
    return task


def columns_for(name: str, file: Row) -> Values:
    kept_as = _HEIF_ENDING.sub(".jpg", name) if file.media_type == "image/jpeg" else name
    return {"file_id": file.id, "name": kept_as, "size": file.size}


def attach(actor: Actor, task_id: str, name: str, receipt: str) -> Row:
    task, file = task_to_attach_to(actor, task_id), received_file(actor, receipt)
    _require_not_overfull(actor, task.id, adding=1)
    attachment_id = journal.insert(
        ATTACHMENT_ROW,
        task_id=task.id,
        **columns_for(name, file),
        created_by=actor.user_id,
        agent_name=actor.agent_name,
    )
    return find_attachment(actor, attachment_id)


def remove_attachment(actor: Actor, attachment: Row) -> None:
    task_to_attach_to(actor, attachment.task_id)
    journal.update(ATTACHMENT_ROW, attachment.id, trashed_at=actor.now)


def restore_attachment(actor: Actor, task_id: str, attachment_id: str) -> None:
    task = task_to_attach_to(actor, task_id)
    if actor.one(_ONE_REMOVED, task_id=task.id, id=attachment_id) is None:
        raise NotFound("attachment", "It may have been restored already, or purged.")
    _require_not_overfull(actor, task.id, adding=1)
    journal.update(ATTACHMENT_ROW, attachment_id, trashed_at=None)
