"""A doc's earlier versions."""

from sqlalchemy import bindparam, false, or_, select

from alianhub.access.actor import Actor
from alianhub.access.visibility import VIEWER
from alianhub.errors import NotFound
from alianhub.storage.accounts import users
from alianhub.storage.docs import page_versions as versions
from alianhub.storage.query import Query, Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.work.docs.changing import DocEdits, update_doc

_VISIBLE = (
    select(*(c for c in versions.c if c.name != "text"), users.c.name.label("person"))
    .join(users, users.c.id == versions.c.saved_by)
    .where(
        versions.c.page_id == bindparam("page_id"),
        or_(versions.c.private == false(), versions.c.saved_by == VIEWER),
    )
)
_NEWEST_FIRST = Query(
    _VISIBLE.where(versions.c.id < bindparam("before"))
    .order_by(versions.c.id.desc())
    .limit(bindparam("limit"))
)
_ONE = Query(_VISIBLE.add_columns(versions.c.text).where(versions.c.id == bindparam("id")))


def versions_of(actor: Actor, doc: Row, limit: int, before: str | None = None) -> list[Row]:
    """Newest first, without their text."""
    return actor.all(_NEWEST_FIRST, page_id=doc.id, before=before or AFTER_ALL_IDS, limit=limit)


def find_version(actor: Actor, doc: Row, version_id: str) -> Row:
    version = actor.one(_ONE, page_id=doc.id, id=version_id.strip().lower())
    if version is None:
        raise NotFound("version", "Use the id of a saved version of this doc.")
    return version


def restore_version(actor: Actor, doc: Row, version: Row) -> None:
    update_doc(actor, doc, DocEdits(title=version.title, text=version.text))
