"""What the journal knows about an import: one entry, however many tasks it shows or takes back."""

from collections.abc import Sequence

from sqlalchemy import bindparam, case, exists, func, or_, select, update

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import LIST, PROJECT
from alianhub.errors import Conflict
from alianhub.journal import Change, Effect, Field, Kind, Values
from alianhub.storage.database import Transaction
from alianhub.storage.imports import (
    TASK_PUBLISHED,
    UNSEEN,
    UNSEEN_VERSION,
    imported_tasks,
    imports,
)
from alianhub.storage.journal import audit_heads
from alianhub.storage.projects import lists, statuses
from alianhub.storage.query import Query, parameters
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.storage.time import time_entries
from alianhub.storage.types import now
from alianhub.work.fields.computing import work_out
from alianhub.work.imports.uses import worked_on_since
from alianhub.work.projects import PROJECT_ROW
from alianhub.work.statuses import StatusType
from alianhub.work.tasks.rules import index_assignees

_import_id = bindparam("import_id", type_=imports.c.id.type)
_ITS_TASKS = select(imported_tasks.c.task_id).where(imported_tasks.c.import_id == _import_id)
_ITS_OWN = tasks.c.id.in_(_ITS_TASKS)
_NEXT_SEQ = Query(
    select((func.coalesce(func.max(audit_heads.c.seq), 0) + 1).label("seq")).where(
        audit_heads.c.workspace_id == bindparam("workspace_id")
    )
)
_SHOW = Query(
    update(tasks)
    .where(_ITS_OWN, ~TASK_PUBLISHED)
    # One that an export brought in the trash stays there.
    .values(trashed_at=case((tasks.c.trashed_at != UNSEEN, tasks.c.trashed_at)))
    .values(parameters(tasks, ("version", "updated_at")))
)
_HIDE = Query(
    update(tasks)
    .where(_ITS_OWN, tasks.c.trashed_at.is_(None))
    .values(trashed_at=UNSEEN, version=UNSEEN_VERSION)
)
_NOT_URGENT = Query(
    update(task_assignees).where(task_assignees.c.task_id.in_(_ITS_TASKS)).values(urgency=None)
)
_time = update(time_entries).where(time_entries.c.task_id.in_(_ITS_TASKS))
_SHOW_TIME = Query(_time.where(time_entries.c.trashed_at == UNSEEN).values(trashed_at=None))
_HIDE_TIME = Query(_time.where(time_entries.c.trashed_at.is_(None)).values(trashed_at=UNSEEN))
_URGENCIES = Query(
    select(
        *tasks.c["id", "workspace_id", "assignee_ids", "priority", "due_date"],
        *tasks.c["closed_at", "archived_at", "trashed_at"],
    ).where(_ITS_OWN)
)
_parent, _kin = tasks.alias("parent"), imported_tasks.alias("kin")
_OUTSIDE_PARENTS = Query(
    select(tasks.c.parent_id).where(
        _ITS_OWN,
        tasks.c.parent_id.is_not(None),
        ~exists().where(_kin.c.task_id == tasks.c.parent_id, _kin.c.import_id == _import_id),
    )
)
_MISPLACED = Query(
    select(tasks.c.id)
    .select_from(sql.TASKS.join(statuses, statuses.c.id == tasks.c.status_id))
    .where(
        _ITS_OWN,
        tasks.c.trashed_at.is_(None),
        or_(
            lists.c.trashed_at.is_not(None),
            statuses.c.trashed_at.is_not(None),
            tasks.c.closed_at.is_not(None) != (statuses.c.type == StatusType.CLOSED.value),
            exists().where(
                _parent.c.id == tasks.c.parent_id,
                or_(_parent.c.list_id != tasks.c.list_id, _parent.c.trashed_at.is_not(None)),
            ),
        ),
    )
    .limit(1)
)
LIVE_IMPORTS = Query(
    select(*imports.c["id", "origin"]).where(
        imports.c.project_id == bindparam("project_id"), imports.c.trashed_at.is_(None)
    )
)


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    if not row["trashed_at"] and actor.one(_MISPLACED, import_id=row["id"]):
        raise Conflict("A list, status or parent of its tasks has changed, or is gone.")


def _count(number: int) -> str:
    return f"{number:,}"


IMPORT_ROW = Kind(
    imports,
    "import",
    subject=PROJECT,
    subject_column="project_id",
    permission=Permission.TASK_CREATE,
    fields={
        "file_name": Field("File"),
        "source": Field("From"),
        "tasks": Field("Tasks", show=_count),
        "closed": Field("Of which closed", show=_count),
        "comments": Field("Comments", show=_count),
        # These quote its tasks, so only the entry that publishes them holds them, not the row.
        "warnings": Field("Warnings", long=True),
        "outline": Field("Contents", long=True),
    },
    verbs={"Trashed": "Took back"},
    in_use=lambda actor, row: worked_on_since(actor, row["project_id"], row["id"]),
    check=_check,
    also_touches=lambda values: [LIST(each) for each in values.get("private_list_ids", ())],
    effects=lambda _db, old, new: {Effect.CLOSES} if new.get("closed") or old else set(),
)


@IMPORT_ROW.derives("trashed_at")
def _show_or_hide(db: Transaction, rows: Sequence[Values]) -> None:
    for row in rows:
        this = {"import_id": row["id"]}
        if row["trashed_at"]:
            db.run(_HIDE, this)
            db.run(_NOT_URGENT, this)
        else:
            # The number that the open change is about to take, so that `updated_since` finds them.
            db.run(_SHOW, this | {"version": db.value(_NEXT_SEQ, row), "updated_at": now()})
            db.run(_SHOW_TIME, this)


@journal.on_sealed
def _keep_current(change: Change) -> None:
    actor = change.actor
    for entry in change.entries:
        if entry.kind is IMPORT_ROW:
            changed = {row[0] for row in actor.all(_OUTSIDE_PARENTS, import_id=entry.row_id)}
            if (entry.old or {}).get("trashed_at"):
                back = actor.all(_URGENCIES, import_id=entry.row_id)
                index_assignees(actor.db, [row._asdict() for row in back])
                changed.update(row.id for row in back)
            work_out(actor, changed)
        elif entry.kind is PROJECT_ROW and "trashed_at" in entry.values:
            # Time counts even in a trashed project, but not in one whose import was undone.
            gone = entry.values["trashed_at"]
            for made in actor.all(LIVE_IMPORTS, project_id=entry.row_id):
                if made.origin and (entry.root or not gone):
                    actor.db.run(_HIDE_TIME if gone else _SHOW_TIME, {"import_id": made.id})
