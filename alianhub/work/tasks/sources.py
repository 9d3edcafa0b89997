"""Tests of a task, and where those that may pass one are found without reading the others.

A source selects ids straight from an index. It may hold too many, but never leaves one out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, Table, bindparam, exists, select

from alianhub.access import visibility as sql
from alianhub.storage.accounts import users
from alianhub.storage.projects import projects, statuses, tags
from alianhub.storage.query import contains, one_of, starting_from
from alianhub.storage.tallies import tallies_by_people
from alianhub.storage.tasks import task_assignees, task_tags, tasks
from alianhub.storage.types import SortKey
from alianhub.storage.walking import BY_NAME, BY_VALUE, Within, index_name

Expression = ColumnElement[Any]
# None where no index will do.
Source = Callable[[Within], Select[Any] | None]

# Known whenever the tasks are all of one project, whichever condition says so.
IN_PROJECT = bindparam("in_project", type_=SortKey)
SCOPE: dict[Within, Expression] = {
    "project": tasks.c.project_id == IN_PROJECT,
    "workspace": tasks.c.workspace_id == sql.VIEWER_WORKSPACE,
}
PROJECTS: dict[Within, Expression] = {
    "project": projects.c.id == IN_PROJECT,
    "workspace": projects.c.workspace_id == sql.VIEWER_WORKSPACE,
}

_IDS = select(tasks.c.id).correlate(None)


@dataclass(frozen=True, eq=False)
class Condition:
    test: Expression
    sources: tuple[Source, ...] = ()
    # Further sources, of only those tasks that are not archived, and of those that are open too.
    if_live: tuple[Source, ...] = ()
    if_at_work: tuple[Source, ...] = ()
    # It has an index that is narrower than the workspace's.
    is_place: bool = False
    # Which, if it is one project, list or status.
    place: str = ""

    def sources_for(self, *, live: bool, at_work: bool) -> tuple[Source, ...]:
        return self.sources + self.if_live * live + self.if_at_work * at_work


def among(test: Expression, place: str = "") -> Condition:
    """For a test of the task's project, list or status."""
    return Condition(test, (lambda _within: _IDS.where(test),), is_place=True, place=place)


def placed(place: str, parameter: str) -> Condition:
    """In the one that the parameter names."""
    return among(tasks.c[f"{place}_id"] == bindparam(parameter), place)


def indexed(test: Expression, *, only_within: Within | None = None) -> Condition:
    """For a test of a column that `storage/walking.py` indexes."""
    return Condition(test, (_by_value(test, only_within),))


def _by_value(test: Expression, only_within: Within | None) -> Source:
    return lambda within: (
        _IDS.where(SCOPE[within], test, BY_VALUE) if only_within in (None, within) else None
    )


def in_state(name: str, test: Expression) -> Condition:
    """For open tasks, or archived ones."""
    ids = _IDS.where(SCOPE["workspace"], test, BY_VALUE)
    ids = starting_from(ids, tasks, index_name("workspace", name))
    return Condition(test, (lambda within: ids.where(SCOPE[within]),))


def _of_projects(table: Table, test: Expression, within: Within, *, named: bool) -> Select[Any]:
    """Ids from `statuses` or `tags`. An index of names saves a visit to each project."""
    ids, own = select(table.c.id).correlate(None), table.c.project_id == projects.c.id
    if named and within == "workspace":
        ids = starting_from(ids.select_from(table.join(projects, own)).where(BY_NAME[table]), table)
    else:
        ids = starting_from(ids.select_from(projects.join(table, own)), projects)
    return ids.where(test, PROJECTS[within])


def of_status(test: Expression, *, named: bool = False) -> Condition:
    """For a test of the row of `statuses`. `named` says that it is one of the name."""

    def source(within: Within) -> Select[Any]:
        found = _of_projects(statuses, test, within, named=named)
        return found.join(tasks, tasks.c.status_id == statuses.c.id).with_only_columns(tasks.c.id)

    return Condition(test, (source,))


def tagged(test: Expression) -> Condition:
    """For a test of the id or the name in the row of `tags`."""
    link = task_tags.c.tag_id == tags.c.id

    def source(within: Within) -> Select[Any]:
        found = _of_projects(tags, test, within, named=True)
        return found.join(task_tags, link).with_only_columns(task_tags.c.task_id)

    own = exists().where(link, test, task_tags.c.task_id == tasks.c.id)
    return Condition(own.correlate_except(tags, task_tags), (source,))


def _of_people(test: Expression, who: Expression, *if_live: Source) -> Condition:
    ids = select(task_assignees.c.task_id).where(
        who, task_assignees.c.workspace_id == sql.VIEWER_WORKSPACE
    )
    at_work = ids.where(task_assignees.c.urgency > "")
    return Condition(test, (lambda _within: ids,), if_live, (lambda _within: at_work,))


def assigned_to(parameter: str) -> Condition:
    tallied = tallies_by_people.c
    teams = select(tallied.assignee_ids).where(
        tallied.project_id == IN_PROJECT, contains(tallied.assignee_ids, parameter)
    )
    return _of_people(
        contains(tasks.c.assignee_ids, parameter),
        task_assignees.c.user_id == bindparam(parameter),
        _by_value(tasks.c.assignee_ids.in_(teams), "project"),
    )


def assigned_to_one(test: Expression, parameter: str) -> Condition:
    """For a test that only the tasks of the people listed in the parameter can pass."""
    return _of_people(test, one_of(task_assignees.c.user_id, parameter))


def assigned_to_any(parameter: str) -> Condition:
    named = select(users.c.id).where(
        one_of(users.c.id, parameter), contains(tasks.c.assignee_ids, users.c.id)
    )
    return assigned_to_one(named.correlate_except(users).exists(), parameter)
