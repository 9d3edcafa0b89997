"""What holds for a doc and its versions, whether an operation writes them or an undo."""

from sqlalchemy import bindparam, select

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import PAGE, PROJECT, TASK
from alianhub.errors import Invalid, Refused
from alianhub.journal import Effect, Entry, Field, Kind, Values
from alianhub.journal.writing import current_row
from alianhub.storage.database import Transaction
from alianhub.storage.docs import page_versions, pages
from alianhub.storage.query import Query

_HAS_CHILD = Query(
    select(pages.c.id)
    .where(pages.c.parent_id == bindparam("id"), pages.c.trashed_at.is_(None))
    .limit(1)
)
_above = select(pages.c.parent_id).where(pages.c.id == bindparam("id")).cte("above", recursive=True)
# UNION drops repeats, so this ends even in a ring.
_above = _above.union(select(pages.c.parent_id).join(_above, pages.c.id == _above.c.parent_id))
_UNDER_ITSELF = Query(select(_above).where(_above.c.parent_id == bindparam("id")))


def require_no_ring(actor: Actor, doc_id: str) -> None:
    if actor.one(_UNDER_ITSELF, id=doc_id):
        raise Invalid("A doc cannot go under itself or under one of its own sub-pages.")


def require_author(actor: Actor, author_id: str) -> None:
    if author_id != actor.user_id:
        raise Refused("Only its author may share a doc or make it private.")


def _check(actor: Actor, row: Values, replaced: Values) -> None:
    if "private" in replaced:
        require_author(actor, row["author_id"])
    if "parent_id" in replaced:
        require_no_ring(actor, row["id"])


def _guard(actor: Actor, entry: Entry) -> None:
    if actor.connection and entry.private_to and entry.is_update:
        row = current_row(actor.db, entry.kind, entry.row_id)
        if row and not row["private"]:
            raise Refused(
                "That would show text from when the doc was private, so a person does it."
            )


def _effects(_db: Transaction, old: Values | None, new: Values) -> set[Effect]:
    return {Effect.WIDENS_ACCESS} if old and new.get("private") is False else set()


PAGE_ROW = Kind(
    pages,
    "doc",
    subject=PAGE,
    subject_column="id",
    permission=Permission.DOC_WRITE,
    fields={
        "title": Field("Title"),
        "project_id": Field("Project", names=PROJECT),
        "parent_id": Field("Under", names=PAGE),
        "task_id": Field("Task", names=TASK),
        "private": Field("Private"),
        "draft": Field("Draft"),
        "text": Field("Text", long=True),
    },
    revises=True,
    in_use=lambda actor, row: "it has sub-pages" if actor.one(_HAS_CHILD, id=row["id"]) else None,
    check=_check,
    guard=_guard,
    effects=_effects,
)


def _version_in_use(actor: Actor, row: Values) -> str | None:
    """A version goes only when the doc is back to it. Otherwise it is the last copy."""
    doc = current_row(actor.db, PAGE_ROW, row["page_id"]) or {}
    same = all(doc.get(column) == row[column] for column in ("title", "text"))
    return None if same else "the doc now differs from it"


VERSION_ROW = Kind(
    page_versions,
    "saved version",
    subject=PAGE,
    subject_column="page_id",
    permission=Permission.DOC_WRITE,
    fields={},
    in_use=_version_in_use,
)
