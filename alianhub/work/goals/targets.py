"""A goal's targets: their values, and what they count."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, TypeAdapter, ValidationError
from pydantic import Field as Limits

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.goals import GOAL, TARGET
from alianhub.access.permissions import Permission
from alianhub.access.things import LIST, TASK, Ref
from alianhub.errors import Invalid, NotFound
from alianhub.journal import Change, Field, Kind, Values
from alianhub.journal.writing import current_row
from alianhub.storage.goals import goal_sources, goal_targets
from alianhub.storage.query import Row
from alianhub.storage.types import fold
from alianhub.work.goals.changing import guard, require_editor, require_shared
from alianhub.work.goals.reading import (
    find_goal,
    fraction_of,
    people_of,
    source_ref,
    sources_of,
    targets_of,
)
from alianhub.work.inputs import BlankIsNull, Input, OneLine, ShortName
from alianhub.work.lists import find_list
from alianhub.work.notifications import notify
from alianhub.work.people import list_people
from alianhub.work.tasks.finding import find_task

MAX_TARGETS = 20
MAX_SOURCES = {"list": 20, "task": 100}

Amount = Annotated[
    float,
    Limits(ge=-1e15, le=1e15, allow_inf_nan=False),
    AfterValidator(lambda number: int(number) if float(number).is_integer() else number),
]
SourceKind = Literal["list", "task"]
_AMOUNT: TypeAdapter[float] = TypeAdapter(Amount)


def _refs(values: Values) -> list[Ref]:
    return [
        thing(values[name])
        for thing, name in ((LIST, "list_id"), (TASK, "task_id"))
        if values.get(name)
    ]


TARGET_ROW = Kind(
    goal_targets,
    "target",
    subject=GOAL,
    subject_column="goal_id",
    permission=Permission.TASK_LIST,
    fields={
        "name": Field("Name"),
        "start": Field("From"),
        "target": Field("To"),
        "current": Field("Now"),
        "unit": Field("Unit"),
        "done": Field("Done"),
        "weight": Field("Weight"),
    },
    coupled=(frozenset({"start", "target"}),),
    named_as=TARGET,
    guard=guard,
)
SOURCE_ROW = Kind(
    goal_sources,
    "counted work",
    subject=GOAL,
    subject_column="goal_id",
    permission=Permission.TASK_LIST,
    fields={
        "target_id": Field("Target", names=TARGET),
        "list_id": Field("List", names=LIST),
        "task_id": Field("Task", names=TASK),
    },
    guard=guard,
    also_touches=_refs,
    check=lambda actor, row, _: require_shared(actor, find_goal(actor, row["goal_id"]), _refs(row)),
)


class TargetDetails(Input):
    name: ShortName
    kind: Literal["number", "currency", "boolean", "tasks"] = "number"
    weight: Annotated[int, Limits(ge=1, le=100)] = 1
    start: Annotated[Amount | None, BlankIsNull] = None
    target: Annotated[Amount | None, BlankIsNull] = None
    unit: Annotated[Annotated[str, Limits(max_length=20), OneLine] | None, BlankIsNull] = None

    def columns(self, kind: str) -> Values:
        values: Values = {"name": self.name, "weight": self.weight}
        if kind not in ("number", "currency"):
            return values
        start, unit = self.start or 0, self.unit
        if self.target is None or self.target == start:
            raise Invalid("Give a target that differs from the start.")
        if kind == "currency":
            unit = (unit or "").strip().upper()
            if not (len(unit) == 3 and unit.isascii() and unit.isalpha()):
                raise Invalid("For money, the unit is a three-letter code such as EUR.")
        return values | {"start": start, "target": self.target, "unit": unit}


def find_target(actor: Actor, goal: Row, text: str) -> Row:
    pin = f"target\n{goal.id}\n{text}"
    wanted = fold(actor.pins.get(pin, text).strip())
    for target in targets_of(actor, goal):
        if wanted in (target.id, fold(target.name.strip())):
            actor.pins[pin] = target.id
            return target
    raise NotFound("target", "Use the id or name of one of the goal's targets.")


def add_target(actor: Actor, goal: Row, details: TargetDetails) -> str:
    _require_open(actor, goal)
    if len(_others(actor, goal, details.name)) >= MAX_TARGETS:
        raise Invalid(f"A goal has at most {MAX_TARGETS} targets.")
    values = details.columns(details.kind)
    first = {"current": values.get("start"), "done": False if details.kind == "boolean" else None}
    return journal.insert(TARGET_ROW, goal_id=goal.id, kind=details.kind, **values, **first)


def change_target(actor: Actor, goal: Row, target: Row, details: TargetDetails) -> None:
    """Its kind stays as it is."""
    _require_open(actor, goal)
    _others(actor, goal, details.name, target.id)
    journal.update(TARGET_ROW, target.id, **details.columns(target.kind))


def remove_target(actor: Actor, goal: Row, target: Row) -> None:
    _require_open(actor, goal)
    journal.update(TARGET_ROW, target.id, trashed_at=actor.now)


def set_value(actor: Actor, goal: Row, target: Row, value: Any) -> bool:
    """Returns whether it changed. The value may come as text."""
    _require_open(actor, goal)
    if target.kind == "tasks":
        raise _coded("counted_from_tasks", "this target is counted, so it takes no value.")
    if target.kind == "boolean":
        if str(value).lower() not in ("true", "false"):
            raise Invalid("value: this target takes true or false.")
        return bool(journal.update(TARGET_ROW, target.id, done=str(value).lower() == "true"))
    try:
        amount = _AMOUNT.validate_python(None if isinstance(value, bool) else value)
    except ValidationError:
        raise Invalid("value: this target takes a number, of at most 15 digits.") from None
    return bool(journal.update(TARGET_ROW, target.id, current=amount))


def add_source(actor: Actor, goal: Row, target: Row, kind: SourceKind, text: str) -> bool:
    """Returns whether it was not counted before."""
    counted = _counted(actor, goal, target)
    source = _find_source(actor, kind, text)
    if source in counted:
        return False
    if sum(ref.kind == kind for ref in counted) >= MAX_SOURCES[kind]:
        raise Invalid(f"A target counts at most {MAX_SOURCES[kind]} {kind}s.")
    require_shared(actor, goal, [source])
    journal.insert(SOURCE_ROW, goal_id=goal.id, target_id=target.id, **{f"{kind}_id": source.id})
    return True


def remove_source(actor: Actor, goal: Row, target: Row, kind: SourceKind, text: str) -> bool:
    """Returns whether it was counted. By id, it need not be one that can still be opened."""
    counted = _counted(actor, goal, target)
    row_id = counted.get(Ref(kind, text)) or counted.get(_find_source(actor, kind, text))
    if row_id:
        journal.delete(SOURCE_ROW, row_id)
    return row_id is not None


def _counted(actor: Actor, goal: Row, target: Row) -> dict[Ref, str]:
    _require_open(actor, goal)
    if target.kind != "tasks":
        raise Invalid("This target is set by hand, so it counts no lists or tasks.")
    return {source_ref(s): s.id for s in sources_of(actor, goal) if s.target_id == target.id}


def _find_source(actor: Actor, kind: SourceKind, text: str) -> Ref:
    try:
        return Ref(kind, (find_list(actor, text) if kind == "list" else find_task(actor, text)).id)
    except NotFound:
        raise _coded("source_not_found", f"there is no such {kind} that you can open.") from None


def _others(actor: Actor, goal: Row, name: str, target_id: str | None = None) -> list[Row]:
    others = [target for target in targets_of(actor, goal) if target.id != target_id]
    if any(fold(target.name.strip()) == fold(name.strip()) for target in others):
        raise Invalid("The goal already has a target of that name.")
    return others


def _require_open(actor: Actor, goal: Row) -> None:
    require_editor(actor, goal)
    if goal.archived_at:
        raise Invalid("The goal is archived.", "Its owner can restore it.")


def _coded(code: str, message: str) -> Invalid:
    return Invalid(f"{code}: {message}", code=code)


def _is_reached(target: Values) -> bool:
    if target["kind"] == "boolean":
        return bool(target["done"])
    return fraction_of(target["start"], target["target"], target["current"]) == 1


@journal.on_sealed
def _tell_readers_when_reached(change: Change) -> None:
    actor = change.actor
    for entry in change.entries:
        if entry.kind is TARGET_ROW and entry.old and entry.old.keys() & {"current", "done"}:
            target = current_row(actor.db, TARGET_ROW, entry.row_id)
            if target and _is_reached(target) and not _is_reached(target | entry.old):
                # notify leaves out whoever cannot read the goal.
                named = {row.user_id for row in people_of(actor, entry.subject.id)}
                everyone = named | {person.id for person in list_people(actor)}
                told = everyone if actor.connection else everyone - {actor.user_id}
                notify(actor, sorted(told), entry.subject, f"{target['name']} was reached")
