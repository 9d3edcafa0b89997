"""Creating and editing tasks."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import bindparam, update

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.errors import Invalid
from alianhub.journal import Values
from alianhub.journal.writing import current_row
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row
from alianhub.storage.types import fold
from alianhub.work.links import add_link
from alianhub.work.lists import list_for_new_task
from alianhub.work.people import find_assignees, find_person
from alianhub.work.projects import find_project
from alianhub.work.statuses import StatusType, find_status, opening_status
from alianhub.work.tags import find_tag
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import (
    MAX_ASSIGNEES,
    MAX_DESCRIPTION,
    Assignment,
    Checklist,
    NewTask,
    TaskEdits,
)
from alianhub.work.tasks.rules import TASK_ROW, check_dates
from alianhub.work.text_edits import edited

_CLEARABLE = ("due_date", "start_date", "estimate_minutes", "story_points")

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
    if values.pop("edits", None):
        if "description" in values:
            raise Invalid("Send description or edits, not both.")
        text = stored(actor, task)["description"]
        values["description"] = edited(text, edits.edits or (), "description", MAX_DESCRIPTION)
    if edits.task_type:
        values["task_type"] = find_task_type(find_project(actor, task.project_id), edits.task_type)
    if not values:
        raise Invalid("Name at least one field to change.")
    _require_fields(actor, values, task.overrides)
    check_dates({"start_date": task.start_date, "due_date": task.due_date} | values)
    return journal.update(TASK_ROW, task.id, **values)


def stored(actor: Actor, task: Row) -> Values:
    """Every column of a task that the actor has opened."""
    return current_row(actor.db, TASK_ROW, task.id) or {}


def assign(actor: Actor, task: Row, wanted: Assignment) -> list[str]:
    """Returns the assignees afterwards."""
    actor.require(Permission.TASK_ASSIGNEE, task.overrides)
    held: list[str] = task.assignee_ids
    # Someone who has left can still be kept on the task, or taken off it, by id.
    known = [text for text in wanted.user_ids if text in held]
    others = [text for text in wanted.user_ids if text not in held]
    if wanted.mode == "remove":
        leaving = {*known, *(find_person(actor, text).id for text in others)}
        assignees = [user_id for user_id in held if user_id not in leaving]
    else:
        named = [*known, *find_assignees(actor, task.list_id, others)]
        kept = [user_id for user_id in held if wanted.mode == "add" or user_id in named]
        assignees = list(dict.fromkeys((*kept, *named)))
    if len(assignees) > MAX_ASSIGNEES:
        raise Invalid(f"A task has at most {MAX_ASSIGNEES} assignees.")
    journal.update(TASK_ROW, task.id, assignee_ids=assignees)
    return assignees


def set_tag(actor: Actor, task: Row, text: str, *, on: bool) -> tuple[Row, bool]:
    """Returns the tag, and whether the task changed."""
    tag = find_tag(actor, task.project_id, text)
    others = [tag_id for tag_id in task.tag_ids if tag_id != tag.id]
    return tag, _write_tags(actor, task, [*others, tag.id] if on else others)


def set_tags(actor: Actor, task: Row, texts: Iterable[str]) -> bool:
    return _write_tags(actor, task, [find_tag(actor, task.project_id, text).id for text in texts])


def _write_tags(actor: Actor, task: Row, tag_ids: list[str]) -> bool:
    actor.require(Permission.TASK_TAG, task.overrides)
    return bool(journal.update(TASK_ROW, task.id, tag_ids=sorted(set(tag_ids))))


def set_checklist(actor: Actor, task: Row, checklist: Checklist) -> bool:
    actor.require(Permission.TASK_DESCRIPTION, task.overrides)
    items = [item.model_dump() for item in checklist.items]
    return bool(journal.update(TASK_ROW, task.id, checklist=items))


def watch(actor: Actor, task: Row, *, on: bool) -> None:
    others = [who for who in stored(actor, task)["watcher_ids"] if who != actor.user_id]
    journal.update(
        TASK_ROW, task.id, watcher_ids=sorted([*others, actor.user_id] if on else others)
    )


def mark_checked(actor: Actor, task: Row) -> None:
    """A person has looked at the work of the agent that closed the task."""
    actor.require(Permission.TASK_STATUS, task.overrides)
    if stored(actor, task)["unchecked"]:
        journal.update(TASK_ROW, task.id, unchecked=False, checked_by=actor.user_id)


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
        "checked_by": None,
    }


def _create(actor: Actor, project: Row, new: NewTask, **place: str) -> Row:
    given = {
        name: value
        for name in ("description", "priority", *_CLEARABLE)
        if (value := getattr(new, name, None)) not in (None, "")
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
