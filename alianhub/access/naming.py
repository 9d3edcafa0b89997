"""Finding a thing by its id, its key or its name, among those that the actor can open."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import Select, bindparam

from alianhub.access.actor import Actor
from alianhub.access.things import THINGS, Ref, Thing
from alianhub.access.visibility import Predicate
from alianhub.errors import Invalid, NotFound
from alianhub.storage.query import Query, Row
from alianhub.storage.types import fold, is_id

MAX_CANDIDATES = 10


@dataclass(frozen=True, eq=False)
class Finder:
    """`rows` selects what the actor can open, and may take further parameters as a scope."""

    thing: Thing
    noun: str
    rows: Select[Any]
    # Given the parameter `name`, folded.
    by_name: Predicate
    # How to tell one candidate from another.
    describe: Callable[[Row], str]
    advice: str
    # A key is unique, and wins over a name. `read_key` gives the parameters of `by_key`.
    by_key: Predicate | None = None
    read_key: Callable[[str], dict[str, Any] | None] = lambda _text: None

    def find(self, actor: Actor, text: str, **scope: str) -> Row:
        pin = "\n".join((self.thing.kind, *scope.values(), text))
        wanted = actor.pins.get(pin) or text.strip()
        by_id, by_key, by_name = _queries(self)
        rows = []
        if is_id(thing_id := wanted.lower().removeprefix(f"{self.thing.kind}:")):
            rows = actor.all(by_id, id=thing_id, **scope)
        elif by_key and (key := self.read_key(wanted)):
            rows = actor.all(by_key, **key, **scope)
        rows = rows or actor.all(by_name, name=fold(wanted), **scope)
        if not rows:
            raise NotFound(self.noun, self.advice)
        if len(rows) > 1:
            raise Invalid(
                f"More than one {self.noun} has that name.",
                "Send the id of the one you mean.",
                candidates=[{"id": row.id, "name": self.describe(row)} for row in rows],
            )
        actor.pins[pin] = rows[0].id
        return rows[0]

    def choose(
        self, actor: Actor, project_id: str, text: str, offered: Callable[[Actor, str], list[Row]]
    ) -> Row:
        """One of a project's few. A wrong name is answered with those that are `offered`."""
        try:
            return self.find(actor, text, project_id=project_id)
        except NotFound:
            names = ", ".join(row.name for row in offered(actor, project_id))
            advice = f"Use one of: {names}." if names else "It has none yet."
            raise Invalid(f"The project has no such {self.noun}.", advice) from None


@cache
def _queries(finder: Finder) -> tuple[Query, Query | None, Query]:
    rows = finder.rows
    return (
        Query(rows.where(finder.thing.table.c.id == bindparam("id"))),
        None if finder.by_key is None else Query(rows.where(finder.by_key)),
        Query(rows.where(finder.by_name).limit(MAX_CANDIDATES)),
    )


def named_things(actor: Actor) -> list[Ref]:
    """What the actor has looked up so far, in order."""
    refs = (Ref(pin.partition("\n")[0], thing_id) for pin, thing_id in actor.pins.items())
    return list(dict.fromkeys(ref for ref in refs if ref.kind in THINGS))
