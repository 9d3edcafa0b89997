"""One row written by one change."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from alianhub.access.things import Ref
from alianhub.journal.kinds import KINDS, Kind, Values


@dataclass(slots=True, eq=False)
class Entry:
    """An insert has no `old`, a delete no `new`; an update holds only what differs."""

    kind: Kind
    row_id: str
    old: Values | None
    new: Values | None
    subject: Ref
    # The subject or, while that exists only in an open change, what it is being made in.
    anchor: Ref
    project_id: str | None
    private_to: str | None
    change_id: str
    position: int
    root: str | None = None
    forward: bool = True
    seq: int = 0
    # Where its text was copied from. Until it is approved, only that thing's readers see it.
    copied_from: Ref | None = None

    @property
    def touched(self) -> tuple[Ref, ...]:
        """Everything that someone must be able to open in order to see it."""
        source = (self.copied_from,) if self.copied_from else ()
        return (self.anchor, *self.kind.also_touches(self.values), *source)

    @property
    def values(self) -> Values:
        return self.new if self.new is not None else self.old or {}

    @property
    def is_update(self) -> bool:
        return self.old is not None and self.new is not None

    @property
    def undoable(self) -> bool:
        return self.kind.undoable or bool(self.values.get(self.kind.undoable_if))

    @property
    def origin(self) -> str:
        """The same for an entry, its undo, the undo of that, and so on."""
        return self.root or f"{self.change_id}:{self.position}"

    def stored(self) -> dict[str, Any]:
        return {
            "change_id": self.change_id,
            "position": self.position,
            "seq": self.seq,
            "kind": self.kind.name,
            "row_id": self.row_id,
            "subject_kind": self.subject.kind,
            "subject_id": self.subject.id,
            "project_id": self.project_id,
            "private_to": self.private_to,
            "root": self.root,
            "forward": self.forward,
            "old": self.old,
            "new": self.new,
        }

    def previewed(self) -> dict[str, Any]:
        return {
            **self.stored(),
            "anchor": [*self.anchor],
            "copied_from": [*(self.copied_from or ())],
        }

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> "Entry":
        """The reverse of `stored` and of `previewed`."""
        kind = KINDS[stored["kind"]]
        subject = Ref(stored["subject_kind"], stored["subject_id"])
        return cls(
            kind=kind,
            row_id=stored["row_id"],
            old=kind.decode(stored["old"]),
            new=kind.decode(stored["new"]),
            subject=subject,
            anchor=Ref(*stored.get("anchor", subject)),
            project_id=stored["project_id"],
            private_to=stored["private_to"],
            change_id=stored["change_id"],
            position=stored["position"],
            root=stored["root"],
            forward=stored["forward"],
            seq=stored["seq"],
            copied_from=Ref(*source) if (source := stored.get("copied_from")) else None,
        )


def anchors_of(entries: Sequence[Entry]) -> list[Ref]:
    """The existing things that the entries touch, in order."""
    made = {entry.row_id for entry in entries if entry.old is None}
    refs = (ref for e in entries for ref in e.touched)
    anchors = {entry.anchor for entry in entries}
    return list(dict.fromkeys(ref for ref in refs if ref in anchors or ref.id not in made))


def digest_of(entries: Sequence[Entry]) -> str:
    """Equal for two runs that do the same, though their new ids, keys and times differ."""
    made = {entry.row_id: f"new {n}" for n, entry in enumerate(entries) if entry.old is None}

    def steady(value: Any) -> Any:
        if isinstance(value, list):
            return [steady(item) for item in value]
        if isinstance(value, dict):
            return {name: steady(item) for name, item in value.items()}
        return made.get(value, value) if isinstance(value, str) else value

    def side(kind: Kind, values: Values | None) -> Values | None:
        if values is None:
            return None
        return {
            name: value is not None if name in kind.moments else steady(value)
            for name, value in values.items()
            if name not in kind.generated
        }

    shape = [
        (e.kind.name, steady(e.row_id), side(e.kind, e.old), side(e.kind, e.new)) for e in entries
    ]
    return hashlib.sha256(orjson.dumps(shape, option=orjson.OPT_SORT_KEYS)).hexdigest()
