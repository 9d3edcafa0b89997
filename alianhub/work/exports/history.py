"""Tasks' history in the words that the exporter reads it in, each with what a reader must open.

Words cannot be filtered again, so each record lists the projects and lists of the things that it
names. One that names something outside the export stays the exporter's alone.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from itertools import chain, groupby

from sqlalchemy import or_, select

from alianhub.access.actor import Actor
from alianhub.access.fields import FIELD
from alianhub.access.permissions import Permission
from alianhub.access.things import LIST, PERSON, PROJECT, TASK, THINGS, WORKSPACE, Ref
from alianhub.access.visibility import VIEWER
from alianhub.journal import Entry, Values
from alianhub.journal.audit import CHANGES, entries_of
from alianhub.journal.describe import Item, Wording
from alianhub.journal.feed import SHOWN_LENGTH
from alianhub.storage.imports import imported_history
from alianhub.storage.journal import changes, entries
from alianhub.storage.query import Query, Row, one_of
from alianhub.work.history import may_read
from alianhub.work.imports.history import about, item_of, open_to
from alianhub.work.imports.stage import in_batches

_AT_ONCE = 200
_BLANK: Values = dict.fromkeys(("verb", "noun", "reason")) | {
    "is_subject": False,
    "compares": False,
    "lines": [],
}

_CHANGED = Query(
    select(entries.c.seq, entries.c.change_id)
    .where(one_of(entries.c.subject_id, "ids"))
    .distinct()
    .order_by(entries.c.seq)
)
_CHANGES = Query(CHANGES.where(one_of(changes.c.id, "ids")))
_ENTRIES = Query(
    select(entries)
    .where(
        one_of(entries.c.change_id, "change_ids"),
        # As a value, so that the search goes by the changes.
        one_of(entries.c.subject_id.concat(""), "ids"),
        or_(entries.c.private_to.is_(None), entries.c.private_to == VIEWER),
    )
    .order_by(entries.c.seq, entries.c.subject_id, entries.c.position)
)
_in_order = imported_history.c["task_id", "change", "id"]
_IMPORTED_IDS = Query(
    select(imported_history.c.id)
    .where(one_of(imported_history.c.task_id, "ids"))
    .order_by(*_in_order)
)
_IMPORTED = Query(
    select(imported_history).where(one_of(imported_history.c.id, "ids")).order_by(*_in_order)
)


@cache
def _places(kind: str) -> Query:
    thing = THINGS[kind]
    place = thing.container_id if thing is TASK else thing.project_id
    rows = select(thing.table.c.id, place.label("place")).select_from(thing.source)
    return Query(rows.where(one_of(thing.table.c.id, "ids")))


class Chronicle:
    def __init__(
        self,
        actor: Actor,
        fields: Mapping[str, list[str]],
        exported: Callable[[str, Iterable[str]], set[str]],
    ) -> None:
        """`fields` has the projects of each. `exported` picks among the ids of a part."""
        self._actor, self._fields, self._exported = actor, fields, exported

    def of(self, task_ids: Sequence[str]) -> Iterator[Values]:
        """What was imported comes first. Each task's changes are numbered afresh, from 1."""
        actor = self._actor
        if not actor.may(Permission.TASK_ACTIVITY):
            return
        numbers: dict[str, dict[object, int]] = defaultdict(dict)
        for batch in chain(self._imported(task_ids), self._journalled(task_ids)):
            for row in self._within_the_export(batch):
                own = numbers[row["task_id"]]
                yield row | {"change": own.setdefault(row["change"], len(own) + 1)}

    def _imported(self, task_ids: Sequence[str]) -> Iterator[list[Values]]:
        actor = self._actor
        for ids in in_batches((row.id for row in actor.all(_IMPORTED_IDS, ids=task_ids)), _AT_ONCE):
            batch = []
            for row in open_to(actor, actor.all(_IMPORTED, ids=ids)):
                kept = row._asdict() | {"about": about(row)}
                if not row.reason and may_read(actor, item := item_of(row), row.made_by):
                    batch.append(kept | self._worded(item))
                elif row.reason and not actor.connection:
                    batch.append(kept)
            yield batch

    def _journalled(self, task_ids: Sequence[str]) -> Iterator[list[Values]]:
        actor = self._actor
        changed = (row.change_id for row in actor.all(_CHANGED, ids=task_ids))
        for ids in in_batches(changed, _AT_ONCE):
            made = {row.id: row for row in actor.all(_CHANGES, ids=ids)}
            found = actor.all(_ENTRIES, change_ids=ids, ids=task_ids)
            written = [Entry.restore(row._asdict()) for row in found]
            # A reason may speak of any part of its change. No tool gives one.
            reasoned = defaultdict(list)
            if not actor.connection:
                for entry in entries_of(actor.db, [i for i in made if made[i].reason]):
                    reasoned[entry.change_id].append(entry)
            everything = [*written, *(e for own in reasoned.values() for e in own)]
            yield list(self._told(Wording(actor, everything), made, written, reasoned))

    def _told(
        self,
        wording: Wording,
        made: dict[str, Row],
        written: list[Entry],
        reasoned: dict[str, list[Entry]],
    ) -> Iterator[Values]:
        places = self._places_of(wording.names)

        def limits(named: Iterable[tuple[Entry, Ref]], own: list[Entry]) -> Values:
            guards = {self._guard(entry, ref, places) for entry, ref in named} - {None}
            return {"about": guards, "private_to": max(e.private_to or "" for e in own) or None}

        for (change_id, task), group in groupby(written, lambda e: (e.change_id, e.subject)):
            change, told = made[change_id], False
            line = _BLANK | _maker(change) | {"task_id": task.id, "change": change_id}
            for entry in group:
                for item in wording.describe([entry]).items:
                    if may_read(self._actor, item, change.user_id):
                        words, told = self._worded(item), True
                        bare = item.is_subject and not words["lines"]
                        named = set(entry.touched) if bare else wording.named_by(entry)
                        limited = limits(((entry, ref) for ref in named - {task}), [entry])
                        yield line | words | limited | {"id": f"{change_id}:{entry.position:06}"}
            if told and (whole := reasoned.get(change_id)) and all(map(wording.shows, whole)):
                refs = ((e, ref) for e in whole for ref in wording.named_by(e) - {task})
                reason = {"id": f"{change_id}:{task.id}", "reason": change.reason}
                yield line | reason | limits(refs, whole)

    def _worded(self, item: Item) -> Values:
        """No more of it than the task's page shows or, through a connection, task_history."""
        lines = item.lines
        if item.verb != "Changed" and (item.is_subject or item.compares):
            lines = []
        elif self._actor.connection or not (item.verb == "Changed" and item.is_subject):
            ends = (
                (each, 0 if each.long and item.compares else SHOWN_LENGTH + 1) for each in lines
            )
            lines = [replace(e, before=e.before[:end], after=e.after[:end]) for e, end in ends]
        said = {name: getattr(item, name) for name in ("verb", "noun", "is_subject", "compares")}
        return said | {"lines": list(map(asdict, lines))}

    def _places_of(self, refs: Iterable[Ref]) -> dict[Ref, str | None]:
        """The list of each task, and the project of anything else."""
        ids = defaultdict(list)
        for ref in refs:
            ids[ref.kind].append(ref.id)
        found = ((k, row) for k in ids for row in self._actor.all(_places(k), ids=ids[k]))
        return {Ref(kind, row.id): row.place for kind, row in found}

    def _guard(self, entry: Entry, ref: Ref, places: dict[Ref, str | None]) -> Ref | None:
        """What must be opened to read the name of `ref`. None: any member may."""
        place = places[ref]
        if ref.kind in (PERSON.kind, WORKSPACE.kind) or (ref.kind == FIELD.kind and not place):
            return None
        if ref.kind == FIELD.kind and entry.project_id in self._fields.get(ref.id, ()):
            return PROJECT(entry.project_id or "")
        if ref.kind == TASK.kind:
            return LIST(place or "")
        # A doc or a channel has readers of its own, so it stands for itself, as a list does.
        return PROJECT(place) if place and ref.kind in ("status", "tag", "folder", "field") else ref

    def _within_the_export(self, rows: list[Values]) -> Iterator[Values]:
        wanted = {ref for row in rows for ref in row["about"]}
        taken = {
            thing(each)
            for thing in (PROJECT, LIST)
            for each in self._exported(thing.kind, (r.id for r in wanted if r.kind == thing.kind))
        }
        for row in rows:
            for kind in (PROJECT.kind, LIST.kind):
                inside = (ref.id for ref in row["about"] & taken if ref.kind == kind)
                row[f"about_{kind}_ids"] = sorted(inside)
            yield row if row["about"] <= taken else row | {"private_to": self._actor.user_id}


def _maker(change: Row) -> Values:
    return {
        "at": change.at,
        "made_by": change.user_id,
        "person": change.person,
        "agent_name": change.agent_name,
        "automated": bool(change.agent_name and not change.connection_id),
    }
