"""A change: everything that one action wrote, numbered and stored just before the commit."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any, Literal, Self

from sqlalchemy import Table, update

from alianhub.access.actor import Actor
from alianhub.access.things import PROJECT, WORKSPACE, Ref, Whereabouts, locate
from alianhub.journal import chain
from alianhub.journal.entry import Entry
from alianhub.storage.query import Query, one_of, parameters
from alianhub.storage.types import new_id

_NOWHERE = Whereabouts(None, None, None)


class Outcome(StrEnum):
    APPLIED = "applied"
    WAITING = "waiting"
    REFUSED = "refused"
    DECLINED = "declined"
    WITHDRAWN = "withdrawn"


@dataclass
class Part:
    """One piece of a plan. It gets an audit line of its own, and so its own undo."""

    # Its place in the plan's arguments: "lists.0". Empty for one that cannot be left out.
    key: str
    noun: str
    name: str
    # As the audit log would call it, had it been asked for alone.
    action: str
    entries: list[Entry] = field(default_factory=list)
    # The keys of the parts that it cannot be made without.
    needs: list[str] = field(default_factory=list)
    # Why it was not made. With no entries and no reason, it was there already.
    why_not: str | None = None
    change_id: str = field(default_factory=new_id)

    @property
    def outcome(self) -> Literal["made", "kept", "notMade"]:
        return "notMade" if self.why_not else "made" if self.entries else "kept"


def projects_made(entries: Iterable[Entry]) -> set[str]:
    """Such a project goes to the trash whole, so what was made in it needs no undo of its own."""
    return {e.row_id for e in entries if e.old is None and e.subject == PROJECT(e.row_id)}


class Change:
    """Within `with change:`, the journal's writes belong to it. `seal` then makes it a record."""

    def __init__(self, actor: Actor, action: str, reason: str | None = None) -> None:
        self.id = new_id()
        self.actor = actor
        self.action = action
        self.reason = reason
        self.entries: list[Entry] = []
        self.notes: list[tuple[str, str, str]] = []
        self.proposal_id: str | None = None
        self.approver_id: str | None = None
        self.edited = False
        self.outcome = Outcome.APPLIED
        self.standing_id: str | None = None
        # Off for work in bulk, such as an import, which no automation should answer.
        self.fires_rules = True
        # For the gate, when it differs from that of the tool.
        self.rating: Any = None
        # For the proposal: what its tool answered.
        self.result: Any = None
        # Why each part that could not be made was skipped.
        self.left_out: list[str] = []
        # The positions of the parts that wrote something.
        self.made_parts: list[int] = []
        self.parts: list[Part] = []
        self.part_of: str | None = None
        # Subjects made by this change, each with the existing thing that it was made in.
        self.made_in: dict[Ref, Ref] = {}
        self.located: dict[Ref, Whereabouts] = {}
        self._tokens: list[Token[Change]] = []

    def __enter__(self) -> Self:
        self._tokens.append(_open.set(self))
        return self

    def __exit__(self, *_error: object) -> None:
        _open.reset(self._tokens.pop())

    @property
    def undoable(self) -> bool:
        fixed = {entry.project_id for entry in self.entries if not entry.undoable}
        return bool(self.entries) and not (fixed and fixed - projects_made(self.entries))

    def locate(self, ref: Ref) -> Whereabouts:
        if ref not in self.located:
            self.located[ref] = locate(self.actor.db, ref) or _NOWHERE
        return self.located[ref]

    def note(self, subject: Ref, text: str) -> None:
        """Add a remark to the audit line, for those who can open `subject`."""
        self.notes.append((*subject, text))

    def absorb(self, part: "Change | Part") -> None:
        """Take over what another change wrote, so that the two are recorded and undone as one."""
        for entry in part.entries:
            entry.change_id, entry.position = self.id, len(self.entries)
            self.entries.append(entry)
        if isinstance(part, Change):
            self.standing_id = self.standing_id or part.standing_id

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """If the block raises, neither its rows nor its entries remain."""
        kept = len(self.entries)
        try:
            with self.actor.db.savepoint() as savepoint:
                yield
                savepoint.keep()
        except BaseException:
            del self.entries[kept:]
            self.located.clear()
            raise

    def seal(self, outcome: Outcome = Outcome.APPLIED, subject: Ref | None = None) -> None:
        actor, db, self.outcome = self.actor, self.actor.db, outcome
        subject, undoable = subject or self.entries[0].subject, self.undoable
        if self.parts:
            subject = next((PROJECT(e.project_id) for e in self.entries if e.project_id), subject)
            self._seal_parts()
        whereabouts = self.locate(subject)
        line = {
            "id": self.id,
            "workspace_id": actor.workspace_id,
            "at": actor.now,
            "user_id": actor.user_id,
            "connection_id": actor.connection.id if actor.connection else None,
            "agent_name": actor.agent_name,
            "action": self.action,
            "outcome": outcome.value,
            "subject_kind": subject.kind,
            "subject_id": subject.id,
            "project_id": whereabouts.project_id,
            "private_to": whereabouts.private_to,
            "proposal_id": self.proposal_id,
            "approver_id": self.approver_id,
            "edited": self.edited,
            "standing_id": self.standing_id,
            "part_of": self.part_of,
            "undoable": undoable,
            "reason": self.reason,
            "notes": self.notes or None,
        }
        seq = chain.append(actor, line, self.entries)
        revised = defaultdict(set)
        for entry in self.entries:
            if entry.kind.revises:
                revised[entry.kind.subject.table].add(entry.subject.id)
        for table, ids in revised.items():
            db.run(_revise(table), {"ids": ids, "version": seq, "updated_at": actor.now})
        for listener in _listeners:
            listener(self)

    def _seal_parts(self) -> None:
        """This change keeps only what belongs to no part."""
        for part in self.parts:
            if part.entries:
                own = Change(self.actor, part.action)
                own.id, own.part_of, own.edited = part.change_id, self.id, self.edited
                own.proposal_id, own.approver_id = self.proposal_id, self.approver_id
                own.absorb(part)
                own.seal()
        self.entries = [entry for entry in self.entries if entry.change_id == self.id]


_open: ContextVar[Change] = ContextVar("open_change")
_listeners: list[Callable[[Change], None]] = []


def open_change() -> Change:
    return _open.get()


def on_sealed(listener: Callable[[Change], None]) -> Callable[[Change], None]:
    """Run `listener` in the transaction of every change that is kept, and never for a preview."""
    _listeners.append(listener)
    return listener


@contextmanager
def recording(actor: Actor, action: str, reason: str | None = None) -> Iterator[Change]:
    """Record the block's writes as one change. A block that writes nothing leaves no record."""
    with Change(actor, action, reason) as change:
        yield change
    if change.entries:
        change.seal()


def record_event(actor: Actor, action: str, text: str) -> None:
    """An audit line for something that has no journalled rows, such as a new token."""
    change, workspace = Change(actor, action), WORKSPACE(actor.workspace_id)
    change.note(workspace, text)
    change.seal(subject=workspace)


@cache
def _revise(table: Table) -> Query:
    stamp = parameters(table, ("version", "updated_at"))
    return Query(update(table).where(one_of(table.c.id, "ids")).values(stamp))
