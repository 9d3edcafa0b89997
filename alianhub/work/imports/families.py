"""Which items are new, whose subtask each is, and the order in which to write them."""

import hashlib
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import and_, bindparam, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.storage.imports import imported_tasks, imports
from alianhub.storage.lookups import with_id
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import tasks
from alianhub.work.imports.inputs import Warnings
from alianhub.work.imports.reading.columns import SPREADSHEET
from alianhub.work.imports.reading.items import Item, plain
from alianhub.work.imports.spool import Spool

MAX_DEPTH = 3

_EARLIER = Query(
    select(*imported_tasks.c["task_id", "identity", "old_key"])
    .join(imports, imports.c.id == imported_tasks.c.import_id)
    .where(imports.c.project_id == bindparam("project_id"), imports.c.trashed_at.is_(None))
)
_parent = tasks.alias("parent")
_PARENTS = Query(
    select(
        *tasks.c["id", "list_id", "parent_id", "title"],
        _parent.c.parent_id.label("grandparent_id"),
    )
    .select_from(sql.TASKS.outerjoin(_parent, _parent.c.id == tasks.c.parent_id))
    .where(
        with_id(tasks.c.id, "ids"),
        sql.checked(and_(sql.TASK_VISIBLE, tasks.c.project_id == bindparam("project_id"))),
        tasks.c.archived_at.is_(None),
    )
)


@dataclass(slots=True)
class Member:
    """One new item's place in its family."""

    position: int
    identity: str
    depth: int = 1
    parent: "Member | None" = None
    # A parent that is in the project already.
    adopted_by: Row | None = None
    # Whose subtask it was, if it cannot be here.
    was_under: str = ""
    # Set as it is written.
    task_id: str = ""
    list_id: str = ""
    archived: bool = False
    worked_out_early: bool = False


class Families:
    def __init__(self, items: Spool[Item], source: str, warnings: Warnings) -> None:
        self._items, self._warnings = items, warnings
        self._identities: list[str] = []
        self._wanted: dict[int, str] = {}
        self._named: dict[tuple[str, str], list[int]] = defaultdict(list)
        times: Counter[str] = Counter()
        for position, item in enumerate(items):
            times[identity := _identity(item, source)] += 1
            self._identities.append(f"{identity}{times[identity]}")
            if item.parent:
                self._wanted[position] = plain(item.parent)
        wanted = set(self._wanted.values())
        for position, item in enumerate(items if wanted else ()):
            for name in (("id", item.key), ("id", item.source_id), ("title", item.title)):
                if plain(name[1]) in wanted:
                    self._named[name[0], plain(name[1])].append(position)

    def new_in(self, actor: Actor, project_id: str | None) -> list[list[Member]]:
        """Each family that has no task there yet, with parents before their subtasks."""
        earlier = actor.all(_EARLIER, project_id=project_id)
        present = {row.identity: row.task_id for row in earlier}
        keyed = {row.old_key: row.task_id for row in earlier}
        self._new = {p: Member(p, i) for p, i in enumerate(self._identities) if i not in present}
        self._above: dict[int, int] = {}
        outside: dict[int, str | None] = {}
        for position in sorted(self._wanted.keys() & self._new.keys()):
            above = self._find(position)
            if above is None:
                outside[position] = keyed.get(self._wanted[position].upper())
            elif above in self._new:
                self._above[position] = above
            else:
                outside[position] = present[self._identities[above]]
        ids = set(filter(None, outside.values()))
        there = {row.id: row for row in actor.all(_PARENTS, ids=ids, project_id=project_id)}
        for position, task_id in outside.items():
            self._adopt(self._new[position], there.get(task_id))
        return list(self._families())

    def _find(self, position: int) -> int | None:
        wanted = self._wanted[position]
        found = self._named.get(("id", wanted)) or self._named.get(("title", wanted), [])
        if len(set(found[:3]) - {position}) > 1:
            text = "Several rows have the name of a parent, so the nearest one above was taken"
            self._warnings.add(text, self._items[position].place)
        at = bisect_left(found, position)
        return found[at - 1] if at else next((p for p in found[:3] if p != position), None)

    def _adopt(self, member: Member, parent: Row | None) -> None:
        if parent is None:
            self._detach(member, "Tasks whose parent is missing are at the top level")
        elif parent.grandparent_id:
            self._detach(member, "Tasks whose parent is three levels deep are at the top level")
        else:
            member.adopted_by, member.depth = parent, 3 if parent.parent_id else 2

    def _detach(self, member: Member, why: str) -> None:
        item = self._items[member.position]
        member.was_under = item.parent
        self._warnings.add(f"{why}, and name it", f"{item.place}, {item.title}")

    def _families(self) -> Iterator[list[Member]]:
        self._break_circles()
        below = defaultdict(list)
        for position, above in self._above.items():
            below[above].append(position)
        for position, top in self._new.items():
            if position not in self._above:
                family = [top]
                for parent in family:
                    family += (self._under(parent, self._new[p]) for p in below[parent.position])
                yield family

    def _under(self, parent: Member, member: Member) -> Member:
        if parent.depth < MAX_DEPTH:
            member.parent, member.depth = parent, parent.depth + 1
            return member
        member.parent, member.adopted_by, member.depth = parent.parent, parent.adopted_by, MAX_DEPTH
        item, above = self._items[member.position], self._items[parent.position]
        member.was_under = f"{above.key} {above.title}".strip()
        text = "Tasks nested deeper than three levels are at the third, and name their parent"
        self._warnings.add(text, f"{item.place}, {item.title}")
        return member

    def _break_circles(self) -> None:
        reached_from: dict[int, int] = {}
        for start in list(self._above):
            at = start
            while at in self._above and at not in reached_from:
                reached_from[at], at = start, self._above[at]
            if at in self._above and reached_from[at] == start:
                del self._above[at]
                self._detach(self._new[at], "Tasks whose parents go in a circle are at the top")


def _identity(item: Item, source: str) -> str:
    """An id where a program gave one. In a spreadsheet, row 1 of another file is another task."""
    parts: Sequence[object] = (source, item.source_id or item.key)
    if source == SPREADSHEET and item.key:
        parts = (item.key, item.title)
    elif source == SPREADSHEET or not parts[1]:
        parts = (item.title, item.parent, item.due_date, item.description, item.list_name)
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()[:24]
