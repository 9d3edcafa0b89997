"""From a filter to the tasks that pass it, as a statement that is cached by its shape."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, NamedTuple

from pydantic import Field
from sqlalchemy import BigInteger, Select, bindparam, literal_column, or_, select

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import TAG, labels
from alianhub.storage.projects import statuses, tags
from alianhub.storage.query import Query, Row, among_few, contains, one_of, starting_from
from alianhub.storage.tallies import from_finer_tallies, from_tallies
from alianhub.storage.tasks import added_lists, tasks
from alianhub.storage.types import Moment, fold, is_id
from alianhub.storage.walking import BY_ID, Within
from alianhub.work.fields.columns import FIELD_CONDITIONS, FIELD_PARAMETERS, field_filter
from alianhub.work.fields.inputs import FieldFilter
from alianhub.work.inputs import Day, Input, Name
from alianhub.work.lists import find_list
from alianhub.work.people import find_person
from alianhub.work.projects import find_project
from alianhub.work.statuses import StatusType, find_status
from alianhub.work.tasks import sources
from alianhub.work.tasks.finding import TASK_ROWS, task_sought_by_key
from alianhub.work.tasks.inputs import Priority
from alianhub.work.tasks.sources import Condition, Expression, Source, indexed, of_status, placed
from alianhub.work.tasks.within_sight import narrowing


class TaskFilter(Input):
    query: Annotated[str, Field(max_length=250)] | None = None
    project_id: Name | None = None
    status: Name | None = None
    sprint_id: Name | None = None
    assignee_id: Name | None = None
    due_from: Day | None = None
    due_to: Day | None = None
    tag: Name | None = None
    priority: Priority | None = None
    field: FieldFilter | None = None
    archived: bool = False


_AT_HOME = placed("list", "list_or_added")
_ADDED = tasks.c.id.in_(
    select(added_lists.c.task_id).where(added_lists.c.list_id == bindparam("list_or_added"))
)
UNASSIGNED = indexed(tasks.c.assignee_ids == literal_column("'[]'"), only_within="project")

# Each under the name of the parameter that switches it on.
CONDITIONS = {
    "project_id": Condition(tasks.c.project_id == bindparam("project_id"), is_place=True),
    "only_project": Condition(tasks.c.project_id == bindparam("only_project"), is_place=True),
    "list_id": placed("list", "list_id"),
    "status_id": placed("status", "status_id"),
    "list_or_added": Condition(or_(_AT_HOME.test, _ADDED), is_place=True),
    "at_home": _AT_HOME,
    "added": Condition(_ADDED, is_place=True),
    "among_lists": sources.among(one_of(tasks.c.list_id, "among_lists")),
    "task_id": Condition(tasks.c.id == bindparam("task_id"), is_place=True),
    "live": Condition(tasks.c.archived_at.is_(None)),
    "archived": sources.in_state("archived", tasks.c.archived_at.is_not(None)),
    "open": sources.in_state("open", tasks.c.closed_at.is_(None)),
    "closed": of_status(statuses.c.type == StatusType.CLOSED.value),
    "priority": indexed(tasks.c.priority == bindparam("priority")),
    "priorities": indexed(one_of(tasks.c.priority, "priorities")),
    "tag": sources.tagged(tags.c.folded == bindparam("tag")),
    "tag_id": sources.tagged(tags.c.id == bindparam("tag_id")),
    "status_name": of_status(statuses.c.folded == bindparam("status_name"), named=True),
    "status_names": of_status(one_of(statuses.c.folded, "status_names"), named=True),
    "text": Condition(contains(tasks.c.folded, "text")),
    "due_from": indexed(tasks.c.due_date.between(bindparam("due_from"), bindparam("due_to"))),
    "assignee_id": sources.assigned_to("assignee_id"),
    "assignee_ids": sources.assigned_to_any("assignee_ids"),
    "unassigned": UNASSIGNED,
    "top_level": Condition(tasks.c.parent_id.is_(None)),
    "since": Condition(
        (tasks.c.updated_at >= bindparam("since", type_=Moment))
        & (tasks.c.version <= bindparam("until", type_=BigInteger))
    ),
    **FIELD_CONDITIONS,
}
# These leave few tasks already, or reach beyond the project.
AS_THEY_ARE = frozenset({"among_lists", "task_id", "added", "list_or_added"})
# These only serve the conditions above.
_SERVING = FIELD_PARAMETERS | {"due_to", "until", "in_project"}


class Shape(NamedTuple):
    """All that a selection's SQL depends on, so that statements can be cached by it."""

    names: frozenset[str]
    within: Within
    # Beside those that are named: one group of a view, say.
    further: tuple[Condition, ...] = ()
    # Read the tasks that this holds, and no others.
    source: Source | None = None

    @property
    def conditions(self) -> list[Condition]:
        return [*(CONDITIONS[name] for name in sorted(self.names)), *self.further]

    def rows(self) -> Select[Any]:
        """`TASK_ROWS` of the tasks that pass, in no order."""
        rows = TASK_ROWS.where(*(each.test for each in self.conditions))
        if self.source and (ids := self.source(self.within)) is not None:
            return starting_from(rows.where(among_few(tasks.c.id, ids)), tasks, BY_ID)
        if "among_lists" in self.names:
            return starting_from(rows, tasks, "ix_tasks_list_id_version_id")
        if "added" in self.names:
            return starting_from(rows, tasks)
        if any(each.is_place for each in self.conditions):
            return rows
        return rows.where(sources.SCOPE["workspace"])

    def columns(self, *columns: Expression) -> Select[Any]:
        return self.rows().with_only_columns(*columns)

    def tallied(self, totals: Select[Any]) -> Select[Any] | None:
        """A statement over `rows()`, read from the tallies, if they hold all that it needs."""
        if "live" not in self.names:
            return None
        found = from_tallies(totals)
        if found is totals and self.within == "project" and self.names.isdisjoint(AS_THEY_ARE):
            found = from_finer_tallies(totals := totals.where(sources.SCOPE["project"]))
        return None if found is totals else found


