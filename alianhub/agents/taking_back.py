"""Taking back a connection's changes: one, by its agent, or all since a moment, by a person."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import bindparam, or_, select

from alianhub.access.actor import Actor
from alianhub.access.visibility import VIEWER, VIEWER_IS_ADMIN, VIEWER_WORKSPACE
from alianhub.agents.connections import connection_of
from alianhub.agents.policies import rate_as
from alianhub.agents.tool import Catalogue, MissingScope, Rating, Reach
from alianhub.errors import Conflict, Invalid, NotFound, Refused
from alianhub.journal import Change, Entry, Outcome
from alianhub.journal.audit import entries_of, find_change
from alianhub.journal.change import open_change
from alianhub.journal.describe import Description, describe
from alianhub.journal.entry import digest_of
from alianhub.journal.undo import UndoReport, undo_change, undo_entries
from alianhub.storage.accounts import users
from alianhub.storage.connections import connections
from alianhub.storage.journal import changes, entries
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.types import is_id

MAX_REWOUND = 20_000

_OWN = (
    changes.c.connection_id == bindparam("connection_id"),
    changes.c.outcome == Outcome.APPLIED.value,
)
_LAST = Query(
    select(changes.c.id)
    .where(*_OWN, changes.c.undone_by.is_(None), changes.c.action != "change_undo")
    .order_by(changes.c.seq.desc())
    .limit(1)
)
_LAST_BEFORE = Query(
    select(changes.c.seq)
    .where(*_OWN, changes.c.at < bindparam("moment"))
    .order_by(changes.c.seq.desc())
    .limit(1)
)
_AFTER = Query(
    select(changes.c.id).where(*_OWN, changes.c.seq > bindparam("seq")).limit(MAX_REWOUND + 1)
)
_UNDOS = Query(
    select(entries.c.root, entries.c.forward)
    .where(
        one_of(entries.c.subject_id, "ids"),
        entries.c.seq > bindparam("seq"),
        entries.c.root.is_not(None),
    )
    .order_by(entries.c.seq, entries.c.position)
)
_CONNECTIONS = Query(
    select(
        connections.c.id, connections.c.name, connections.c.revoked_at, users.c.name.label("person")
    )
    .join(users, users.c.id == connections.c.user_id)
    .where(
        connections.c.workspace_id == VIEWER_WORKSPACE,
        or_(VIEWER_IS_ADMIN, connections.c.user_id == VIEWER),
    )
    .order_by(connections.c.id.desc())
)


def undo_own(agent: Actor, tools: Catalogue, text: str) -> UndoReport:
    """`text` is an audit id, or "last". The gate then judges it at least as it did the change."""
    connection, wanted = connection_of(agent), text.strip().lower()
    if wanted == "last":
        last = agent.pins.get("change\nlast") or agent.value(_LAST, connection_id=connection.id)
        wanted = agent.pins["change\nlast"] = last or ""
    change = find_change(agent, wanted) if is_id(wanted) else None
    if change is None or change.connection_id != connection.id:
        raise NotFound("change")
    tool = tools.get(change.action)
    if tool is None:
        raise Refused("That change was not made by a tool call, so a person has to undo it.")
    if missing := tool.scopes - connection.scopes:
        raise MissingScope(missing, f"Taking back a {tool.name}")
    rating = tool.rating or Rating(Reach.TASK)
    # What a person approved is theirs too, so they are asked again.
    waits = rating.always_waits or change.approver_id is not None
    rate_as(replace(rating, always_waits=waits, repeatable=False))
    return undo_change(agent, change.id)


def connections_in_view(viewer: Actor) -> list[Row]:
    """The viewer's own, ended ones too; for an admin, everyone's."""
    return viewer.all(_CONNECTIONS)


@dataclass(frozen=True)
class Rewind:
    # How many of the connection's changes it covers.
    changes: int
    # What it would write, and what would stay.
    description: Description
    kept: list[str]
    digest: str | None


def preview_rewind(viewer: Actor, connection_id: str, moment: datetime) -> Rewind:
    """The viewer must hold the turn to write. Nothing is kept."""
    targets = _written_since(viewer, connection_id, moment)
    count = len({entry.change_id for entry in targets})
    if not targets:
        return Rewind(0, Description(), [], None)
    try:
        with viewer.db.savepoint(), Change(viewer, "rewind") as change:
            report = undo_entries(viewer, targets)
    except Conflict as nothing:
        return Rewind(count, Description(), nothing.facts["kept"], None)
    return Rewind(count, describe(viewer, change.entries), report.kept, digest_of(change.entries))


def rewind(actor: Actor, connection_id: str, moment: datetime, digest: str) -> UndoReport:
    """Undo, as the open change, what the preview with this digest showed."""
    report = undo_entries(actor, _written_since(actor, connection_id, moment))
    if digest_of(open_change().entries) != digest:
        raise Conflict(
            "Something changed after the preview, so nothing was rewound.",
            "The preview now shows what would be.",
        )
    return report


def _written_since(actor: Actor, connection_id: str, moment: datetime) -> list[Entry]:
    if all(row.id != connection_id for row in connections_in_view(actor)):
        raise NotFound("connection")
    hours = actor.settings.undo_window_hours
    if moment < actor.now - timedelta(hours=hours):
        raise Invalid(f"A change can be undone for {hours} hours. Choose a later moment.")
    # The moment only picks a place in the sequence, so a clock that jumped skips nothing.
    seq = actor.value(_LAST_BEFORE, connection_id=connection_id, moment=moment) or 0
    rows = actor.all(_AFTER, connection_id=connection_id, seq=seq)
    if len(rows) > MAX_REWOUND:
        advice = "Rewind to a later moment first."
        raise Invalid(f"One rewind covers at most {MAX_REWOUND:,} changes.", advice)
    # Of an entry and the agent's own undos of it, the first is the one to take back.
    first: dict[str, Entry] = {}
    for entry in entries_of(actor.db, [row.id for row in rows]):
        first.setdefault(entry.origin, entry)
    # Unless, after every undo and redo by anyone, it is taken back already.
    subjects = {entry.subject.id for entry in first.values()}
    latest = dict(actor.all(_UNDOS, ids=subjects, seq=seq))
    return [e for origin, e in first.items() if latest.get(origin, e.forward) == e.forward]
