"""Looking tasks up, by id, key or kin. Every row has the columns of `TASK_ROWS`."""

import re
from typing import Any

from sqlalchemy import (
    Text,
    and_,
    bindparam,
    cast,
    func,
    or_,
    select,
    union_all,
)

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import TASK
from alianhub.storage.imports import TASK_PUBLISHED, imported_tasks
from alianhub.storage.projects import lists, projects, statuses
from alianhub.storage.query import Query, Row, SkewedQuery
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.storage.types import SortKey
from alianhub.work.projects import KEY_PATTERN, find_project

_KEY = re.compile(rf"({KEY_PATTERN})-([0-9]{{1,9}})")
# Letters and digits both, so that a search for a word or a number is left alone.
_OLD_KEY = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w-]{3,100}")

_kin = tasks.alias("kin")
TASK_ROWS = (
    select(
        tasks.c.id,
        sql.TASK_KEY.label("key"),
        tasks.c.title,
        tasks.c.status_id,
        statuses.c.name.label("status"),
        statuses.c.type.label("status_type"),
        statuses.c.color.label("status_color"),
        tasks.c.priority,
        tasks.c.task_type,
        tasks.c.project_id,
        projects.c.name.label("project_name"),
        projects.c.overrides,
        tasks.c.list_id,
        lists.c.name.label("list_name"),
        tasks.c.assignee_ids,
        tasks.c.start_date,
        tasks.c.due_date,
        tasks.c.estimate_minutes,
        tasks.c.story_points,
        tasks.c.tag_ids,
        tasks.c.archived_at,
        tasks.c.created_by,
        tasks.c.version,
        tasks.c.parent_id,
        select(_kin.c.parent_id).where(_kin.c.id == tasks.c.parent_id).label("grandparent_id"),
        select(func.count())
        .where(_kin.c.parent_id == tasks.c.id, _kin.c.trashed_at.is_(None))
        .label("subtask_count"),
    )
    .select_from(sql.TASKS.join(statuses, statuses.c.id == tasks.c.status_id))
    .where(sql.TASK_VISIBLE)
)
_HAS_KEY = and_(projects.c.key == bindparam("key"), tasks.c.number == bindparam("number"))
_IN_WORKSPACE = tasks.c.workspace_id == sql.VIEWER_WORKSPACE


def _read_key(text: str) -> dict[str, Any] | None:
    match = _KEY.fullmatch(text.upper())
    return {"key": match[1], "number": int(match[2])} if match else None


_FINDER = Finder(
    TASK,
    "task",
    TASK_ROWS,
    by_name=and_(_IN_WORKSPACE, tasks.c.folded == bindparam("name")),
    by_key=_HAS_KEY,
    read_key=_read_key,
    describe=lambda task: f"{task.key} {task.title}",
    advice="Use the id, key or exact title of a task that you can open; tasks_search finds them.",
)
_BY_KEY = Query(TASK_ROWS.where(_HAS_KEY))
_once_keyed = select(imported_tasks.c.task_id).where(imported_tasks.c.old_key == bindparam("key"))
_BY_OLD_KEY = Query(TASK_ROWS.where(tasks.c.id.in_(_once_keyed)).limit(2))
_KEYED_LIKE = Query(
    TASK_ROWS.where(
        projects.c.key == bindparam("key"),
        tasks.c.number >= bindparam("number"),
        cast(tasks.c.number, Text).like(bindparam("digits")),
    )
    .order_by(tasks.c.number)
    .limit(bindparam("limit"))
)
_SUBTASKS = Query(
    TASK_ROWS.where(tasks.c.parent_id == bindparam("id"), tasks.c.id > bindparam("after"))
    .order_by(tasks.c.id)
    .limit(bindparam("limit"))
)
_children = select(_kin.c.id).where(_kin.c.parent_id == bindparam("id"))
_grandchildren = select(tasks.c.id).where(tasks.c.parent_id.in_(_children)).correlate(None)
_whole_family = union_all(select(bindparam("id", type_=SortKey)), _children, _grandchildren)
_FAMILY = Query(
    select(tasks).where(tasks.c.id.in_(_whole_family), TASK_PUBLISHED).order_by(tasks.c.id)
)
_project_id = bindparam("project_id", type_=SortKey)
_MOST_URGENT = SkewedQuery(
    TASK_ROWS.add_columns(task_assignees.c.urgency)
    .join(task_assignees, task_assignees.c.task_id == tasks.c.id)
    .where(
        task_assignees.c.user_id == sql.VIEWER,
        task_assignees.c.workspace_id == sql.VIEWER_WORKSPACE,
        task_assignees.c.urgency > bindparam("after"),
        lists.c.archived_at.is_(None),
        or_(_project_id.is_(None), tasks.c.project_id == _project_id),
    )
    .order_by(task_assignees.c.urgency)
    .limit(bindparam("limit"))
)


def find_task(actor: Actor, text: str) -> Row:
    return _FINDER.find(actor, text)


def task_with_key(actor: Actor, text: str) -> Row | None:
    key = _read_key(text.strip())
    return actor.one(_BY_KEY, **key) if key else None


def task_sought_by_key(actor: Actor, text: str) -> Row | None:
    """For a search: the task with that key or else the only one that had it before its import."""
    if (task := task_with_key(actor, text)) or not _OLD_KEY.fullmatch(text.strip()):
        return task
    found = actor.all(_BY_OLD_KEY, key=text.strip().upper())
    return found[0] if len(found) == 1 else None


def tasks_keyed_like(actor: Actor, start: str, limit: int) -> list[Row]:
    """Tasks whose key begins with `start`, which holds at least a project's key."""
    project, _, digits = start.partition("-")
    key = _read_key(f"{project}-{digits or 0}")
    return actor.all(_KEYED_LIKE, **key, digits=f"{digits}%", limit=limit) if key else []


def subtasks_of(actor: Actor, task: Row, limit: int, after: str = "") -> list[Row]:
    """Oldest first. `after` is the id of the last one already seen."""
    return actor.all(_SUBTASKS, id=task.id, after=after, limit=limit)


def family_of(actor: Actor, task_id: str) -> list[Row]:
    """Whole rows of a task that the actor has opened and all below it, trashed or not."""
    return sorted(actor.all(_FAMILY, id=task_id), key=lambda row: row.id != task_id)


def ancestors_of(task: Row) -> list[str]:
    """From the top-level task down."""
    if task.parent_id is None:
        return []
    return [task.grandparent_id, task.parent_id] if task.grandparent_id else [task.parent_id]


def next_tasks(actor: Actor, project: str | None, after: str, limit: int) -> list[Row]:
    """The actor's open tasks by priority, then due date. `after` is a row's `urgency`."""
    actor.require(Permission.TASK_LIST)
    project_id = find_project(actor, project).id if project else None
    return actor.all(_MOST_URGENT, project_id=project_id, after=after, limit=limit)
