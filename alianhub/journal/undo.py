"""Taking entries back, without losing anything that was done after them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, select, update

from alianhub.access.actor import Actor, Overrides
from alianhub.access.things import PROJECT
from alianhub.errors import Conflict, Problem, Refused
from alianhub.journal import writing
from alianhub.journal.audit import entries_of, find_change, parts_of_change, undo_deadline
from alianhub.journal.change import Change, open_change, projects_made
from alianhub.journal.describe import Wording
from alianhub.journal.entry import Entry
from alianhub.journal.kinds import Values
from alianhub.storage.journal import changes, entries
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, one_of, parameters

MAX_REASONS_IN_ERROR = 5

_SINCE = Query(
    select(entries, changes.c.user_id, changes.c.connection_id, changes.c.agent_name)
    .join(changes, changes.c.id == entries.c.change_id)
    .where(one_of(entries.c.subject_id, "ids"), entries.c.seq >= bindparam("since"))
    .order_by(entries.c.seq, entries.c.position)
)
_OVERRIDES = Query(select(projects.c.overrides).where(projects.c.id == bindparam("id")))
_UNMARK = Query(update(changes).where(one_of(changes.c.undone_by, "ids")).values(undone_by=None))
_MARK = Query(
    update(changes).where(one_of(changes.c.id, "ids")).values(parameters(changes, ["undone_by"]))
)


@dataclass(frozen=True)
class UndoReport:
    reverted: int
    # What stayed, and why.
    kept: list[str]


def undo_change(actor: Actor, change_id: str) -> UndoReport:
    """Undo one change of the audit log, as the open change."""
    change = find_change(actor, change_id)
    if change.undone_by:
        raise Conflict("This change has already been undone.")
    if not change.undoable:
        raise Refused("This change cannot be undone.")
    if actor.now > undo_deadline(actor, change):
        hours = actor.settings.undo_window_hours
        raise Refused(f"A change can be undone for {hours} hours, and this one is older.")
    if parts := parts_of_change(actor, change.id):
        report = _undo_plan(actor, entries_of(actor.db, [p.id for p in parts if not p.undone_by]))
        actor.db.run(_MARK, {"ids": [change.id], "undone_by": open_change().id})
        return report
    return undo_entries(actor, entries_of(actor.db, [change_id]))


def _undo_plan(actor: Actor, targets: Sequence[Entry]) -> UndoReport:
    """If the plan made a project, nothing is undone unless that can go."""
    if not (made := projects_made(targets)):
        return undo_entries(actor, targets)
    first = undo_entries(actor, [entry for entry in targets if entry.row_id in made])
    if not (outside := [entry for entry in targets if entry.project_id not in made]):
        return first
    try:
        rest = undo_entries(actor, outside)
    except Conflict as nothing:
        rest = UndoReport(0, nothing.facts["kept"])
    return UndoReport(first.reverted + rest.reverted, first.kept + rest.kept)


def _without_contents(targets: Sequence[Entry]) -> list[Entry]:
    made = projects_made(targets)
    inside = {(entry.change_id, entry.row_id) for entry in targets if entry.row_id in made}
    return [e for e in targets if e.row_id in made or (e.change_id, e.project_id) not in inside]


def undo_entries(actor: Actor, targets: Sequence[Entry]) -> UndoReport:
    """Take back what still can be of `targets`, which are given oldest first."""
    targets = _without_contents(targets)
    change, wording = open_change(), Wording(actor, targets)
    visible = [entry for entry in reversed(targets) if wording.shows(entry)]
    undoing = _Undoing(change, visible)
    done = undoing.settle()

    kept = []
    for entry, why in undoing.stayed:
        kept.append(f"{wording.names[entry.subject]}: {why}")
        change.note(entry.subject, kept[-1])
    if hidden := len(targets) - len(visible):
        kept.append(f"{hidden} more stayed, because you cannot open what they changed.")
    kept = list(dict.fromkeys(kept))
    change.notes = list(dict.fromkeys(change.notes))
    if not done:
        raise Conflict(" ".join(["Nothing was undone.", *kept[:MAX_REASONS_IN_ERROR]]), kept=kept)

    redone = {new.origin.partition(":")[0] for _, new in done if new.forward}
    undone = {new.origin.partition(":")[0] for _, new in done if not new.forward}
    undone.update(target.change_id for target, _ in done)
    actor.db.run(_UNMARK, {"ids": {target.change_id for target, _ in done}})
    actor.db.run(_MARK, {"ids": redone, "undone_by": None})
    actor.db.run(_MARK, {"ids": undone, "undone_by": change.id})
    return UndoReport(len(done), kept)


class _StartOver(Exception):
    pass


class _Later:
    """What still stands of the writes after a point, as that point moves back in time.

    A write and its undo have one origin, so the second cancels the first.
    """

    def __init__(self, oldest_first: Sequence[Entry]) -> None:
        self._unseen = list(oldest_first)
        self._standing: dict[tuple[str, str | None], dict[str, Entry]] = defaultdict(dict)

    def move_to(self, target: Entry) -> None:
        place, unseen = (target.seq, target.position), self._unseen
        while unseen and (unseen[-1].seq, unseen[-1].position) > place:
            self.count(unseen.pop())

    def count(self, entry: Entry) -> None:
        keys: list[tuple[str, str | None]] = []
        if entry.is_update:
            keys += [(entry.row_id, column) for column in entry.values]
        if entry.row_id != entry.subject.id:
            keys.append((entry.subject.id, None))
        for key in keys:
            if not self._standing[key].pop(entry.origin, None):
                self._standing[key][entry.origin] = entry

    def writes(self, row_id: str, column: str | None) -> Collection[Entry]:
        """To a column of the row or, for None, to the rows attached to it."""
        return self._standing[row_id, column].values()


class _Undoing:
    """Reverts entries newest first, then checks the result as a whole.

    Rows are sound only once all their companions are back (a task and its subtasks, say), so
    an entry that fails the check is set aside and the rest are tried again without it.
    """

    def __init__(self, change: Change, targets: Sequence[Entry]) -> None:
        self._change = change
        self._actor = change.actor
        self._targets = targets
        self._set_aside: dict[Entry, str] = {}
        self.stayed: list[tuple[Entry, str]] = []
        since = min((entry.seq for entry in targets), default=0)
        rows = self._actor.all(_SINCE, ids={e.subject.id for e in targets}, since=since)
        self._stored = [Entry.restore(row._asdict()) for row in rows]
        self._makers = {
            row.change_id: (row.user_id, row.connection_id or row.agent_name) for row in rows
        }

    def settle(self) -> list[tuple[Entry, Entry]]:
        """Each entry that was taken back, with the entry that did it."""
        while True:
            self.stayed = list(self._set_aside.items())
            self._later = _Later(self._stored)
            try:
                with self._change.attempt():
                    done = [pair for target in self._targets if (pair := self._try(target))]
                    self._check(done)
                return done
            except _StartOver:
                continue

    def _try(self, target: Entry) -> tuple[Entry, Entry] | None:
        if target in self._set_aside:
            return None
        self._later.move_to(target)
        written = self._change.entries
        before = len(written)
        try:
            with self._change.attempt():
                self._revert(target)
        except Problem as problem:
            self.stayed.append((target, problem.message))
        if len(written) == before:
            return None
        new = written[-1]
        new.root, new.forward = target.origin, not target.forward
        new.private_to = new.private_to or target.private_to
        self._later.count(new)
        return target, new

    def _check(self, done: Sequence[tuple[Entry, Entry]]) -> None:
        failed = {}
        for target, new in done:
            if row := writing.current_row(self._actor.db, new.kind, new.row_id):
                try:
                    new.kind.check(self._actor, row, new.old or dict.fromkeys(row))
                except Problem as problem:
                    failed[target] = problem.message
        if failed:
            self._set_aside |= failed
            raise _StartOver

    def _revert(self, target: Entry) -> None:
        kind, row = target.kind, writing.current_row(self._actor.db, target.kind, target.row_id)
        if not target.undoable:
            raise Refused(f"A change to a {kind.noun} cannot be undone.")
        if target.new is None:
            if row is None:
                self._require(target, ["id"])
                writing.insert(kind, id=target.row_id, **target.values)
        elif target.old is None:
            if row is not None and not row.get("trashed_at"):
                self._take_away(target, row)
        elif row is None:
            raise Conflict(f"The {kind.noun} has been removed since.")
        else:
            self._put_back(target, target.old, row)

    def _take_away(self, target: Entry, row: Values) -> None:
        self._require(target, ["id"])
        self._refuse_if_in_use(target, row)
        if "trashed_at" in row:
            writing.update(target.kind, target.row_id, trashed_at=self._actor.now)
        else:
            writing.delete(target.kind, target.row_id)

    def _refuse_if_in_use(self, target: Entry, row: Values) -> None:
        kind, maker = target.kind, self._makers[target.change_id]
        if why := kind.in_use(self._actor, row):
            raise Conflict(f"The {kind.noun} stayed, because {why}.")
        if target.subject == PROJECT(target.row_id):
            return  # Its people and settings go to the trash with it, and come back with it.
        for column in (None, *(row.keys() - {"trashed_at"} - kind.incidental)):
            later = self._later.writes(target.row_id, column)
            if any(self._makers.get(entry.change_id, maker) != maker for entry in later):
                raise Conflict(f"The {kind.noun} stayed, because someone else has changed it.")

    def _put_back(self, target: Entry, old: Values, row: Values) -> None:
        kind = target.kind
        overwritten = {column for column in old if self._later.writes(target.row_id, column)}
        for group in kind.coupled:
            if group & overwritten:
                overwritten |= group
        free = {column: value for column, value in old.items() if column not in overwritten}
        self._require(target, free)
        if free.get("trashed_at"):
            self._refuse_if_in_use(target, row)
        writing.update(kind, target.row_id, **free)
        if len(free) < len(old):
            names = [f.label for name, f in kind.fields.items() if name in old.keys() - free.keys()]
            what = ", ".join(names) or f"The {kind.noun}"
            self.stayed.append((target, f"{what} stayed, because of a later change."))

    def _require(self, target: Entry, columns: Iterable[str]) -> None:
        """The undoer needs what it takes to make the same write by hand."""
        kind, names = target.kind, set(columns)
        kind.guard(self._actor, target)
        shown = [kind.fields[name] for name in names & kind.fields.keys()]
        needed = {f.permission or kind.permission for f in shown}
        project_id = self._change.locate(target.subject).project_id
        overrides: Overrides = self._actor.value(_OVERRIDES, id=project_id)
        for permission in needed or ({kind.permission} if names else set()):
            if permission is None:
                self._actor.require_admin(f"undo a change to a {kind.noun}")
            else:
                self._actor.require(permission, overrides)
