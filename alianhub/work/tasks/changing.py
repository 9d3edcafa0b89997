"""Creating and editing tasks."""

from typing import Any

from sqlalchemy import bindparam, update

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.errors import Invalid
from alianhub.journal import Values
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row
from alianhub.storage.types import fold
from alianhub.work.links import add_link
from alianhub.work.lists import list_for_new_task
from alianhub.work.people import find_assignees
from alianhub.work.projects import find_project
from alianhub.work.statuses import StatusType, find_status, opening_status
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import NewTask, TaskEdits
from alianhub.work.tasks.rules import TASK_ROW, check_dates

_CLEARABLE = ("due_date", "start_date", "estimate_minutes")

_TAKE_NUMBERS = Query(
    update(projects)
    .where(projects.c.id == bindparam("project_id"))
    .values(last_task_number=projects.c.last_task_number + bindparam("count"))
    .returning(projects.c.last_task_number)
)


def take_numbers(actor: Actor, project_id: str, count: int = 1) -> range:
    """Numbers for new tasks. The counter is outside the journal, so undo never reuses one."""
    last = actor.value(_TAKE_NUMBERS, project_id=project_id, count=count)
    return range(last - count + 1, last + 1)


def create_task(actor: Actor, project: Row, list_name: str | None, new: NewTask) -> Row:
    home = list_for_new_task(actor, project.id, list_name)
    actor.require(Permission.TASK_CREATE, project.overrides)
    return _create(actor, project, new, list_id=home.id)


def create_subtask(actor: Actor, parent: Row, new: NewTask) -> Row:
    actor.require(Permission.SUBTASK_CREATE, parent.overrides)
    if parent.grandparent_id:
        raise Invalid("Tasks nest three levels deep at most.", "Add it one level up.")
    if parent.archived_at:
        raise Invalid("The task is archived, so it takes no new subtasks.")
    project = find_project(actor, parent.project_id)
    return _create(actor, project, new, list_id=parent.list_id, parent_id=parent.id)


def update_task(actor: Actor, task: Row, edits: TaskEdits) -> list[str]:
    """Returns the columns that changed."""
    values = {
        name: value
        for name in TaskEdits.model_fields
        if (value := getattr(edits, name)) is not None or (name in _CLEARABLE and edits.given(name))
    }
    if not values:
        raise Invalid("Name at least one field to change.")
    _require_fields(actor, values, task.overrides)
    check_dates({"start_date": task.start_date, "due_date": task.due_date} | values)
    return journal.update(TASK_ROW, task.id, **values)


def set_status(actor: Actor, task: Row, status: Row) -> bool:
    """Returns whether it changed."""
    actor.require(Permission.TASK_STATUS, task.overrides)
    if status.id == task.status_id:
        return False
    journal.update(TASK_ROW, task.id, **in_status(actor, status))
    return True


def in_status(actor: Actor, status: Row) -> Values:
    """The columns of a task that the actor puts in this status."""
    closed = status.type == StatusType.CLOSED
    return {
        "status_id": status.id,
        "closed_at": actor.now if closed else None,
        "unchecked": closed and actor.connection is not None,
    }


def _create(actor: Actor, project: Row, new: NewTask, **place: str) -> Row:
    given = {
        name: value
        for name in ("description", "priority", *_CLEARABLE)
        if (value := getattr(new, name)) not in (None, "")
    }
    if new.assignee_ids:
        given["assignee_ids"] = find_assignees(actor, place["list_id"], new.assignee_ids)
    if new.task_type:
        given["task_type"] = find_task_type(project, new.task_type)
    if new.status:
        given |= in_status(actor, find_status(actor, project.id, new.status))
    _require_fields(actor, given, project.overrides)
    check_dates(given)
    defaults = {
        "priority": "MEDIUM",
        "task_type": project.task_types[0],
        "status_id": opening_status(actor, project.id).id,
    }
    task_id = journal.insert(
        TASK_ROW,
        workspace_id=actor.workspace_id,
        project_id=project.id,
        number=take_numbers(actor, project.id)[0],
        title=new.title,
        created_by=actor.user_id,
        **(defaults | given | place),
    )
    task = find_task(actor, task_id)
    for link in new.links or ():
        add_link(actor, task, link)
    return task


def find_task_type(project: Row, text: str) -> str:
    types: list[str] = project.task_types
    for name in types:
        if fold(name) == fold(text.strip()):
            return name
    raise Invalid("The project has no such task type.", f"Use one of: {', '.join(types)}.")


def _require_fields(actor: Actor, values: Values, overrides: Any) -> None:
    for name, field in TASK_ROW.fields.items():
        if name in values and field.permission:
            actor.require(field.permission, overrides)
