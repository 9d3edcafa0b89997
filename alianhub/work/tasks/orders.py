"""The orders in which tasks can be listed, and how an index gives each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, lru_cache
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Text, bindparam, case, func, literal, select, type_coerce

from alianhub.access import visibility as sql
from alianhub.errors import Invalid
from alianhub.storage.accounts import users
from alianhub.storage.projects import projects, statuses
from alianhub.storage.query import Query, SkewedQuery, one_of
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.storage.types import fold
from alianhub.storage.walking import BY_VALUE, Within, index_name
from alianhub.storage.workspaces import members
from alianhub.work.people import names_of
from alianhub.work.tasks.inputs import PRIORITIES
from alianhub.work.tasks.selecting import UNASSIGNED, Selection, Shape
from alianhub.work.tasks.sources import (
    SCOPE,
    Condition,
    Expression,
    assigned_to_one,
    indexed,
    of_status,
)

PRIORITY_RANK = case({name: rank for rank, name in enumerate(PRIORITIES)}, value=tasks.c.priority)

# A sort value and a task's id.
Place = tuple[Any, str]


@dataclass(frozen=True, eq=False)
class Stretch:
    """Tasks that an index holds in order."""

    key: Expression
    tests: tuple[Expression, ...]
    # Of `tasks`, on SQLite.
    index: str
    task_id: Expression = tasks.c.id


class Step(NamedTuple):
    """All tasks with one sort value, which follow one another by id."""

    value: Any
    condition: Condition
    # The condition's parameter `step`.
    argument: Any = None


class Route(NamedTuple):
    """Every task is in one stretch or one step, and the stretches come first."""

    stretches: Sequence[Stretch] = ()
    steps: Sequence[Step] = ()


@dataclass(frozen=True, eq=False)
class Order:
    """Rows carry `sort_value`. With the id, it marks a place that new tasks do not shift."""

    label: str
    value: Expression
    read: Callable[[str], Any]
    descending: bool = False
    # None where the tasks have to be sorted.
    route: Callable[["Order", Selection], Route | None] = lambda _order, _selection: None

    @property
    def is_native(self) -> bool:
        """Each project, list and status has an index in this order."""
        return self.value is tasks.c.version or self.value is tasks.c.id

    @property
    def if_empty(self) -> Any:
        return _ENDS[self.value.type.python_type][self.descending]

    def by(self, *keys: Expression) -> list[Expression]:
        return [each.desc() if self.descending else each for each in keys]

    def place(self, after: tuple[str, str] | None) -> Place | None:
        """From a sort value and an id that came through an address."""
        try:
            return after and (self.read(after[0]), after[1])
        except ValueError:
            raise Invalid("That is not a page of this view.", "Start from its first.") from None


_ENDS: dict[type, tuple[Any, Any]] = {
    date: (date.max, date.min),
    str: ("\U0010ffff", ""),
    int: (2**31 - 1, -1),
    float: (1e300, -1e300),
}


def last_if_empty(value: Expression, descending: bool) -> Expression:
    """Never null, which would end the paging."""
    return func.coalesce(value, literal(_ENDS[value.type.python_type][descending], value.type))


def _whole_number(bits: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not -1 <= int(text) < 2**bits:
            raise ValueError
        return int(text)

    return read


def stretch(column: Expression, within: Within, *tests: Expression, by: str = "") -> Stretch:
    return Stretch(column, (SCOPE[within], BY_VALUE, *tests), index_name(within, by or column.name))


def _of_column(label: str, column: Expression, read: Callable[[str], Any]) -> Order:
    filled = {within: [stretch(column, within, column.is_not(None))] for within in SCOPE}
    empty = indexed(column.is_(None))

    def route(order: Order, selection: Selection) -> Route:
        return Route(filled[selection.shape.within], [Step(order.if_empty, empty)])

    return Order(label, column, read, route=route)


_TITLES = {
    "project": Route([stretch(tasks.c.folded, "project")]),
    "workspace": Route(
        [Stretch(tasks.c.folded, (SCOPE["workspace"],), "ix_tasks_workspace_id_folded_id")]
    ),
}
_OF_PRIORITY = indexed(tasks.c.priority == bindparam("step"))
_PRIORITIES = Route(steps=[Step(n, _OF_PRIORITY, name) for n, name in enumerate(PRIORITIES)])

_TEAM = type_coerce(tasks.c.assignee_ids, Text)
_AT_POSITION = of_status(statuses.c.position == bindparam("step"))
_POSITIONS = Query(
    select(statuses.c.position)
    .join(projects, projects.c.id == statuses.c.project_id)
    .where(sql.PROJECT_VISIBLE)
    .distinct()
)
_OF_TEAMS = indexed(one_of(_TEAM, "step"), only_within="project")
_holder = task_assignees.alias("holder")
_FIRST_ASSIGNEE = (
    select(func.min(users.c.folded))
    .where(_holder.c.task_id == tasks.c.id, users.c.id == _holder.c.user_id)
    .correlate_except(users, _holder)
    .scalar_subquery()
)
# The parameter lists people of one name.
_LED_BY_ONE = assigned_to_one(
    _FIRST_ASSIGNEE.in_(select(users.c.folded).where(one_of(users.c.id, "step")).correlate(None)),
    "step",
)
_ASSIGNED = Query(
    select(users.c.id, users.c.folded).where(
        users.c.id == members.c.user_id,
        members.c.workspace_id == sql.VIEWER_WORKSPACE,
        # Not EXISTS, for which PostgreSQL would read every assignment.
        select(_holder.c.user_id)
        .where(_holder.c.user_id == users.c.id, _holder.c.workspace_id == sql.VIEWER_WORKSPACE)
        .order_by(_holder.c.urgency)
        .limit(1)
        .scalar_subquery()
        .is_not(None),
    )
)


@lru_cache(maxsize=256)
def _values_in_use(shape: Shape, value: Expression) -> Query | None:
    tallied = shape.tallied(shape.columns(value.label("value")).distinct())
    return None if tallied is None else SkewedQuery(tallied)


def _by_status(_order: Order, selection: Selection) -> Route | None:
    shape = selection.shape
    # With no filter to rule a status out, its tallies would tell nothing more, and more slowly.
    unfiltered = shape.names == {"live"} and shape.within == "workspace" and not shape.further
    if query := _POSITIONS if unfiltered else _values_in_use(shape, statuses.c.position):
        return Route(steps=[Step(n, _AT_POSITION, n) for (n,) in selection.all(query)])
    return None


def _by_assignee(order: Order, selection: Selection) -> Route | None:
    if selection.shape.within == "workspace":
        called: dict[str, list[str]] = {}
        for person in selection.all(_ASSIGNED):
            called.setdefault(person.folded, []).append(person.id)
        steps = [Step(name, _LED_BY_ONE, ids) for name, ids in called.items()]
        return Route(steps=[*steps, Step(order.if_empty, UNASSIGNED)])
    if not (query := _values_in_use(selection.shape, _TEAM)):
        return None
    teams = {text: orjson.loads(text) for (text,) in selection.all(query)}
    names = names_of(selection.actor, (each for team in teams.values() for each in team))
    led_by: dict[str, list[str]] = {}
    for text, team in teams.items():
        first = min((fold(names[each]) for each in team), default=order.if_empty)
        led_by.setdefault(first, []).append(text)
    return Route(steps=[Step(first, _OF_TEAMS, texts) for first, texts in led_by.items()])


# Each in its usual direction. Take the one to use from `built_in_order`.
ORDERS = {
    "updated": Order("Last changed", tasks.c.version, _whole_number(62), descending=True),
    "created": Order("Newest", tasks.c.id, str, descending=True),
    "due": _of_column("Due date", tasks.c.due_date, date.fromisoformat),
    "priority": Order("Priority", PRIORITY_RANK, _whole_number(31), route=lambda *_: _PRIORITIES),
    "name": Order("Title", tasks.c.folded, str, route=lambda _, of: _TITLES[of.shape.within]),
    "status": Order("Status", statuses.c.position, _whole_number(31), route=_by_status),
    "assignee": Order("Assignee", _FIRST_ASSIGNEE, str, route=_by_assignee),
    "points": _of_column("Points", tasks.c.story_points, _whole_number(31)),
    "estimate": _of_column("Estimate", tasks.c.estimate_minutes, _whole_number(31)),
}
_MAY_BE_EMPTY = ("due", "assignee", "points", "estimate")


@cache
def built_in_order(name: str, *, descending: bool) -> Order:
    order = ORDERS[name]
    value = last_if_empty(order.value, descending) if name in _MAY_BE_EMPTY else order.value
    return replace(order, value=value, descending=descending)
