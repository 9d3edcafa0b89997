"""Reading the journal: a change as one viewer may see it, and the history of one thing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import BigInteger, bindparam, or_, select

from alianhub.access.actor import Actor, credit
from alianhub.access.things import Ref, opens, path_of
from alianhub.access.visibility import VIEWER, VIEWER_IS_ADMIN, VIEWER_WORKSPACE, Predicate, checked
from alianhub.errors import NotFound
from alianhub.journal.describe import Description, Wording
from alianhub.journal.entry import Entry
from alianhub.storage.accounts import users
from alianhub.storage.database import Transaction
from alianhub.storage.journal import changes, entries
from alianhub.storage.lookups import with_id
from alianhub.storage.query import Query, Row

NEWEST = 2**62

_approvers = users.alias("approvers")
_NAMED = select(
    changes, users.c.name.label("person"), _approvers.c.name.label("approver")
).select_from(
    changes.join(users, users.c.id == changes.c.user_id).outerjoin(
        _approvers, _approvers.c.id == changes.c.approver_id
    )
)
_HERE = changes.c.workspace_id == VIEWER_WORKSPACE
CHANGES = _NAMED.where(_HERE)
# For changes that are picked out some other way than by their number.
PICKED_CHANGES = _NAMED.where(checked(_HERE))
_WITH_IDS = Query(PICKED_CHANGES.where(with_id(changes.c.id, "ids")).order_by(changes.c.seq))
_BEFORE = bindparam("before", type_=BigInteger)
_ENTRIES = Query(
    select(entries)
    .where(with_id(entries.c.change_id, "ids"))
    .order_by(entries.c.seq, entries.c.position)
)
_PARTS = Query(PICKED_CHANGES.where(changes.c.part_of == bindparam("id")).order_by(changes.c.id))
_HISTORY = Query(
    PICKED_CHANGES.where(
        changes.c.id.in_(
            select(entries.c.change_id)
            .where(
                entries.c.subject_id == bindparam("subject_id"),
                entries.c.seq < _BEFORE,
                or_(entries.c.private_to.is_(None), entries.c.private_to == VIEWER),
            )
            .group_by(entries.c.seq, entries.c.change_id)
            .order_by(entries.c.seq.desc())
            .limit(bindparam("limit"))
        )
    ).order_by(changes.c.seq.desc())
)

READABLE = CHANGES.where(or_(changes.c.private_to.is_(None), changes.c.private_to == VIEWER))


def opens_subject() -> Predicate:
    return opens(changes.c.subject_kind, changes.c.subject_id)


_ONE = Query(
    lambda: READABLE.where(
        changes.c.id == bindparam("id"),
        or_(VIEWER_IS_ADMIN, changes.c.user_id == VIEWER, changes.c.approver_id == VIEWER),
        opens_subject(),
    )
)


@dataclass(frozen=True)
class AuditLine:
    change: Row
    who: str
    subject_name: str
    subject_path: str | None
    description: Description
    reason: str | None
    notes: list[str]
    # Set while the viewer could still undo it.
    undo_until: datetime | None
    # It came with its task from an export, and is not in the journal.
    imported: bool = False


def audit_line(viewer: Actor, change_id: str) -> AuditLine:
    return lines_of(viewer, [find_change(viewer, change_id)])[0]


def find_change(viewer: Actor, change_id: str) -> Row:
    change = viewer.one(_ONE, id=change_id)
    if change is None:
        raise NotFound("change")
    return change


def history(viewer: Actor, subject: Ref, before: int = NEWEST, limit: int = 50) -> list[AuditLine]:
    """Changes to a thing that the viewer has opened, newest first."""
    rows = viewer.all(_HISTORY, subject_id=subject.id, before=before, limit=limit)
    return lines_of(viewer, rows, only=subject)


def changes_with_ids(viewer: Actor, ids: Iterable[str]) -> list[Row]:
    """Oldest first, for ids taken from entries that the viewer may see."""
    return viewer.all(_WITH_IDS, ids=ids)


def parts_of_change(viewer: Actor, change_id: str) -> list[Row]:
    return viewer.all(_PARTS, id=change_id)


def entries_of(db: Transaction, change_ids: Iterable[str]) -> list[Entry]:
    return [Entry.restore(row._asdict()) for row in db.all(_ENTRIES, {"ids": change_ids})]


def undo_deadline(actor: Actor, change: Row) -> datetime:
    at: datetime = change.at
    return at + timedelta(hours=actor.settings.undo_window_hours)


def lines_of(viewer: Actor, rows: Sequence[Row], only: Ref | None = None) -> list[AuditLine]:
    written = entries_of(viewer.db, [row.id for row in rows])
    by_change = defaultdict(list)
    for entry in written:
        by_change[entry.change_id].append(entry)
    subjects = [Ref(row.subject_kind, row.subject_id) for row in rows]
    noted = [Ref(kind, thing_id) for row in rows for kind, thing_id, _ in row.notes or ()]
    wording = Wording(viewer, written, also=subjects + noted)

    def line(row: Row, subject: Ref) -> AuditLine:
        own = by_change[row.id]
        deadline = undo_deadline(viewer, row)
        involved = viewer.is_admin or viewer.user_id in (row.user_id, row.approver_id)
        can_undo = involved and row.undoable and not row.undone_by and viewer.now < deadline
        return AuditLine(
            change=row,
            who=credit(row.person, row.agent_name),
            subject_name=wording.names.get(subject, ""),
            subject_path=path_of(subject),
            description=wording.describe(e for e in own if only in (None, e.subject)),
            # A reason may speak of any part of its change.
            reason=row.reason if row.reason and all(map(wording.shows, own)) else None,
            notes=[text for *ref, text in row.notes or () if Ref(*ref) in wording.names],
            undo_until=deadline if can_undo else None,
        )

    return [line(row, subject) for row, subject in zip(rows, subjects, strict=True)]
