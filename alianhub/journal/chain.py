"""Appending to the audit log so that a later edit or removal shows, and checking that none has.

Each change's link is an HMAC of the change, its entries and the head's signature before it. The
head signs the newest link. Without the key, no row can be altered, dropped or added unnoticed.
"""

import hmac
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import orjson
from sqlalchemy import Dialect, bindparam, select

from alianhub.access.actor import Actor
from alianhub.journal.entry import Entry
from alianhub.storage.database import Transaction
from alianhub.storage.journal import audit_heads, changes, entries
from alianhub.storage.query import Query, Row, insert_into, one_of, parameters, upsert
from alianhub.storage.workspaces import workspaces

_BATCH = 1000
# `undone_by` is only a note of what later entries already say.
_UNSIGNED = frozenset({"link", "undone_by"})

_HEAD = Query(select(audit_heads).where(audit_heads.c.workspace_id == bindparam("workspace_id")))
_WORKSPACES = Query(select(workspaces.c.id, workspaces.c.name).order_by(workspaces.c.id))
_CHANGES = Query(
    select(changes)
    .where(changes.c.workspace_id == bindparam("workspace_id"), changes.c.seq > bindparam("after"))
    .order_by(changes.c.seq)
    .limit(_BATCH)
)
_ENTRIES = Query(
    select(entries).where(one_of(entries.c.change_id, "ids")).order_by(entries.c.position)
)


@dataclass(frozen=True)
class Key:
    """Derived from a SECRET_KEY. Its version says which, and gives nothing of it away."""

    version: str
    # Keyed and never used itself: copying it costs far less than keying another.
    blank: hmac.HMAC

    def link(self, previous: str, line: Mapping[str, Any], written: Iterable[Any]) -> str:
        # Nulls are left out, so that a column added later leaves old links valid.
        signed = {k: v for k, v in line.items() if v is not None and k not in _UNSIGNED}
        rows = [{k: v for k, v in entry.items() if v is not None} for entry in written]
        return self._sign([previous, signed, rows])

    def head(self, workspace_id: str, seq: int, link: str) -> str:
        return self._sign(["head", workspace_id, seq, link])

    def _sign(self, content: Any) -> str:
        signature = self.blank.copy()
        signature.update(orjson.dumps(content, option=orjson.OPT_SORT_KEYS))
        return signature.hexdigest()[:40]


@cache
def key_from(secret: str) -> Key:
    material = hmac.digest(secret.encode(), b"audit chain 1", "sha256")
    version = "1-" + hmac.digest(material, b"version", "sha256").hex()[:8]
    return Key(version, hmac.new(material, digestmod="sha256"))


def append(actor: Actor, line: dict[str, Any], written: Sequence[Entry]) -> int:
    """Store a change and its entries under the workspace's next number, and return that."""
    db, key = actor.db, key_from(actor.settings.secret_key)
    head = db.one(_HEAD, line)
    seq, previous = (head.seq + 1, head.signature) if head else (1, "")
    for entry in written:
        entry.seq = seq
    rows = [entry.stored() for entry in written]
    line.update(seq=seq, key_version=key.version, undone_by=None)
    line["link"] = key.link(previous, line, rows)
    db.run(insert_into(changes), line)
    db.run_many(insert_into(entries), rows)
    signature = key.head(actor.workspace_id, seq, line["link"])
    db.run(_move_head(db.dialect), {**line, "signature": signature})
    return seq


@cache
def _move_head(dialect: Dialect) -> Query:
    new = upsert(dialect, audit_heads).values(parameters(audit_heads))
    moved = {"seq": new.excluded.seq, "signature": new.excluded.signature}
    return Query(new.on_conflict_do_update(index_elements=["workspace_id"], set_=moved))


@dataclass
class Finding:
    checked: int
    head: str
    faults: list[str]


def verify(db: Transaction, secrets: Sequence[str]) -> Iterator[tuple[str, Finding]]:
    """Each workspace's name, and what was found in its log."""
    for workspace in db.all(_WORKSPACES):
        yield workspace.name, verify_workspace(db, workspace.id, secrets)


def verify_workspace(db: Transaction, workspace_id: str, secrets: Sequence[str]) -> Finding:
    keys = {key.version: key for key in map(key_from, secrets)}
    finding, seq, unknown = Finding(0, "", []), 0, set()
    signature: str | None = ""
    for line, written in _log(db, workspace_id):
        key = keys.get(line.key_version)
        if line.seq != seq + 1:
            finding.faults.append(_missing(seq + 1, line.seq - 1))
        elif key and signature is not None and line.link != _link(key, signature, line, written):
            finding.faults.append(f"Change {line.seq} was edited, or the head before it was.")
        if key is None and line.key_version not in unknown:
            unknown.add(line.key_version)
            finding.faults.append(f"From change {line.seq}, a key that was not given was used.")
        seq, signature = line.seq, key.head(workspace_id, line.seq, line.link) if key else None
        finding.checked += 1

    head = db.one(_HEAD, {"workspace_id": workspace_id})
    if head is None:
        finding.faults.append("The signed head was removed.")
    elif head.seq > seq:
        finding.faults.append(_missing(seq + 1, head.seq))
    elif signature is not None and (head.seq, head.signature) != (seq, signature):
        finding.faults.append(f"The head does not sign change {seq}: later ones may be gone.")
    finding.head = head.signature if head else ""
    return finding


def _link(key: Key, previous: str, line: Row, written: list[dict[str, Any]]) -> str:
    return key.link(previous, line._asdict(), written)


def _missing(first: int, last: int) -> str:
    return (
        f"Change {first} was removed." if first == last else f"Changes {first} to {last} are gone."
    )


def _log(db: Transaction, workspace_id: str) -> Iterator[tuple[Row, list[dict[str, Any]]]]:
    after = -(2**62)
    while lines := db.all(_CHANGES, {"workspace_id": workspace_id, "after": after}):
        written = defaultdict(list)
        for entry in db.all(_ENTRIES, {"ids": [line.id for line in lines]}):
            written[entry.change_id].append(entry._asdict())
        yield from ((line, written[line.id]) for line in lines)
        after = lines[-1].seq
