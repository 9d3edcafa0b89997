"""A project's tags."""

import zlib
from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import PROJECT, TAG
from alianhub.errors import Conflict
from alianhub.journal import Field, Kind, Values
from alianhub.storage.imports import TASK_PUBLISHED
from alianhub.storage.projects import tags
from alianhub.storage.query import Query, Row, contains
from alianhub.storage.tasks import tasks
from alianhub.storage.types import fold
from alianhub.work.inputs import BlankIsNull, Input, NotBlank, OneLine

_COLORS = ("#2f76d2", "#9b45c7", "#d6336c", "#e0680f", "#259443", "#1690a6")

_TAGS = select(tags).where(
    tags.c.project_id == bindparam("project_id"), tags.c.trashed_at.is_(None)
)
_BY_NAME = Query(_TAGS.order_by(tags.c.folded))
_LIKE = Query(
    select(tags.c.id, tags.c.name, tags.c.project_id)
    .select_from(TAG.source)
    .where(sql.PROJECT_VISIBLE, tags.c.trashed_at.is_(None), contains(tags.c.folded, "text"))
    .order_by(tags.c.folded, tags.c.id)
    .limit(bindparam("limit"))
)
_CARRIED = Query(
    select(tasks.c.id)
    .where(
        tasks.c.project_id == bindparam("project_id"),
        TASK_PUBLISHED,
        contains(tasks.c.tag_ids, "id"),
    )
    .limit(1)
)
_FINDER = Finder(
    TAG,
    "tag",
    _TAGS,
    by_name=tags.c.folded == bindparam("name"),
    describe=lambda tag: tag.name,
    advice="",
)


def _in_use(actor: Actor, row: Values) -> str | None:
    carried = actor.one(_CARRIED, project_id=row["project_id"], id=row["id"])
    return "a task carries it" if carried else None


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    if not row["trashed_at"]:
        _require_free_name(actor, row["project_id"], row["name"], row["id"])


TAG_ROW = Kind(
    tags,
    "tag",
    subject=PROJECT,
    subject_column="project_id",
    permission=Permission.TASK_TAG,
    fields={"name": Field("Name"), "color": Field("Colour")},
    in_use=_in_use,
    check=_check,
)


class NewTag(Input):
    name: Annotated[str, Limits(max_length=50), NotBlank, OneLine]
    color: Annotated[Annotated[str, Limits(pattern="^#[0-9a-fA-F]{6}$")] | None, BlankIsNull] = None


def tags_of(actor: Actor, project_id: str) -> list[Row]:
    """By name, for a project that the actor has opened."""
    return actor.all(_BY_NAME, project_id=project_id)


def tags_like(actor: Actor, text: str, limit: int) -> list[Row]:
    """By name, from every project that the actor can open."""
    listing = actor.may(Permission.PROJECT_LIST)
    return actor.all(_LIKE, text=fold(text), limit=limit) if listing else []


def find_tag(actor: Actor, project_id: str, text: str) -> Row:
    return _FINDER.choose(actor, project_id, text, tags_of)


def create_tag(actor: Actor, project: Row, new: NewTag) -> tuple[str, bool]:
    """Returns the id of the tag of that name, and whether it is new."""
    actor.require(Permission.TASK_TAG, project.overrides)
    name = new.name.strip()
    if same := _namesake(actor, project.id, name):
        return same, False
    color = new.color or color_for(name)
    return journal.insert(TAG_ROW, project_id=project.id, name=name, color=color), True


def color_for(name: str) -> str:
    return _COLORS[zlib.crc32(name.encode()) % len(_COLORS)]


def edit_tag(actor: Actor, project: Row, tag: Row, edits: NewTag) -> None:
    actor.require(Permission.TASK_TAG, project.overrides)
    _require_free_name(actor, project.id, edits.name.strip(), tag.id)
    journal.update(TAG_ROW, tag.id, name=edits.name.strip(), color=edits.color or tag.color)


def remove_tag(actor: Actor, project: Row, tag: Row) -> None:
    actor.require(Permission.TASK_TAG, project.overrides)
    if why := _in_use(actor, tag._asdict()):
        raise Conflict(f"The tag stays, because {why}.", "Take it off its tasks first.")
    journal.update(TAG_ROW, tag.id, trashed_at=actor.now)


def _namesake(actor: Actor, project_id: str, name: str, other_than: str = "") -> str | None:
    same = (t.id for t in tags_of(actor, project_id) if t.folded == fold(name))
    return next((tag_id for tag_id in same if tag_id != other_than), None)


def _require_free_name(actor: Actor, project_id: str, name: str, tag_id: str) -> None:
    if _namesake(actor, project_id, name, tag_id):
        raise Conflict("The project has another tag of that name.")
