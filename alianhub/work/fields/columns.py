"""A field as SQL on the row of `tasks`, for searching, grouping, sorting and totals."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import FromClause, Table, bindparam, literal, or_, select

from alianhub.access.actor import Actor
from alianhub.access.things import PERSON, labels
from alianhub.errors import Invalid, NotFound
from alianhub.storage.fields import computed_values, field_values
from alianhub.storage.query import Row, contains, one_of
from alianhub.storage.tasks import tasks
from alianhub.storage.types import is_id
from alianhub.work.fields.finding import find_field, open_field, projects_with
from alianhub.work.fields.inputs import FieldFilter
from alianhub.work.fields.types import COMPUTED, Held, is_blank, read_value
from alianhub.work.people import find_person
from alianhub.work.tasks.sources import Condition, Expression


class FieldColumn(NamedTuple):
    """All that a field's SQL depends on, so that statements can be cached by it."""

    id: str
    type: str
    # (id, label)
    options: tuple[tuple[str, str], ...]
    task_types: tuple[str, ...]
    project_ids: tuple[str, ...]

    @classmethod
    def of(cls, actor: Actor, field: Row) -> "FieldColumn":
        options = tuple((option["id"], option["label"]) for option in field.options)
        places = tuple(sorted(projects_with(actor, field) or ()))
        return cls(field.id, field.type, options, tuple(field.task_types), places)

    @property
    def table(self) -> Table:
        return computed_values if self.type in COMPUTED else field_values

    def is_in(self, table: FromClause) -> list[Expression]:
        """Whether the row of `table` is of this field, and the field is used for the task."""
        limits = ((tasks.c.task_type, self.task_types), (tasks.c.project_id, self.project_ids))
        used = (or_(*(column == v for v in values)) for column, values in limits if values)
        return [table.c.field_id == literal(self.id), *used]

    def held(self, name: str) -> Expression:
        """A column of the task's value. Null where the field is not used for the task."""
        table = self.table
        return (
            select(table.c[name])
            .where(table.c.task_id == tasks.c.id, *self.is_in(table))
            .correlate_except(table)
            .scalar_subquery()
        )

    def holding(self, key: Expression) -> Condition:
        return self._whose_key(lambda held: held == key)

    def filled(self) -> Condition:
        return self._whose_key(lambda held: held.is_not(None))

    def _whose_key(self, test: Callable[[Expression], Expression]) -> Condition:
        table = self.table
        ids = select(table.c.task_id).where(table.c.field_id == literal(self.id), test(table.c.key))
        return Condition(test(self.held("key")), (lambda _within: ids,))


def _whose_value(table: Table, *tests: Expression) -> Condition:
    ids = select(table.c.task_id).where(table.c.field_id == bindparam("field_id"), *tests)
    own = ids.where(table.c.task_id == tasks.c.id).correlate_except(table)
    return Condition(own.exists(), (lambda _within: ids,))


def _between(table: Table, name: str) -> Condition:
    return _whose_value(table, table.c.key >= bindparam(name), table.c.key <= bindparam("field_to"))


_key = field_values.c.key
# Each condition of a search, under the name of the parameter that switches it on.
FIELD_CONDITIONS = {
    "field_from": _between(field_values, "field_from"),
    "computed_from": _between(computed_values, "computed_from"),
    "field_person": _whose_value(field_values, _key.is_not(None), contains(_key, "field_person")),
    "field_other_than": Condition(
        ~_whose_value(field_values, _key == bindparam("field_other_than")).test
    ),
    "field_projects": Condition(one_of(tasks.c.project_id, "field_projects")),
    "field_task_types": Condition(one_of(tasks.c.task_type, "field_task_types")),
}
# Parameters that only serve the conditions above.
FIELD_PARAMETERS = frozenset({"field_id", "field_to"})


def field_filter(actor: Actor, wanted: FieldFilter, project_id: str | None) -> dict[str, Any]:
    """The parameters of `FIELD_CONDITIONS`; those that are None do not apply."""
    text = wanted.field_id
    field = find_field(actor, project_id, text) if project_id else open_field(actor, text)
    if field.trashed_at:
        raise NotFound("field", "It is switched off.")
    return {
        "field_id": field.id,
        "field_projects": projects_with(actor, field),
        "field_task_types": field.task_types or None,
        **_test(actor, field, wanted),
    }


def sought_value(actor: Actor, field: Row, wanted: FieldFilter) -> Held | None:
    """None for a range of days. Raises if the field cannot be searched that way."""
    ranged = bool(wanted.before or wanted.after)
    if ranged != is_blank(wanted.equals) or (ranged and field.type != "date"):
        either = "either equals, or before and after" if field.type == "date" else "equals alone"
        raise Invalid(f"field: for {field.name}, send {either}.")
    if ranged:
        return None
    if field.type != "people":
        return read_value(field, wanted.equals)
    # Someone who has left is still named on tasks, and is found by id.
    text = str(wanted.equals)
    if is_id(text) and (name := labels(actor, [PERSON(text)]).get(PERSON(text))):
        return Held(text, text, None, name)
    person = find_person(actor, text)
    return Held(person.id, person.id, None, person.name)


def _test(actor: Actor, field: Row, wanted: FieldFilter) -> dict[str, Any]:
    held = sought_value(actor, field, wanted)
    if held is None:
        first = str(wanted.after + timedelta(1)) if wanted.after else "0"
        last = str(wanted.before - timedelta(1)) if wanted.before else "9"
        return {"field_from": first, "field_to": last}
    if field.type == "people":
        return {"field_person": held.key}
    if held.value is False:
        # A box that nobody has touched is not ticked either.
        return {"field_other_than": "true"}
    start = "computed_from" if field.type in COMPUTED else "field_from"
    return {start: held.key, "field_to": held.key}
