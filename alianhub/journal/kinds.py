"""What the journal must know about a table in order to show, judge and undo writes to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import Date, Table

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import Ref, Thing
from alianhub.storage.database import Transaction
from alianhub.storage.types import Moment

if TYPE_CHECKING:
    from alianhub.journal.entry import Entry

Values = dict[str, Any]
Derive = Callable[[Transaction, Sequence[Values]], None]


class Effect(Enum):
    """What a write does that the gate cares about, whichever tool made it."""

    CLOSES = auto()
    WIDENS_ACCESS = auto()


@dataclass(frozen=True)
class Field:
    """A column that people see. Other columns are journalled too, but never shown."""

    label: str
    # What it takes to write it, and so to put it back. By default, the kind's permission.
    permission: Permission | None = None
    # The value is the id, or a list of ids, of this kind of thing.
    names: Thing | None = None
    show: Callable[[Any], str] | None = None
    # Long text. It is not in a listing, so an agent reads the whole thing before replacing it.
    long: bool = False


KINDS: dict[str, "Kind"] = {}


@dataclass(eq=False)
class Kind:
    """One journalled table. It has an `id` column; with `trashed_at`, undo trashes new rows."""

    table: Table
    noun: str
    # Whoever can open the subject sees writes to the row. It never changes for a row.
    subject: Thing
    subject_column: str
    # None: owners and admins only.
    permission: Permission | None
    fields: Mapping[str, Field]
    # For a row that is not the subject but has a name, so that a card can say which it is.
    named_as: Thing | None = None
    # Only owners and admins can open the row, so nobody else reads of writes to it.
    admins_only: bool = False
    # A column that says what the row is of. Every entry carries it, and its lines take that name.
    labelled_by: tuple[str, Thing] | None = None
    # Its own words for "Trashed" and the like.
    verbs: Mapping[str, str] = field(default_factory=dict)
    # Columns that go back together or not at all.
    coupled: tuple[frozenset[str], ...] = ()
    # Counters and the like, which differ between a preview and the real run.
    generated: frozenset[str] = frozenset()
    # Columns whose later change does not stop the row's creation from being undone.
    incidental: frozenset[str] = frozenset()
    # A write counts as a change to the subject, which takes a new version.
    revises: bool = False
    undoable: bool = True
    # A column that, set in a new row, lets that row be taken back though no other write can be.
    undoable_if: str = ""
    # Why a row that a change created has to stay, if it does.
    in_use: Callable[[Actor, Values], str | None] = lambda _actor, _row: None
    # Raises a Problem if an undo left the row, given with the values it replaced, unsound.
    check: Callable[[Actor, Values, Values], None] = lambda _actor, _row, _replaced: None
    # Raises a Problem if this person may not undo or approve the entry, whatever their role.
    guard: Callable[[Actor, "Entry"], None] = lambda _actor, _entry: None
    # From the old values (None for an insert) and the new ones, which include the id.
    effects: Callable[[Transaction, Values | None, Values], set[Effect]] = lambda *_: set()
    # Other things that a row reaches into. Their projects have a say in an agent's write.
    also_touches: Callable[[Values], Sequence[Ref]] = lambda _values: ()
    derivations: list[tuple[frozenset[str], Derive]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.name = self.table.name
        self.is_subject = self.subject.table is self.table
        KINDS[self.name] = self

    def derives(self, *columns: str) -> Callable[[Derive], Derive]:
        """Declare upkeep of derived data, run on whole rows when one of `columns` is written."""

        def declare(derive: Derive) -> Derive:
            self.derivations.append((frozenset(columns), derive))
            return derive

        return declare

    @cached_property
    def folded_copies(self) -> dict[str, str]:
        return {c.info["folds"]: c.name for c in self.table.c if "folds" in c.info}

    @cached_property
    def unrecorded(self) -> frozenset[str]:
        return frozenset({"id", "version", "updated_at", *self.folded_copies.values()})

    @cached_property
    def moments(self) -> frozenset[str]:
        return frozenset(c.name for c in self.table.c if isinstance(c.type, Moment))

    @cached_property
    def naming(self) -> list[tuple[str, Thing]]:
        return [(name, shown.names) for name, shown in self.fields.items() if shown.names]

    @cached_property
    def _decoders(self) -> dict[str, Callable[[str], date]]:
        days = (c.name for c in self.table.c if isinstance(c.type, Date))
        moments = dict.fromkeys(self.moments, datetime.fromisoformat)
        return {**dict.fromkeys(days, date.fromisoformat), **moments}

    def decode(self, stored: Values | None) -> Values | None:
        """Values as they were before they went through JSON."""
        if stored is None:
            return None
        values = dict(stored)
        for name, decode in self._decoders.items():
            if (value := stored.get(name)) is not None:
                values[name] = decode(value)
        return values
