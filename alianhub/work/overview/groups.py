"""Tasks in groups: every group's totals, and the first rows of each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, Select, Text, bindparam, case, cast, func, literal_column

from alianhub.storage.projects import lists, projects, statuses
from alianhub.storage.query import Query, Row, SkewedQuery
from alianhub.storage.tasks import tasks
from alianhub.work.fields.columns import FieldColumn
from alianhub.work.people import names_of
from alianhub.work.statuses import statuses_of
from alianhub.work.tasks.inputs import PRIORITIES
from alianhub.work.tasks.listing import first_tasks, for_reading_whole
from alianhub.work.tasks.orders import PRIORITY_RANK, Order
from alianhub.work.tasks.selecting import UNASSIGNED, Selection, Shape
from alianhub.work.tasks.sources import (
    Condition,
    Expression,
    assigned_to,
    indexed,
    of_status,
    placed,
)

UNTICKED = "false"
NOBODY = "nobody"
# Further groups show their totals, and open on a page of their own.
MAX_OPEN_GROUPS = 12
# A field can have as many values as there are tasks.
MAX_GROUPS = 200

_group = bindparam("group", type_=Text)
_ALL = literal_column("'all'", Text)
_GREY = literal_column("'secondary'", Text)


@dataclass(frozen=True, eq=False)
class Grouping:
    label: str
    value: Expression
    name: Expression
    rank: Expression
    # Whether a task is in the group that the parameter `group` names, but for those in `apart`.
    holds: Condition | None
    apart: Mapping[str, Condition] = field(default_factory=dict)
    color: Expression = _GREY
    # The (value, name) of each column that a board has even while it is empty.
    columns: tuple[tuple[str, str], ...] = ()
    # Tasks that fail this are counted by subtraction, into the group with that (value, name).
    filled: Condition | None = None
    rest: tuple[str, str] = ("", "")


def _by_place(place: str, name: Expression, rank: Expression) -> Grouping:
    return Grouping(place.capitalize(), tasks.c[f"{place}_id"], name, rank, placed(place, "group"))


def _by_status(value: Expression, holds: Condition) -> Grouping:
    look = statuses.c
    return Grouping("Status", value, look.name, look.position, holds, color=look.color)


_type, _priority = tasks.c.task_type, tasks.c.priority
GROUPINGS = {
    "none": Grouping("No groups", _ALL, _ALL, _ALL, None),
    "status": _by_status(tasks.c.status_id, placed("status", "group")),
    # SQL totals each set of assignees, and `totals` shares those out.
    "assignee": Grouping(
        "Assignee", tasks.c.assignee_ids, _ALL, _ALL, assigned_to("group"), {NOBODY: UNASSIGNED}
    ),
    "priority": Grouping(
        "Priority",
        _priority,
        _priority,
        PRIORITY_RANK,
        indexed(_priority == _group),
        columns=tuple((name, name.capitalize()) for name in PRIORITIES),
    ),
    "type": Grouping("Type", _type, _type, _type, Condition(_type == _group)),
    "list": _by_place("list", lists.c.name, tasks.c.list_id),
    "project": _by_place("project", projects.c.name, projects.c.folded),
}
# Across projects, statuses with one name are one group.
_STATUS_NAME = _by_status(statuses.c.folded, of_status(statuses.c.folded == _group, named=True))


@dataclass
class Group:
    value: str
    name: str
    color: str = "secondary"
    count: int = 0
    points: int = 0
    minutes: int = 0
    # By field id, for each field in which one of its tasks has a number.
    sums: dict[str, float] = field(default_factory=dict)
    tasks: list[Row] = field(default_factory=list)
    # There are tasks after those in `tasks`.
    more: bool = False


@lru_cache(maxsize=8)
def _by_due_date(today: date) -> Grouping:
    due, first = tasks.c.due_date, date.min
    tests: dict[str, Expression] = {}
    for name, days in {"Past": -1, "Today": 0, "Tomorrow": 1, "Within a week": 6}.items():
        tests[name] = due.between(first, today + timedelta(days))
        first = today + timedelta(days + 1)
    tests |= {"Later": due >= first, "No due date": due.is_(None)}
    value = case(*((test, name) for name, test in tests.items()))
    rank = case(*((test, n) for n, test in enumerate(tests.values())))
    apart = {name: indexed(test) for name, test in tests.items()}
    return Grouping("Due date", value, value, rank, Condition(value == _group), apart)


def grouping_for(selection: Selection, name: str) -> Grouping:
    if name == "due_date":
        return _by_due_date(selection.actor.today)
    return _STATUS_NAME if name == "status" and not selection.in_one_project else GROUPINGS[name]


def totals(
    selection: Selection, grouping: Grouping, summed: tuple[FieldColumn, ...] = ()
) -> list[Group]:
    """The groups that hold a task, as yet without their rows."""
    groups = _counted(selection, grouping)
    by_value = {group.value: group for group in groups}
    for column in summed:
        holders = for_reading_whole(selection.where(_filled(column)))
        for value, row in _by_group(grouping, holders.all(_sums(holders.shape, grouping, column))):
            if row.total is not None:
                sums = by_value[value].sums
                sums[column.id] = sums.get(column.id, 0) + row.total
    if grouping is GROUPINGS["assignee"]:
        names = names_of(selection.actor, (group.value for group in groups))
        for group in groups:
            group.name = names.get(group.value, "Unassigned")
        groups.sort(key=lambda group: (group.value == NOBODY, group.name.casefold()))
    elif grouping is GROUPINGS["priority"]:
        for group in groups:
            group.name = group.name.capitalize()
    return groups


def fill(
    selection: Selection,
    grouping: Grouping,
    groups: Sequence[Group],
    order: Order,
    limit: int,
    after: tuple[str, str] | None = None,
) -> None:
    """Give each group its first `limit` tasks."""
    place = order.place(after)
    for group in groups:
        holds = grouping.apart.get(group.value, grouping.holds)
        these = selection.where(holds, group=group.value) if holds else selection
        rows = first_tasks(these, order, limit + 1, place)
        group.tasks, group.more = rows[:limit], len(rows) > limit


def board_columns(
    selection: Selection, project_id: str, grouping: Grouping, found: Sequence[Group]
) -> list[Group]:
    """Every status of the project, or every choice of the grouping, then any other group."""
    empty = [Group(value, name) for value, name in grouping.columns]
    if grouping in (GROUPINGS["status"], _STATUS_NAME):
        empty = [
            Group(
                status.id if selection.in_one_project else status.folded, status.name, status.color
            )
            for status in statuses_of(selection.actor, project_id)
        ]
    held = {group.value: group for group in found}
    return [held.pop(group.value, group) for group in empty] + list(held.values())


def _counted(selection: Selection, grouping: Grouping) -> list[Group]:
    counted = selection.where(grouping.filled) if grouping.filled else selection
    if not (query := _tallied(counted.shape, grouping)):
        counted = for_reading_whole(counted)
        query = _counts(counted.shape, grouping)
    groups: dict[str, Group] = {}
    for value, row in _by_group(grouping, counted.all(query)):
        group = groups.setdefault(value, Group(value, row.name, row.color))
        group.count += row.tasks
        group.points += row.points
        group.minutes += row.minutes
    found = list(groups.values())
    for rest in _counted(selection, GROUPINGS["none"]) if grouping.filled else ():
        rest.value, rest.name = grouping.rest
        for group in found:
            rest.count -= group.count
            rest.points -= group.points
            rest.minutes -= group.minutes
        if rest.count:
            found.insert(0 if rest.value == UNTICKED else len(found), rest)
    return found


def _by_group(grouping: Grouping, rows: list[Row]) -> Iterator[tuple[str, Row]]:
    shared = grouping is GROUPINGS["assignee"]
    for row in rows:
        for value in (row.value or [NOBODY]) if shared else [row.value]:
            yield value, row


def _total(column: Expression) -> Expression:
    return cast(func.coalesce(func.sum(column), 0), BigInteger)


def _grouped(shape: Shape, grouping: Grouping, *columns: Expression) -> Select[Any]:
    rows = shape.columns(grouping.value.label("value"), *columns)
    if grouping is GROUPINGS["none"]:
        return rows.having(func.count() > 0)
    return rows.group_by(literal_column("1"))


def _counting(shape: Shape, grouping: Grouping) -> Select[Any]:
    return _grouped(
        shape,
        grouping,
        func.min(grouping.name).label("name"),
        func.min(grouping.color).label("color"),
        func.count().label("tasks"),
        _total(tasks.c.story_points).label("points"),
        _total(tasks.c.estimate_minutes).label("minutes"),
    ).order_by(func.min(grouping.rank), literal_column("1"))


@lru_cache(maxsize=256)
def _tallied(shape: Shape, grouping: Grouping) -> Query | None:
    tallied = shape.tallied(_counting(shape, grouping))
    return None if tallied is None else SkewedQuery(tallied)


@lru_cache(maxsize=256)
def _counts(shape: Shape, grouping: Grouping) -> Query:
    return SkewedQuery(_counting(shape, grouping))


_filled = lru_cache(maxsize=256)(FieldColumn.filled)


@lru_cache(maxsize=256)
def _sums(shape: Shape, grouping: Grouping, column: FieldColumn) -> Query:
    return SkewedQuery(_grouped(shape, grouping, func.sum(column.held("number")).label("total")))
