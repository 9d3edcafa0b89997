"""Lists in which a task shows beside its home list."""

from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import LIST, TASK
from alianhub.errors import Invalid
from alianhub.journal import Field, Kind, Values
from alianhub.storage.accounts import users
from alianhub.storage.projects import lists, projects
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import added_lists
from alianhub.work.lists import find_list, require_open
from alianhub.work.tasks.finding import find_task

MAX_ADDED_LISTS = 10

_OF_TASK = added_lists.c.task_id == bindparam("task_id")
_ALL = Query(select(added_lists.c.list_id, added_lists.c.id).where(_OF_TASK))
_VISIBLE = Query(
    select(
        added_lists,
        lists.c.name,
        lists.c.project_id,
        projects.c.name.label("project_name"),
        users.c.name.label("adder"),
    )
    .select_from(
        sql.LISTS.join(added_lists, added_lists.c.list_id == lists.c.id).join(
            users, users.c.id == added_lists.c.added_by
        )
    )
    .where(_OF_TASK, sql.LIST_VISIBLE)
    .order_by(added_lists.c.id)
)


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    task, target = find_task(actor, row["task_id"]), find_list(actor, row["list_id"])
    _require_addable(actor, task, target, len(_rows(actor, task.id)))


ADDED_LIST_ROW = Kind(
    added_lists,
    "extra list",
    subject=TASK,
    subject_column="task_id",
    permission=Permission.TASK_MOVE,
    fields={"list_id": Field("List", names=LIST)},
    check=_check,
    also_touches=lambda values: [LIST(values["list_id"])],
)


def added_lists_of(actor: Actor, task: Row) -> list[Row]:
    return actor.all(_VISIBLE, task_id=task.id)


def add_to_list(actor: Actor, task: Row, target: Row) -> bool:
    """Returns whether the task was not in it before."""
    present = _rows(actor, task.id)
    _require_addable(actor, task, target, len({*present, target.id}))
    if target.id in present:
        return False
    journal.insert(ADDED_LIST_ROW, task_id=task.id, list_id=target.id, added_by=actor.user_id)
    return True


def remove_from_list(actor: Actor, task: Row, target: Row) -> bool:
    """Returns whether the task was in it."""
    at_home = actor.may(Permission.TASK_MOVE, task.overrides)
    actor.require(Permission.TASK_MOVE, task.overrides if at_home else target.overrides)
    if target.id == task.list_id:
        raise Invalid("That is the task's home list.", "Move the task to change it.")
    return forget_added_list(actor, task.id, target.id)


def forget_added_list(actor: Actor, task_id: str, list_id: str) -> bool:
    if row_id := _rows(actor, task_id).get(list_id):
        journal.delete(ADDED_LIST_ROW, row_id)
    return row_id is not None


def _rows(actor: Actor, task_id: str) -> dict[str, str]:
    return dict(actor.all(_ALL, task_id=task_id))


def _require_addable(actor: Actor, task: Row, target: Row, lists_afterwards: int) -> None:
    actor.require(Permission.TASK_MOVE, task.overrides)
    actor.require(Permission.TASK_MOVE, target.overrides)
    if task.parent_id:
        raise Invalid("A subtask shows under its task.", "Add the top-level task instead.")
    if target.id == task.list_id:
        raise Invalid("That is the task's home list already.")
    if target.kind != "list" or target.owner_id:
        raise Invalid("A sprint, a backlog or a personal list holds only tasks that live in it.")
    if find_list(actor, task.list_id).owner_id:
        raise Invalid("A task in a personal list cannot be added to another list.")
    require_open(target)
    if lists_afterwards > MAX_ADDED_LISTS:
        raise Invalid(f"A task can be added to at most {MAX_ADDED_LISTS} lists.")
