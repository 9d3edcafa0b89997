"""All the records of a project or a workspace that the actor can open, a few rows at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from alianhub.access.actor import Actor
from alianhub.access.calendar import has_calendar
from alianhub.access.permissions import Scope
from alianhub.journal import Values
from alianhub.storage.query import Query, Row
from alianhub.work.calendar.preferences import own_hours
from alianhub.work.exports.history import Chronicle
from alianhub.work.exports.part import IDS_AT_ONCE, Part
from alianhub.work.exports.parts import PARTS
from alianhub.work.exports.records.projects import POLICY
from alianhub.work.fields.finding import fields_of
from alianhub.work.imports.stage import in_batches
from alianhub.work.people import list_people, names_of

# A record, and the row that it was made from.
Found = Iterator[tuple[Values, Values]]

_BELOW = {
    name: [part for part in PARTS.values() if part.under and part.names[part.under] == name]
    for name in PARTS
}
_SETTINGS = ("workspace", "starting_status", "spare_status")
# Each is in a project or, in the export of a workspace, in none.
_LOOSE = ("doc", "space", "channel", "dashboard", "goal", "event", "timesheet")


class Walk:
    def __init__(self, actor: Actor, project: Row | None) -> None:
        self._actor, self._whole = actor, project is None
        self._unlimited = not (actor.connection and actor.connection.limited)
        # Others see only names there. An admin could restore any of it, and then read it.
        self._with_trash = actor.is_admin and not actor.connection
        self._projects = {project.id} if project else set(self._ids(PARTS["project"]))
        self._people: set[str] = set()
        self._roles: set[str] = set()
        self._fields: dict[str, list[str]] = defaultdict(list)
        for project_id in sorted(self._projects):
            for field in fields_of(actor, project_id, with_off=self._with_trash):
                self._fields[field.id].append(project_id)
        self._chronicle = Chronicle(actor, self._fields, lambda n, ids: self._taken(PARTS[n], ids))

    def records(self) -> Found:
        actor, with_settings = self._actor, self._whole and self._unlimited
        yield from self._of(PARTS["project"], sorted(self._projects))
        yield from self._of(PARTS["field"], sorted(self._fields))
        for part in map(PARTS.__getitem__, _LOOSE):
            for ids in in_batches(self._ids(part)):
                yield from self._of(part, sorted(self._taken(part, ids)))
        for part in map(PARTS.__getitem__, _SETTINGS if with_settings else ()):
            yield from self._of(part, self._ids(part))
        roles = PARTS["role"]
        yield from self._of(roles, self._ids(roles) if with_settings else sorted(self._roles))
        plans = self._whole and has_calendar(actor) and actor.holds(Scope.EVENTS_READ)
        if plans and (hours := own_hours(actor)):
            self._people.add(actor.user_id)
            yield {"record": "hours", "id": actor.user_id, **hours}, {}
        # An address only for those whose address the actor is shown anyway.
        addresses = {person.id: person.email for person in list_people(actor)}
        for user_id, name in sorted(names_of(actor, self._people).items()):
            person = {"id": user_id, "name": name, "email": addresses.get(user_id, "")}
            yield {"record": "person", **person}, {}

    def _all(self, query: Query, **params: Any) -> list[Row]:
        return self._actor.all(query, with_trash=int(self._with_trash), **params)

    def _ids(self, part: Part, under: Sequence[str] = ()) -> Iterator[str]:
        after = ""
        while self._actor.holds(part.scope):
            ids = [row.id for row in self._all(part.ids_under, ids=under, after=after)]
            yield from ids
            if len(ids) < IDS_AT_ONCE:
                return
            after = ids[-1]

    def _of(self, part: Part, ids: Iterable[str]) -> Found:
        for batch in in_batches(ids, part.at_once):
            rows = [
                self._completed(part, row._asdict()) for row in self._all(part.by_ids, ids=batch)
            ]
            yield from self._records(part, self._without_the_unexported(part, rows))
            for below in _BELOW[part.name]:
                if below.name == "history":
                    yield from self._records(below, self._chronicle.of(batch))
                else:
                    yield from self._of(below, self._ids(below, batch))

    def _completed(self, part: Part, row: Values) -> Values:
        if part.name == "field":
            row |= {"project_ids": self._fields[row["id"]], "company_wide": not row["project_id"]}
        elif part.name == "project":
            row |= {} if self._actor.is_admin else dict.fromkeys(POLICY)
            self._roles.update(row["overrides"] or ())
        return row

    def _records(self, part: Part, rows: Iterable[Values]) -> Found:
        for row in rows:
            for column in part.people:
                self._people.update(_listed(row[column]))
            if part.name == "value" and isinstance(row["value"], list):
                self._people.update(row["value"])
            given = {n: row[n] for n in part.record.model_fields if row[n] is not None}
            yield {"record": part.name, **given}, row

    def _without_the_unexported(self, part: Part, rows: list[Values]) -> list[Values]:
        """No record names a thing that is hidden, or outside the export."""
        for column, other in part.names.items():
            if column == part.under:
                continue
            taken = self._taken(PARTS[other], [i for row in rows for i in _listed(row[column])])
            # A card or a source that lost what it is about would come to mean something else.
            essential = part.needs(column) or part.name in ("card", "source")
            for row in list(rows):
                if isinstance(row[column], list):
                    row[column] = [each for each in row[column] if each in taken]
                elif row[column] and row[column] not in taken:
                    row[column] = None
                    if essential:
                        rows.remove(row)
        return rows

    def _taken(self, part: Part, ids: Iterable[str]) -> set[str]:
        wanted = set(ids)
        if part.name == "field":
            return self._fields.keys() & wanted
        if not (wanted and self._actor.holds(part.scope)):
            return set()
        rows = self._all(part.homes, ids=wanted)
        if part.under and "project_id" not in part.names:
            return {row.id for row in rows}
        return {i for i, home in rows if home in self._projects or (self._whole and not home)}


def _listed(value: str | list[str] | None) -> list[str]:
    return value if isinstance(value, list) else [value] if value else []
