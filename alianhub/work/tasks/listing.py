"""A page of tasks, at a cost that depends little on how many there are.

If one of the conditions leaves few tasks, those are sorted. If each leaves many, an index is walked
in order, and soon gives a page. SQLite cannot tell which is the case, so this asks the indexes.
"""

import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from math import isqrt
from typing import Any

from sqlalchemy import Select, bindparam, func, select, tuple_

from alianhub.access.actor import Actor
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row, SkewedQuery, WalkingQuery, starting_from
from alianhub.storage.tasks import tasks
from alianhub.storage.types import SortKey
from alianhub.storage.walking import BY_AGE, Within, index_name
from alianhub.work.tasks.orders import Order, Place, Route, Stretch, built_in_order
from alianhub.work.tasks.selecting import (
    AS_THEY_ARE,
    CONDITIONS,
    Selection,
    Shape,
    TaskFilter,
    select_tasks,
)
from alianhub.work.tasks.sources import PROJECTS, SCOPE, Expression, Source

# So many are read in about the time that it takes to ask how best to read them.
SMALL = 1000

_SIZE = select(func.coalesce(func.sum(projects.c.last_task_number), 0).label("size"))
_SIZES = {within: Query(_SIZE.where(test)) for within, test in PROJECTS.items()}
_SIZE_KEPT_SECONDS, _SIZES_KEPT = 60, 5000
_sizes: dict[str, tuple[int, float]] = {}
_BY_AGE = {
    within: Stretch(tasks.c.id, (test, BY_AGE), index_name(within))
    for within, test in SCOPE.items()
}
_BY_ID = Stretch(tasks.c.id, (), "")
_UNWALKED = AS_THEY_ARE | {"text"}
[_IN_LISTS] = CONDITIONS["among_lists"].sources
_LAST_CHANGED = built_in_order("updated", descending=True)

Columns = tuple[Expression, ...]


def search_tasks(
    actor: Actor, wanted: TaskFilter, before: Sequence[Any] | None, limit: int
) -> list[Row]:
    """Last changed first. `before` is the (version, id) of the last row already seen."""
    after = (before[0], before[1]) if before else None
    return first_tasks(select_tasks(actor, wanted), _LAST_CHANGED, limit, after)


def first_tasks(
    selection: Selection, order: Order, limit: int, after: Place | None = None, also: Columns = ()
) -> list[Row]:
    """Rows of `TASK_ROWS` with `sort_value`, and `also`."""
    names = selection.shape.names
    if "list_or_added" in names:
        halves = (names - {"list_or_added"} | {half} for half in ("at_home", "added"))
        parts = (selection.reshaped(names=half) for half in halves)
        return _merged((first_tasks(p, order, limit, after, also) for p in parts), order, limit)
    # A native order has an index for one place, which leaves nothing to choose.
    places = not order.is_native or len(_places(selection.shape)) > 1
    if (not order.is_native or _sources(selection.shape, places=places)) and (
        size := _size(selection)
    ):
        # Sorting so many costs about as much as walking past the others until a page is full.
        few = isqrt(limit * size)
        narrow = _narrowest(selection, few, places=places)
        # A search of the titles reads them all, and had better do so only once.
        if not narrow and "text" not in names and (route := order.route(order, selection)):
            return _follow(route, selection, order, few, limit, after, also)
        selection = narrow or selection
    return _page(selection, order, None, limit, after, also)