@dataclass(slots=True)
class Selection:
    actor: Actor
    shape: Shape
    params: dict[str, Any]

    def all(self, query: Query, **params: Any) -> list[Row]:
        return self.actor.all(query, **self.params, **params)

    @property
    def in_one_project(self) -> bool:
        return not self.params.keys().isdisjoint({"project_id", "list_id", "status_id"})

    def reshaped(self, **changes: Any) -> "Selection":
        return Selection(self.actor, self.shape._replace(**changes), self.params)

    def narrowed(self, **conditions: Any) -> "Selection":
        """With those of `CONDITIONS` that are given a value."""
        given = {name: v for name, v in conditions.items() if v or name in _SERVING}
        names = self.shape.names | (given.keys() - _SERVING)
        return Selection(self.actor, self.shape._replace(names=names), self.params | given)

    def where(self, condition: Condition, **params: Any) -> "Selection":
        shape = self.shape._replace(further=(*self.shape.further, condition))
        return Selection(self.actor, shape, self.params | params)


def select_tasks(actor: Actor, wanted: TaskFilter) -> Selection:
    actor.require(Permission.TASK_LIST)
    project_id = find_project(actor, wanted.project_id).id if wanted.project_id else None
    params = _resolve(actor, wanted, project_id)
    if not wanted.archived and params.keys().isdisjoint({"list_id", "list_or_added", "task_id"}):
        params |= narrowing(actor, project_id)
    names = params.keys() - _SERVING
    if "among_lists" in params:
        names -= {"project_id"}
    if "only_project" in params:
        params["in_project"] = params["only_project"]
    names.add("archived" if wanted.archived else "live")
    within: Within = "project" if "in_project" in params else "workspace"
    return Selection(actor, Shape(frozenset(names), within), params)


def _resolve(actor: Actor, wanted: TaskFilter, project_id: str | None) -> dict[str, Any]:
    params: dict[str, Any] = {"priority": wanted.priority, "in_project": project_id}
    if wanted.due_from or wanted.due_to:
        params |= {"due_from": wanted.due_from or date.min, "due_to": wanted.due_to or date.max}
    if wanted.sprint_id:
        found = find_list(actor, wanted.sprint_id, project_id)
        # For a list with added tasks, this holds only of those that are at home in it.
        params["in_project"] = found.project_id
        if found.has_added_tasks:
            # They keep the statuses and tags of their own projects.
            params["list_or_added"], project_id = found.id, None
        else:
            params["list_id"], project_id = found.id, found.project_id
    if wanted.tag:
        tag = fold(wanted.tag.strip())
        # A name can look like an id.
        params["tag_id" if is_id(tag) and labels(actor, [TAG(tag)]) else "tag"] = tag
    if wanted.field:
        params |= field_filter(actor, wanted.field, project_id)
    if wanted.status and project_id:
        params["status_id"] = find_status(actor, project_id, wanted.status).id
    elif wanted.status:
        params["status_name"] = fold(wanted.status.strip())
    # A list or a status implies its project, and has the narrower index.
    if not params.keys() & {"list_id", "status_id"}:
        params["project_id"] = project_id
    if wanted.assignee_id:
        params["assignee_id"] = find_person(actor, wanted.assignee_id).id
    if text := (wanted.query or "").strip():
        keyed = task_sought_by_key(actor, text)
        params |= {"task_id": keyed.id} if keyed else {"text": fold(text)}
    return {name: value for name, value in params.items() if value is not None}
