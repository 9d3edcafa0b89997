"""What the journal knows about a task: its fields, its invariants and its derived rows."""

from collections.abc import Sequence

from sqlalchemy import and_, bindparam, delete, exists, or_, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import LIST, PERSON, PROJECT, STATUS, TAG, TASK
from alianhub.errors import Conflict, Invalid
from alianhub.journal import Effect, Field, Kind, Values
from alianhub.journal.describe import spell_minutes
from alianhub.storage.comments import comments
from alianhub.storage.database import Transaction
from alianhub.storage.projects import lists, projects, statuses
from alianhub.storage.query import Query, insert_into, one_of
from alianhub.storage.tasks import task_assignees, task_tags, tasks
from alianhub.storage.time import time_entries
from alianhub.work.people import admitted_to_list, opens_to_more
from alianhub.work.statuses import StatusType, closes
from alianhub.work.tags import tags_of
from alianhub.work.tasks.inputs import PRIORITIES, spell_checklist

_PLACEMENT = frozenset(
    {"project_id", "list_id", "status_id", "number", "closed_at", "unchecked", "checked_by"}
)

_kin = tasks.alias("kin")
_id = bindparam("id", type_=tasks.c.id.type)
_USES = Query(
    select(
        exists().where(tasks.c.parent_id == _id, tasks.c.trashed_at.is_(None)).label("subtasks"),
        exists()
        .where(
            comments.c.task_id == _id,
            comments.c.trashed_at.is_(None),
            or_(comments.c.agent_name.is_(None), comments.c.author_id != bindparam("maker")),
        )
        .label("comments"),
        exists()
        .where(time_entries.c.task_id == _id, time_entries.c.trashed_at.is_(None))
        .label("time"),
    )
)
_WELL_PLACED = Query(
    select(tasks.c.id)
    .select_from(sql.TASKS.join(statuses, statuses.c.id == tasks.c.status_id))
    .where(
        tasks.c.id == _id,
        sql.LIST_VISIBLE,
        lists.c.project_id == projects.c.id,
        statuses.c.project_id == projects.c.id,
        statuses.c.trashed_at.is_(None),
        tasks.c.closed_at.is_not(None) == (statuses.c.type == StatusType.CLOSED.value),
        ~exists().where(
            _kin.c.id == tasks.c.parent_id,
            or_(_kin.c.list_id != tasks.c.list_id, _kin.c.trashed_at.is_not(None)),
        ),
        ~exists().where(
            and_(_kin.c.parent_id == tasks.c.id, _kin.c.trashed_at.is_(None)),
            _kin.c.list_id != tasks.c.list_id,
        ),
    )
)
_TASK_TYPES = Query(select(projects.c.task_types).where(projects.c.id == _id))
_IS_OPEN = Query(select(tasks.c.id).where(tasks.c.id == _id, tasks.c.closed_at.is_(None)))
_FORGET_ASSIGNEES = Query(delete(task_assignees).where(one_of(task_assignees.c.task_id, "ids")))
_FORGET_TAGS = Query(delete(task_tags).where(one_of(task_tags.c.task_id, "ids")))


def check_dates(values: Values) -> None:
    start, due = values.get("start_date"), values.get("due_date")
    if start and due and start > due:
        raise Invalid(f"The start date ({start}) would be after the due date ({due}).")


def task_types_of(actor: Actor, project_id: str) -> list[str]:
    return list(actor.value(_TASK_TYPES, id=project_id))


def _check(actor: Actor, row: Values, replaced: Values) -> None:
    if row["trashed_at"]:
        return
    check_dates(row)
    if replaced.keys() & {"trashed_at", *_PLACEMENT} and not actor.one(_WELL_PLACED, id=row["id"]):
        raise Conflict("Its list, status or parent has changed, is gone, or is closed to you.")
    if row["tag_ids"] and replaced.keys() & {"tag_ids", "project_id"}:
        defined = {tag.id for tag in tags_of(actor, row["project_id"])}
        if not defined.issuperset(row["tag_ids"]):
            raise Conflict("It would carry a tag that its project does not have.")
    retyped = replaced.keys() & {"task_type", "project_id", "trashed_at"}
    if retyped and row["task_type"] not in task_types_of(actor, row["project_id"]):
        raise Conflict("It would have a type that its project no longer has.")
    if "assignee_ids" in replaced:
        returning = set(row["assignee_ids"]) - set(replaced["assignee_ids"] or ())
        if returning - admitted_to_list(actor, row["list_id"], returning):
            raise Conflict("A former assignee can no longer open it.")


