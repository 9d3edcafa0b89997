"""Changes as anyone who can open their subjects may follow them, whoever made them."""

from bisect import bisect_left
from datetime import datetime

from sqlalchemy import BigInteger, bindparam, or_, select

from alianhub.access.actor import Actor
from alianhub.access.things import Ref
from alianhub.access.visibility import VIEWER, VIEWER_WORKSPACE
from alianhub.journal.audit import NEWEST, PICKED_CHANGES, AuditLine, lines_of
from alianhub.journal.describe import Item
from alianhub.storage.journal import audit_heads, changes, entries
from alianhub.storage.query import Query

SHOWN_LENGTH = 200

_seq = bindparam("seq", type_=BigInteger)
_NOT_ANOTHERS_SECRET = or_(entries.c.private_to.is_(None), entries.c.private_to == VIEWER)


_NEWEST = Query(select(audit_heads.c.seq).where(audit_heads.c.workspace_id == VIEWER_WORKSPACE))
_MADE_BEFORE = Query(
    select(changes.c.seq).where(
        changes.c.workspace_id == VIEWER_WORKSPACE,
        changes.c.seq == _seq,
        changes.c.at < bindparam("moment"),
    )
)
_made = changes.alias("made")
_BY_AGENTS = Query(
    PICKED_CHANGES.where(
        changes.c.id.in_(
            select(entries.c.change_id)
            .join(_made, _made.c.id == entries.c.change_id)
            .where(
                entries.c.subject_id == bindparam("subject_id"),
                entries.c.seq < _seq,
                _NOT_ANOTHERS_SECRET,
                _made.c.connection_id.is_not(None),
            )
            .group_by(entries.c.seq, entries.c.change_id)
            .order_by(entries.c.seq.desc())
            .limit(bindparam("limit"))
        )
    ).order_by(changes.c.seq.desc())
)
_WRITTEN_SINCE = Query(
    select(entries.c.new).where(
        entries.c.subject_id == bindparam("id"),
        entries.c.seq > _seq,
        entries.c.row_id == entries.c.subject_id,
    )
)


def last_before(viewer: Actor, moment: datetime) -> int:
    """The sequence number that the workspace had reached at a moment."""

    def is_later(seq: int) -> bool:
        return viewer.one(_MADE_BEFORE, seq=seq, moment=moment) is None

    newest: int = viewer.value(_NEWEST) or 0
    return bisect_left(range(1, newest + 1), True, key=is_later) if is_later(newest) else newest


def agents_history(
    viewer: Actor, subject: Ref, before: int = NEWEST, limit: int = 50
) -> list[AuditLine]:
    """`audit.history`, narrowed to what agents did."""
    rows = viewer.all(_BY_AGENTS, subject_id=subject.id, seq=before, limit=limit)
    return lines_of(viewer, rows, only=subject)


def columns_written_since(viewer: Actor, subject: Ref, version: int) -> set[str]:
    rows = viewer.all(_WRITTEN_SINCE, id=subject.id, seq=version)
    return {column for row in rows for column in row.new or ()}


def in_words(item: Item) -> str:
    """One entry as a phrase: "changed Status from To Do to Done"."""

    def short(text: str) -> str:
        return text[:SHOWN_LENGTH] + "…" if len(text) > SHOWN_LENGTH else text or "none"

    if item.verb == "Changed" and item.lines:
        parts = (
            line.label
            if line.long
            else f"{line.label} from {short(line.before)} to {short(line.after)}"
            for line in item.lines
        )
        return "changed " + ("" if item.is_subject else f"{item.noun}: ") + "; ".join(parts)
    phrase = f"{item.verb.lower()} {item.noun}"
    if item.compares or item.is_subject or not item.lines:
        return phrase
    return f"{phrase}: " + ", ".join(short(line.after or line.before) for line in item.lines)
