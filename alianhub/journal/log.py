"""The audit log, filtered and searched.

Owners and admins see everyone's lines; others see their own and their agents', and what they
approved. Nobody sees a line about something that they cannot open.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import BigInteger, bindparam, literal_column

from alianhub.access.actor import Actor
from alianhub.access.visibility import VIEWER
from alianhub.journal.audit import NEWEST, READABLE, AuditLine, lines_of, opens_subject
from alianhub.journal.change import Outcome
from alianhub.journal.describe import Item
from alianhub.journal.feed import last_before
from alianhub.storage.journal import NOT_APPLIED, changes
from alianhub.storage.query import Query, Row, starting_from
from alianhub.storage.types import fold

# Search reads lines as the viewer would see them, so hidden text can never match. That is too
# slow for a whole log at once: one request reads this many, and says where to go on from.
SEARCHED_AT_ONCE = 3000
_BATCH = 250
# Lines are in the order of their times, but for clocks that differ or are set back.
_CLOCK_SLACK = timedelta(hours=1)

_CONDITIONS = {
    **{
        name: changes.c[name] == bindparam(name)
        for name in ("connection_id", "user_id", "project_id", "action", "outcome")
    },
    "since": changes.c.at >= bindparam("since"),
    "until": changes.c.at < bindparam("until"),
    "agents": changes.c.connection_id.is_not(None),
    "approved": changes.c.approver_id.is_not(None),
    "undone": changes.c.undone_by.is_not(None),
    "unasked": changes.c.standing_id.is_not(None),
    "not_applied": literal_column(NOT_APPLIED),
    "after": changes.c.seq > bindparam("after", type_=BigInteger),
    "own": changes.c.user_id == VIEWER,
    "approved_by_viewer": changes.c.approver_id == VIEWER,
}
# The index to read for a condition, narrowest first. SQLite would go through the whole log.
_INDEXES = {
    "connection_id": "ix_changes_connection_id_seq",
    "approved_by_viewer": "ix_changes_approver_id_seq",
    "undone": "ix_changes_workspace_id_seq_undone_by",
    "unasked": "ix_changes_workspace_id_seq_standing_id",
    "own": "ix_changes_user_id_workspace_id_seq",
    "approved": "ix_changes_workspace_id_seq_approver_id",
    "not_applied": "ix_changes_workspace_id_outcome_seq",
    "project_id": "ix_changes_of_project",
}


@dataclass(frozen=True)
class LogFilter:
    connection_id: str | None = None
    user_id: str | None = None
    project_id: str | None = None
    action: str | None = None
    # An Outcome, "approved" or "undone".
    outcome: str | None = None
    # Let through by an "Always do this".
    unasked: bool = False
    agents: bool = False
    first_day: date | None = None
    last_day: date | None = None
    text: str | None = None


def audit_log(
    viewer: Actor, wanted: LogFilter, before: int = NEWEST, limit: int = 30
) -> tuple[list[AuditLine], int | None]:
    """A page of lines, newest first, and the `before` of the next page if there may be one."""
    found: list[AuditLine] = []
    batch = _BATCH if wanted.text else limit + 1
    for read, line in enumerate(_scan(viewer, wanted, before, batch)):
        if len(found) == limit or read == SEARCHED_AT_ONCE:
            return found, line.change.seq + 1
        if _matches(line, wanted.text):
            found.append(line)
    return found, None


def whole_log(viewer: Actor, wanted: LogFilter) -> Iterator[AuditLine]:
    return (line for line in _scan(viewer, wanted, NEWEST, _BATCH) if _matches(line, wanted.text))


def in_words(item: Item) -> str:
    values = (
        f"{line.label}: {line.before or 'None'} → {line.after or 'None'}"
        if item.compares
        else f"{line.label}: {line.after or line.before}"
        for line in item.lines
    )
    headline = f"{item.verb} {item.noun}{'' if item.is_subject else ' on'} {item.subject_name}"
    return "\n".join((headline, *values))


def _matches(line: AuditLine, text: str | None) -> bool:
    if not text:
        return True
    said = (line.who, line.change.action, line.subject_name, line.reason or "", *line.notes)
    shown = fold("\n".join((*said, *map(in_words, line.description.items))))
    return all(word in shown for word in fold(text).split())


def _scan(viewer: Actor, wanted: LogFilter, before: int, batch: int) -> Iterator[AuditLine]:
    params = _parameters(viewer, wanted)
    if "until" in params:
        before = min(before, last_before(viewer, params["until"] + _CLOCK_SLACK) + 1)
    # One query for each index, in place of an OR that would read everyone's lines.
    reaches = [()] if viewer.is_admin else [("own",), ("approved_by_viewer",)]
    queries = [_query(frozenset((*params, *reach)), batch) for reach in reaches]
    while True:
        found: dict[int, Row] = {
            row.seq: row for query in queries for row in viewer.all(query, **params, before=before)
        }
        rows = [found[seq] for seq in sorted(found, reverse=True)[:batch]]
        yield from lines_of(viewer, rows)
        if len(rows) < batch:
            return
        before = rows[-1].seq


def _parameters(viewer: Actor, wanted: LogFilter) -> dict[str, Any]:
    params = {name: value for name, value in vars(wanted).items() if value and name in _CONDITIONS}
    if wanted.outcome in ("approved", "undone"):
        params[params.pop("outcome")] = True
    elif wanted.outcome not in (None, Outcome.APPLIED):
        params["not_applied"] = True
    if wanted.first_day:
        params["since"] = datetime.combine(wanted.first_day, time(), viewer.zone)
        params["after"] = last_before(viewer, params["since"] - _CLOCK_SLACK)
    if wanted.last_day:
        params["until"] = datetime.combine(wanted.last_day + timedelta(1), time(), viewer.zone)
    return params


@lru_cache(maxsize=256)
def _query(conditions: frozenset[str], limit: int) -> Query:
    """The limit is written out, or PostgreSQL would plan each call anew."""
    rows = READABLE.where(
        *(_CONDITIONS[name] for name in sorted(conditions)),
        changes.c.seq < bindparam("before", type_=BigInteger),
        opens_subject(),
    )
    if index := next((index for name, index in _INDEXES.items() if name in conditions), None):
        rows = starting_from(rows, changes, index)
    return Query(rows.order_by(changes.c.seq.desc()).limit(literal_column(str(limit))))
