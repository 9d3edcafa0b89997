"""Walking through many tasks, in an order that holds still while others are working."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

from sqlalchemy import bindparam

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.storage.query import Query, Row, SkewedQuery, one_of
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.storage.types import SortKey
from alianhub.work.tasks.finding import TASK_ROWS
from alianhub.work.tasks.listing import first_tasks
from alianhub.work.tasks.orders import built_in_order
from alianhub.work.tasks.selecting import Shape, TaskFilter, select_tasks

State = Literal["open", "closed", "any"]

_BY_IDS = Query(TASK_ROWS.where(one_of(tasks.c.id, "ids")))
_DATES = (tasks.c.created_at, tasks.c.updated_at)
_mine = task_assignees.alias("mine")


def tasks_with_ids(actor: Actor, ids: Sequence[str]) -> list[Row]:
    """In that order, each once."""
    found = {row.id: row for row in actor.all(_BY_IDS, ids=ids)}
    return [found[task_id] for task_id in dict.fromkeys(ids) if task_id in found]


class Walk:
    """The tasks that match a filter. Each order takes the position of the last row seen."""

    def __init__(
        self, actor: Actor, wanted: TaskFilter, state: State, *, unassigned: bool = False
    ) -> None:
        states = {state: state != "any", "unassigned": unassigned}
        self._selection = select_tasks(actor, wanted).narrowed(**states)
        self.params = self._selection.params

    def newest_first(self, before_id: str, limit: int) -> list[Row]:
        order = built_in_order("created", descending=True)
        return first_tasks(self._selection, order, limit, (before_id, before_id), _DATES)

    def most_urgent_first(self, after_urgency: str, limit: int) -> list[Row]:
        """Only for one assignee's open tasks."""
        query = _by_urgency(self._selection.shape)
        return self._selection.all(query, after=after_urgency, limit=limit)

    def changed_since(
        self, since: datetime, after: Sequence[Any], until_version: int, limit: int
    ) -> list[Row]:
        """Least recently changed first. `after` is a (version, id)."""
        changed = self._selection.narrowed(since=since, until=until_version)
        order = built_in_order("updated", descending=False)
        return first_tasks(changed, order, limit, (after[0], after[1]), _DATES)


@lru_cache(maxsize=256)
def _by_urgency(shape: Shape) -> Query:
    rows = shape.rows().add_columns(*_DATES, _mine.c.urgency)
    rows = rows.join(_mine, _mine.c.task_id == tasks.c.id).where(
        _mine.c.user_id == bindparam("assignee_id"),
        _mine.c.workspace_id == sql.VIEWER_WORKSPACE,
        _mine.c.urgency > bindparam("after", type_=SortKey),
    )
    return SkewedQuery(rows.order_by(_mine.c.urgency).limit(bindparam("limit")))
