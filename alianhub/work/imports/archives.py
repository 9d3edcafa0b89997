"""One of our own exports, read and checked, with new ids in place of the old."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from alianhub.errors import Invalid
from alianhub.journal import Values
from alianhub.storage.types import new_id
from alianhub.work.exports.part import Part
from alianhub.work.exports.parts import PARTS, VERSION
from alianhub.work.exports.records.base import Person
from alianhub.work.exports.records.own import Hours
from alianhub.work.exports.records.tasks import Piece
from alianhub.work.imports.files import Files
from alianhub.work.imports.reading.documents import Document, checked
from alianhub.work.imports.spool import Spool

# These may name a thing of another project. Everything else stays within its own.
_ACROSS = {
    ("relation", "other_id"),
    ("added_list", "list_id"),
    ("doc", "task_id"),
    ("event", "task_id"),
    ("history", "about_project_ids"),
    ("history", "about_list_ids"),
}
_NAMED = {other for part in PARTS.values() for other in part.names.values()}
_MAX_DEPTH = {"task": 3, "folder": 2, "comment": 2, "doc_comment": 2, "message": 2}
_SIGN_OF_LIFE_EVERY = 2000
# No person has this id, so what is theirs goes to the importer.
_NOBODY = " "


class Known(NamedTuple):
    id: str
    project_id: str | None
    depth: int


class Archive(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._spools = {name: self.enter_context(Spool[Values]()) for name in PARTS}
        self.people: dict[str, Person] = {}
        self.hours: Hours | None = None
        self.files = self.enter_context(closing(Files()))
        # By part and old id. None for what is left out, and so is all that belongs to it.
        self.known: dict[str, dict[str, Known | None]] = {name: {} for name in _NAMED}

    def read(self, document: Document, alive: Callable[[], None]) -> None:
        """`alive` is called now and then, since a large export takes long to read."""
        if not isinstance(version := document.first("version"), int | float):
            raise Invalid("The export does not say its version.", "Export it again.")
        if version not in range(1, VERSION + 1):
            advice = "Upgrade this server first."
            raise Invalid(f"This export is of version {version!s:.20}, not {VERSION}.", advice)
        self.version = version
        for number, raw in enumerate(document.each("records.item"), 1):
            name, what = str(raw.get("record")) if isinstance(raw, dict) else "", f"Record {number}"
            if name == "person":
                person = checked(Person, raw, what)
                self.people[person.id] = person
            elif name == "hours":
                self.hours = checked(Hours, raw, what)
            elif name == "piece":
                self.files.add(checked(Piece, raw, what), what)
            elif name in PARTS:
                self._spools[name].append(checked(PARTS[name].record, raw, what).model_dump())
            else:
                raise Invalid(f"{what} is of no known kind.")
            if not number % _SIGN_OF_LIFE_EVERY:
                alive()
        if not any(self._spools.values()):
            raise Invalid("The export holds nothing.")

    def stored(self, name: str) -> Spool[Values]:
        return self._spools[name]

    def rows(self, part: Part) -> Iterator[Values]:
        """Each after those of its own part that it names. `old_id` is what the file called it."""
        spool, own = self._spools[part.name], [c for c, n in part.names.items() if n == part.name]
        listed = sorted((row["id"], at, _named(row, own)) for at, row in enumerate(spool))
        # In the order of the old ids, which is the order in which things are shown.
        places = {old: (at, new_id()) for old, at, _ in listed}
        if len(places) < len(listed):
            raise damaged(part, "Two have the same id")
        order = list(places)
        if own:
            try:
                order = list(
                    TopologicalSorter({old: named for old, _, named in listed}).static_order()
                )
            except CycleError:
                raise damaged(part, "Some go round in a circle") from None
        for old in (old for old in order if old in places):
            at, row_id = places[old]
            if row := self._renamed(part, spool[at] | {"id": row_id, "old_id": old}):
                yield row

    def _renamed(self, part: Part, row: Values) -> Values | None:
        known, depth = self.known.get(part.name, {}), 1
        homes: set[str | None] = set()
        if row["old_id"] in known:
            return None
        for column, other in part.names.items():
            if not (named := _named(row, [column])):
                continue
            if missing := [old for old in named if old not in self.known[other]]:
                raise damaged(part, f"One names the {other} {missing[0]}, which is not in the file")
            found = list(filter(None, (self.known[other][old] for old in named)))
            if not found and (column == "project_ids" or not isinstance(row[column], list)):
                known[row["old_id"]] = None
                return None
            if part.name == "history" and len(found) < len(named):
                row["private_to"] = row["private_to"] or _NOBODY
            row[column] = [k.id for k in found] if isinstance(row[column], list) else found[0].id
            if (part.name, column) not in _ACROSS and "field" not in (part.name, other):
                homes.update(each.project_id for each in found)
            if other == part.name:
                depth = max(each.depth for each in found) + 1
        if len(homes - {None}) > 1 and part.name != "card":
            raise damaged(part, f"{row['old_id']} mixes the things of two projects")
        if depth > _MAX_DEPTH.get(part.name, depth):
            raise damaged(part, f"{row['old_id']} is nested too deeply")
        home = row["id"] if part.name == "project" else next(iter(homes - {None}), None)
        known[row["old_id"]] = Known(row["id"], home, depth)
        return row | {"home": home}


def damaged(part: Part, how: str) -> Invalid:
    return Invalid(f"The export's {part.name} records are damaged. {how}.", "Export it again.")


def _named(row: Values, columns: list[str]) -> list[str]:
    values = (row[column] for column in columns if row[column])
    return [each for value in values for each in (value if isinstance(value, list) else [value])]