def _in_use(actor: Actor, row: Values) -> str | None:
    uses = actor.all(_USES, id=row["id"], maker=row["created_by"])[0]
    reasons = ("it has subtasks", "someone has commented on it", "time is logged on it")
    return next((reason for reason, used in zip(reasons, uses, strict=True) if used), None)


def _effects(db: Transaction, old: Values | None, new: Values) -> set[Effect]:
    effects = set()
    # A done task that arrives from another project counts too: that one's rule may be laxer.
    if "status_id" in new and closes(db, new["status_id"]):
        effects.add(Effect.CLOSES)
    # Unless it is known to be open, a task that comes back from the trash may be a done one.
    if old and old.get("trashed_at") and not db.one(_IS_OPEN, {"id": new.get("id")}):
        effects.add(Effect.CLOSES)
    if old and "list_id" in new and opens_to_more(db, old["list_id"], new["list_id"]):
        effects.add(Effect.WIDENS_ACCESS)
    return effects


TASK_ROW = Kind(
    tasks,
    "task",
    subject=TASK,
    subject_column="id",
    permission=Permission.TASK_CREATE,
    fields={
        "title": Field("Title", Permission.TASK_NAME),
        "project_id": Field("Project", Permission.TASK_MOVE, names=PROJECT),
        "list_id": Field("List", Permission.TASK_MOVE, names=LIST),
        "parent_id": Field("Subtask of", Permission.TASK_MOVE, names=TASK),
        "status_id": Field("Status", Permission.TASK_STATUS, names=STATUS),
        "task_type": Field("Type", Permission.TASK_TYPE),
        "priority": Field("Priority", Permission.TASK_PRIORITY, show=str.capitalize),
        "assignee_ids": Field("Assignees", Permission.TASK_ASSIGNEE, names=PERSON),
        "lead_id": Field("Lead", Permission.TASK_ASSIGNEE, names=PERSON),
        "start_date": Field("Start date", Permission.TASK_START_DATE),
        "due_date": Field("Due date", Permission.TASK_DUE_DATE),
        "estimate_minutes": Field("Estimate", Permission.TASK_ESTIMATE, show=spell_minutes),
        "story_points": Field("Story points", Permission.TASK_ESTIMATE),
        "tag_ids": Field("Tags", Permission.TASK_TAG, names=TAG),
        "watcher_ids": Field("Watchers", Permission.TASK_COMMENT, names=PERSON),
        "checked_by": Field("Checked by", Permission.TASK_STATUS, names=PERSON),
        "archived_at": Field("Archived", Permission.TASK_ARCHIVE),
        "description": Field("Description", Permission.TASK_DESCRIPTION, long=True),
        "checklist": Field(
            "Checklist", Permission.TASK_DESCRIPTION, show=spell_checklist, long=True
        ),
    },
    coupled=(_PLACEMENT,),
    generated=frozenset({"number"}),
    revises=True,
    in_use=_in_use,
    check=_check,
    effects=_effects,
)


@TASK_ROW.derives("assignee_ids", "priority", "due_date", "closed_at", "archived_at", "trashed_at")
def index_assignees(db: Transaction, rows: Sequence[Values]) -> None:
    db.run(_FORGET_ASSIGNEES, {"ids": [row["id"] for row in rows]})
    db.run_many(
        insert_into(task_assignees),
        (
            {
                "task_id": row["id"],
                "user_id": user_id,
                "workspace_id": row["workspace_id"],
                "urgency": _urgency(row),
            }
            for row in rows
            for user_id in row["assignee_ids"]
        ),
    )


@TASK_ROW.derives("tag_ids")
def _index_tags(db: Transaction, rows: Sequence[Values]) -> None:
    db.run(_FORGET_TAGS, {"ids": [row["id"] for row in rows]})
    pairs = ({"task_id": row["id"], "tag_id": each} for row in rows for each in {*row["tag_ids"]})
    db.run_many(insert_into(task_tags), pairs)


def _urgency(row: Values) -> str | None:
    if row["closed_at"] or row["archived_at"] or row["trashed_at"]:
        return None
    return f"{PRIORITIES.index(row['priority'])} {row['due_date'] or 'none'} {row['id']}"
