"""Entries in words, for one viewer: what they cannot open is counted, never named."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property, partial
from typing import Any

from alianhub.access.actor import Actor
from alianhub.access.things import Ref, labels, path_of
from alianhub.journal.entry import Entry
from alianhub.journal.kinds import Field, Kind, Values
from alianhub.journal.writing import current_rows

UNNAMED = "something you cannot open"


@dataclass(frozen=True)
class Line:
    label: str
    before: str
    after: str
    long: bool


@dataclass
class Item:
    """One entry: "Changed" "task" "AP-12 Ship it", then a line for each field."""

    verb: str
    noun: str
    subject: Ref
    subject_name: str
    path: str | None
    # The row is the subject itself, not something attached to it.
    is_subject: bool
    # The lines have a before as well as an after.
    compares: bool
    # Most readers want few of them, and a change can have thousands.
    make_lines: Callable[[], list[Line]]

    @cached_property
    def lines(self) -> list[Line]:
        return self.make_lines()


@dataclass
class Description:
    items: list[Item] = field(default_factory=list)
    hidden: int = 0

    @property
    def by_subject(self) -> list[list[Item]]:
        groups: dict[Ref, list[Item]] = {}
        for item in self.items:
            groups.setdefault(item.subject, []).append(item)
        return list(groups.values())


class Wording:
    """Words for a set of entries, from one look-up for each kind of thing that they name."""

    def __init__(
        self,
        viewer: Actor,
        entries: Sequence[Entry],
        also: Iterable[Ref] = (),
        names: Mapping[Ref, str] | None = None,
    ) -> None:
        """Several that are made together can share `names`, from `names_in`."""
        self._viewer = viewer
        self.names = names_in(viewer, entries, also) if names is None else dict(names)
        # A preview's new things are gone again, so their names come from the entries.
        self._drafts = {
            entry.row_id: entry.values.get("title") or entry.values.get("name") or "(new)"
            for entry in entries
            if entry.old is None and self._opens(entry)
        }

        # What went to the trash or came back says nothing of itself in its entry.
        self._trashed = current_rows(
            viewer.db,
            (e for e in entries if _is_trashing(e) and not e.kind.is_subject and self.shows(e)),
        )
        rows = ((e.kind, self._trashed[e.row_id]) for e in entries if e.row_id in self._trashed)
        self.names |= labels(viewer, (ref for kind, row in rows for ref in _named_in(kind, row)))

    def shows(self, entry: Entry) -> bool:
        """A value is as hidden as its field, which a task can leave behind in a private project."""
        ref = _labelling(entry)
        return (not ref or ref in self.names or ref.id in self._drafts) and self._opens(entry)

    def named_by(self, entry: Entry) -> set[Ref]:
        """The things whose names its words may hold."""
        trashed = _named_in(entry.kind, self._trashed.get(entry.row_id))
        return {ref for ref in (*_mentions(entry), *trashed) if ref in self.names}

    def _opens(self, entry: Entry) -> bool:
        if entry.kind.admins_only and not self._viewer.is_admin:
            return False
        return entry.private_to in (None, self._viewer.user_id) and all(
            map(self.names.__contains__, entry.touched)
        )

    def describe(self, entries: Iterable[Entry]) -> Description:
        description = Description()
        for entry in entries:
            if self.shows(entry):
                description.items.append(self._item(entry))
            else:
                description.hidden += 1
        return description

    def _item(self, entry: Entry) -> Item:
        kind, old, new, compares = entry.kind, entry.old or {}, entry.new or {}, entry.is_update
        if entry.row_id in self._trashed and _is_trashing(entry):
            old, new, compares = {}, self._trashed[entry.row_id], False
        return Item(
            verb=kind.verbs.get(verb := _verb(entry), verb),
            noun=self._noun(entry),
            subject=entry.subject,
            subject_name=self._name(entry.subject),
            path=path_of(entry.subject) if entry.subject in self.names else None,
            is_subject=kind.is_subject,
            compares=compares,
            make_lines=partial(self._lines, entry, old, new, compares),
        )

    def _lines(self, entry: Entry, old: Values, new: Values, compares: bool) -> list[Line]:
        label = self._name(ref) if (ref := _labelling(entry)) else None
        lines = (
            Line(
                label or f.label, self._text(f, old.get(name)), self._text(f, new.get(name)), f.long
            )
            for name, f in entry.kind.fields.items()
            if name in old or name in new
        )
        return [line for line in lines if compares or line.before or line.after]

    def _noun(self, entry: Entry) -> str:
        kind = entry.kind
        return (
            f"{kind.noun} {self._name(kind.named_as(entry.row_id))}" if kind.named_as else kind.noun
        )

    def _name(self, ref: Ref) -> str:
        return self.names.get(ref) or self._drafts.get(ref.id) or UNNAMED

    def _text(self, shown: Field, value: Any) -> str:
        if value is None:
            return ""
        if shown.show:
            return shown.show(value)
        if shown.names:
            return ", ".join(self._name(shown.names(each)) for each in _as_list(value))
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if isinstance(value, datetime):
            return spell_moment(value.astimezone(self._viewer.zone))
        if isinstance(value, date):
            return spell_day(value)
        return ", ".join(map(str, _as_list(value)))


def describe(viewer: Actor, entries: Sequence[Entry]) -> Description:
    return Wording(viewer, entries).describe(entries)


def names_in(viewer: Actor, entries: Iterable[Entry], also: Iterable[Ref] = ()) -> dict[Ref, str]:
    return labels(viewer, set(also).union(*map(_mentions, entries)))


def spell_day(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b %Y}"


def spell_moment(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M}"


def spell_minutes(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    return f"{hours} h {rest} min" if hours and rest else f"{hours} h" if hours else f"{rest} min"


def _is_trashing(entry: Entry) -> bool:
    return entry.is_update and entry.values.keys() == {"trashed_at"}


def _verb(entry: Entry) -> str:
    if entry.old is None:
        return "Created" if entry.kind.is_subject else "Added"
    if entry.new is None:
        return "Removed"
    if "trashed_at" in entry.new:
        return "Trashed" if entry.new["trashed_at"] else "Restored"
    if "archived_at" in entry.new:
        return "Archived" if entry.new["archived_at"] else "Restored"
    return "Changed"


def _labelling(entry: Entry) -> Ref | None:
    if not entry.kind.labelled_by:
        return None
    column, thing = entry.kind.labelled_by
    return thing(entry.values[column])


def _mentions(entry: Entry) -> list[Ref]:
    kind = entry.kind
    refs = [entry.subject, *entry.touched, *_named_in(kind, entry.old), *_named_in(kind, entry.new)]
    if label := _labelling(entry):
        refs.append(label)
    if kind.named_as:
        refs.append(kind.named_as(entry.row_id))
    return refs


def _named_in(kind: Kind, values: Values | None) -> list[Ref]:
    if not (values and kind.naming):
        return []
    return [
        thing(each)
        for name, thing in kind.naming
        if (value := values.get(name)) is not None
        for each in _as_list(value)
    ]


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
