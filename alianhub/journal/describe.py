"""Entries in words, for one viewer: what they cannot open is counted, never named."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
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


@dataclass(frozen=True)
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
    lines: list[Line]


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

    def __init__(self, viewer: Actor, entries: Sequence[Entry], also: Iterable[Ref] = ()) -> None:
        self._viewer = viewer
        self.names = labels(viewer, [*also, *(ref for e in entries for ref in _mentions(e))])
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
        rows = ((e.kind, self._trashed.get(e.row_id)) for e in entries)
        self.names |= labels(viewer, (ref for kind, row in rows for ref in _named_in(kind, row)))

    def shows(self, entry: Entry) -> bool:
        """A value is as hidden as its field, which a task can leave behind in a private project."""
        labelled = all(ref in self.names or ref.id in self._drafts for ref in _labelling(entry))
        return labelled and self._opens(entry)

    def named_by(self, entry: Entry) -> set[Ref]:
        """The things whose names its words may hold."""
        trashed = _named_in(entry.kind, self._trashed.get(entry.row_id))
        return {ref for ref in (*_mentions(entry), *trashed) if ref in self.names}

    def _opens(self, entry: Entry) -> bool:
        if entry.kind.admins_only and not self._viewer.is_admin:
            return False
        return entry.private_to in (None, self._viewer.user_id) and all(
            ref in self.names for ref in entry.touched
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
        old, new, compares = entry.old or {}, entry.new or {}, entry.is_update
        if _is_trashing(entry) and entry.row_id in self._trashed:
            old, new, compares = {}, self._trashed[entry.row_id], False
        label = next(map(self._name, _labelling(entry)), None)
        lines = [
            Line(
                label or f.label, self._text(f, old.get(name)), self._text(f, new.get(name)), f.long
            )
            for name, f in entry.kind.fields.items()
            if name in old or name in new
        ]
        return Item(
            verb=entry.kind.verbs.get(verb := _verb(entry), verb),
            noun=self._noun(entry),
            subject=entry.subject,
            subject_name=self._name(entry.subject),
            path=path_of(entry.subject) if entry.subject in self.names else None,
            is_subject=entry.kind.is_subject,
            compares=compares,
            lines=[line for line in lines if compares or line.before or line.after],
        )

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


def _labelling(entry: Entry) -> Iterator[Ref]:
    if entry.kind.labelled_by:
        column, thing = entry.kind.labelled_by
        yield thing(entry.values[column])


def _mentions(entry: Entry) -> Iterator[Ref]:
    yield from (entry.subject, *entry.touched, *_labelling(entry))
    if entry.kind.named_as:
        yield entry.kind.named_as(entry.row_id)
    for values in (entry.old, entry.new):
        yield from _named_in(entry.kind, values)


def _named_in(kind: Kind, values: Values | None) -> Iterator[Ref]:
    for name, value in (values or {}).items():
        shown = kind.fields.get(name)
        if shown and shown.names and value is not None:
            yield from map(shown.names, _as_list(value))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
