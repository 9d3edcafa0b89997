"""Destroying files that were sent but never attached, and those that were removed long ago.

It goes by rows and never lists the store, so the wrong or an older database can destroy nothing.
"""

from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, exists, or_, select, update

from alianhub.jobs.outbox import Payload, job
from alianhub.storage.attachments import attachments, speech_jobs, stored_files
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install
from alianhub.storage.journal import changes, entries
from alianhub.storage.proposals import proposals
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.types import now
from alianhub.work.attachments.files import UNCLAIMED_FOR, destroy
from alianhub.work.attachments.transcripts import UNFINISHED

LOOSE_JOB_LASTS = timedelta(days=7)
_BATCH = 100

_OF_FILE = attachments.c.file_id == stored_files.c.id
# The operator may let undo reach further back than a restore does.
_UNDOABLE = (
    exists()
    .where(
        entries.c.subject_id == attachments.c.task_id,
        entries.c.row_id == attachments.c.id,
        changes.c.id == entries.c.change_id,
        changes.c.at > bindparam("undoable_since"),
    )
    .correlate(attachments)
)
_ATTACHED = (
    exists()
    .where(
        _OF_FILE,
        or_(
            attachments.c.restorable_until.is_(None),
            attachments.c.restorable_until > bindparam("now"),
            _UNDOABLE,
        ),
    )
    .correlate(stored_files)
)
_removed = attachments.alias("removed")
_EXPIRED = select(_removed.c.file_id).where(_removed.c.restorable_until <= bindparam("now"))
_RELEASE_REMOVED = Query(
    update(stored_files)
    .where(
        stored_files.c.id.in_(_EXPIRED),
        stored_files.c.whole,
        stored_files.c.sweep_at.is_(None),
        ~_ATTACHED,
    )
    .values(sweep_at=bindparam("now"))
)
_RELEASE = Query(
    update(stored_files)
    .where(
        stored_files.c.id.in_(select(attachments.c.file_id).where(one_of(attachments.c.id, "ids")))
    )
    .values(sweep_at=bindparam("at"))
)
_DUE = select(stored_files).where(stored_files.c.sweep_at <= bindparam("now"))
_NEXT_DUE = Query(_DUE.order_by(stored_files.c.sweep_at).limit(_BATCH))
_STILL_DUE = Query(
    _DUE.add_columns(
        _ATTACHED.label("attached"),
        exists()
        .where(
            speech_jobs.c.file_id == stored_files.c.id,
            or_(UNFINISHED, speech_jobs.c.created_at > bindparam("since")),
        )
        .label("has_job"),
    ).where(stored_files.c.id == bindparam("id"))
)
_PROPOSED = Query(
    select(proposals.c.arguments).where(
        proposals.c.connection_id == bindparam("sender_id"), proposals.c.state == "waiting"
    )
)


@job("sweep_files", every=timedelta(minutes=15))
def sweep_files(install: Install, _payload: Payload) -> None:
    with install.database.transaction() as db:
        due = db.all(_NEXT_DUE, {"now": now()})
    for file in due:
        with db:
            db.start_writing(file.workspace_id)
            abandoned = _settle(db, file.id, _moments(install, db))
        if abandoned:
            destroy(install.settings, db, file.id)
    if len(due) == _BATCH:
        with db:
            db.start_writing("outbox")
            _sweep_more.enqueue(db, {})


_sweep_more = job("sweep_more_files")(sweep_files.run)


def release_removed(install: Install, db: Transaction) -> None:
    """Hand the sweep the files that no undo or restore can bring back."""
    if db.run(_RELEASE_REMOVED, _moments(install, db)):
        _sweep_more.enqueue(db, {})


def release_files(db: Transaction, attachment_ids: list[str]) -> None:
    """For attachments that are about to be deleted. A second try may be using the same files."""
    db.run(_RELEASE, {"ids": attachment_ids, "at": now() + UNCLAIMED_FOR})


def _moments(install: Install, db: Transaction) -> dict[str, datetime]:
    undo_window = timedelta(hours=install.current_settings(db).undo_window_hours)
    return {
        "now": now(),
        "since": now() - LOOSE_JOB_LASTS,
        "undoable_since": now() - undo_window,
    }


def _settle(db: Transaction, file_id: str, moments: dict[str, datetime]) -> bool:
    """Decide what becomes of a file, and return whether it is to go."""
    file = db.one(_STILL_DUE, {"id": file_id, **moments})
    if file is None:
        return False
    wanted = file.whole and (file.attached or file.has_job or _is_proposed(db, file))
    again = None if wanted and file.attached else now() + UNCLAIMED_FOR
    db.run(update(stored_files).filter_by(id=file_id).values(whole=bool(wanted), sweep_at=again))
    if not wanted:
        db.run(delete(speech_jobs).filter_by(file_id=file_id))
    return not wanted


def _is_proposed(db: Transaction, file: Row) -> bool:
    waiting = db.all(_PROPOSED, {"sender_id": file.sender_id})
    return any(proposal.arguments.get("fileId") == file.receipt for proposal in waiting)