def for_reading_whole(selection: Selection) -> Selection:
    """The same tasks, from an index if one leaves out most of the others."""
    size = _size(selection)
    bounds = (isqrt(25 * size), size // 4) if size else ()
    return next(filter(None, (_narrowest(selection, most) for most in bounds)), selection)


def _size(selection: Selection) -> int:
    """Roughly how many tasks the project or the workspace has, or 0 if it makes no difference."""
    if not AS_THEY_ARE.isdisjoint(selection.shape.names):
        return 0
    name = selection.params.get("in_project") or selection.actor.workspace_id
    size, until = _sizes.get(name, (0, 0.0))
    if until < time.monotonic():
        if len(_sizes) > _SIZES_KEPT:
            _sizes.clear()
        size = int(selection.all(_SIZES[selection.shape.within])[0].size)
        _sizes[name] = size, time.monotonic() + _SIZE_KEPT_SECONDS
    return size if size > SMALL else 0


def _narrowest(selection: Selection, most: int, *, places: bool = True) -> Selection | None:
    """From the source that holds the fewest tasks, if those are fewer than `most`."""
    if found := _sources(selection.shape, places=places):
        counts = selection.all(_count(found, selection.shape.within), most=most)[0]
        if min(counts) < most:
            return selection.reshaped(source=found[counts.index(min(counts))])
    return None


def _follow(
    route: Route,
    selection: Selection,
    order: Order,
    few: int,
    limit: int,
    after: Place | None,
    also: Columns,
) -> list[Row]:
    rows = []
    if not (after and any(after[0] == step.value for step in route.steps)):
        pages = (_page(selection, order, each, limit, after, also) for each in route.stretches)
        rows = _merged(pages, order, limit)
    for step in sorted(route.steps, key=lambda step: step.value, reverse=order.descending):
        if len(rows) == limit:
            break
        if after and (step.value > after[0] if order.descending else step.value < after[0]):
            continue
        these = selection.where(step.condition, step=step.argument)
        narrow = _narrowest(these, few)
        along = _BY_ID if narrow else _BY_AGE[selection.shape.within]
        resumed = after if after and after[0] == step.value else None
        rows += _page(narrow or these, order, along, limit - len(rows), resumed, also)
    return rows


def _merged(pages: Iterable[list[Row]], order: Order, limit: int) -> list[Row]:
    once = {row.id: row for row in chain.from_iterable(pages)}.values()
    return sorted(once, key=lambda row: (row.sort_value, row.id), reverse=order.descending)[:limit]


def _page(
    selection: Selection,
    order: Order,
    along: Stretch | None,
    limit: int,
    after: Place | None,
    also: Columns,
) -> list[Row]:
    query = _statement(selection.shape, order, along, also, resumes=after is not None)
    value, task_id = after or (None, None)
    return selection.all(query, limit=limit, after=value, after_id=task_id)


@lru_cache(maxsize=1024)
def _places(shape: Shape) -> list[str]:
    return [each.place for each in shape.conditions if each.place]


@lru_cache(maxsize=1024)
def _sources(shape: Shape, *, places: bool) -> tuple[Source, ...]:
    live = "live" in shape.names
    found = (
        source
        for each in shape.conditions
        if places or not each.is_place
        for source in each.sources_for(live=live, at_work=live and "open" in shape.names)
    )
    return tuple(source for source in found if source(shape.within) is not None)


@lru_cache(maxsize=256)
def _count(sources: tuple[Source, ...], within: Within) -> Query:
    found = (ids for source in sources if (ids := source(within)) is not None)
    counts = (
        select(func.count()).select_from(ids.limit(bindparam("most")).subquery()) for ids in found
    )
    return WalkingQuery(select(*(count.label(f"n{n}") for n, count in enumerate(counts))))


@lru_cache(maxsize=512)
def _statement(
    shape: Shape, order: Order, along: Stretch | None, also: Columns, *, resumes: bool
) -> Query:
    if "among_lists" in shape.names:
        # PostgreSQL would otherwise walk the workspace, in the hope of meeting them soon.
        shape = shape._replace(source=_IN_LISTS)
    rows: Select[Any] = shape.rows().add_columns(*also, order.value.label("sort_value"))
    key, task_id = (along.key, along.task_id) if along else (order.value, tasks.c.id)
    if along and along.index:
        rows = starting_from(rows.where(*along.tests), tasks, along.index)
    elif order.is_native:
        by_age = order.value is tasks.c.id
        rows = rows.where(BY_AGE) if by_age else rows
        group = next((each.place for each in shape.further if each.place), None)
        if group and not shape.source and AS_THEY_ARE.isdisjoint(shape.names):
            # SQLite thinks the project's index just as good.
            index = index_name(group) if by_age else f"ix_tasks_{group}_id_version_id"
            rows = starting_from(rows, tasks, index)
    keys, seen = [task_id], [bindparam("after_id", type_=SortKey)]
    if key is not task_id:
        keys, seen = [key, *keys], [bindparam("after", type_=key.type), *seen]
    if resumes:
        place, last = tuple_(*keys), tuple_(*seen)
        rows = rows.where(place < last if order.descending else place > last)
    walks = (along or order.is_native) and not shape.source and shape.names.isdisjoint(_UNWALKED)
    kind = WalkingQuery if walks else SkewedQuery
    return kind(rows.order_by(*order.by(*keys)).limit(bindparam("limit")))
