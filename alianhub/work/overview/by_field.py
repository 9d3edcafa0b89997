"""Grouping and sorting by a custom field. Tasks with no value come last."""

import math
from functools import lru_cache

from sqlalchemy import Text, bindparam, case, cast, func, literal

from alianhub.storage.tasks import tasks
from alianhub.storage.types import SortKey
from alianhub.storage.walking import BY_ID
from alianhub.work.fields.columns import FieldColumn
from alianhub.work.fields.types import NUMERIC
from alianhub.work.overview.groups import UNTICKED, Grouping
from alianhub.work.tasks.orders import Order, Route, Step, Stretch, last_if_empty
from alianhub.work.tasks.sources import Condition, Expression

# No key starts with a space.
NO_VALUE = " none"


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError
    return float(text)


@lru_cache(maxsize=256)
def field_order(column: FieldColumn, *, descending: bool) -> Order:
    key, chosen = column.held("key"), column.holding(bindparam("step", type_=Text))
    if column.type == "checkbox":
        value = func.coalesce(key, UNTICKED)
        both = [Step(UNTICKED, Condition(value == UNTICKED)), Step("true", chosen, "true")]
        return Order("", value, str, descending, lambda *_: Route(steps=both))

    held: Expression
    if column.options:
        places = {option_id: float(n) for n, (option_id, _) in enumerate(column.options)}
        held, stretches = case(places, value=key), []
        steps = [Step(place, chosen, option_id) for option_id, place in places.items()]
    else:
        table, steps = column.table.alias("walked"), []
        name = "number" if column.type in NUMERIC else "key"
        walked: Expression
        held, walked = column.held(name), table.c[name]
        if column.type == "people":
            names = (column.held("words"), table.c.words)
            held, walked = (cast(func.lower(words), SortKey) for words in names)
        tests = (table.c.task_id == tasks.c.id, table.c[name].is_not(None), *column.is_in(table))
        stretches = [Stretch(walked, tests, BY_ID, table.c.task_id)]
    empty = Condition(held.is_(None))
    return Order(
        "",
        last_if_empty(held, descending),
        _finite if held.type.python_type is float else str,
        descending,
        lambda order, _: Route(stretches, [*steps, Step(order.if_empty, empty)]),
    )


@lru_cache(maxsize=256)
def field_grouping(column: FieldColumn) -> Grouping:
    key, rank = column.held("key"), field_order(column, descending=False).value
    holds = column.holding(bindparam("group", type_=Text))
    if column.type == "checkbox":
        apart, ticked = {UNTICKED: Condition(rank == UNTICKED)}, column.holding(literal("true"))
        rest = (UNTICKED, "No")
        return Grouping("", rank, literal("Yes"), rank, holds, apart, filled=ticked, rest=rest)
    words = case(dict(column.options), value=key) if column.options else column.held("words")
    return Grouping(
        "",
        func.coalesce(key, literal(NO_VALUE)),
        func.coalesce(words, "No value"),
        rank,
        holds,
        {NO_VALUE: Condition(key.is_(None))},
        columns=(*column.options, (NO_VALUE, "No value")) if column.options else (),
        filled=column.filled(),
        rest=(NO_VALUE, "No value"),
    )
