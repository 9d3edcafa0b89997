"""Spaces and channels."""

from dataclasses import dataclass

from pydantic import Field as Limits
from sqlalchemy import Table, bindparam, case, func, or_, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.chat import CHANNEL, CHANNEL_NAME, CHANNEL_VISIBLE, CHANNELS, SPACE
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import PERSON
from alianhub.errors import Conflict, Invalid, NotFound, Refused
from alianhub.journal import Entry, Field, Kind, Values
from alianhub.storage.chat import (
    channel_members,
    channels,
    direct_messages,
    messages,
    spaces,
)
from alianhub.storage.projects import lists, projects
from alianhub.storage.query import Query, Row, contains
from alianhub.storage.types import fold
from alianhub.work.chat.conversations import find_conversation
from alianhub.work.inputs import Input, Name, ShortName
from alianhub.work.people import find_person, set_people

MAX_CHANNELS_LISTED = 200

_folded = func.coalesce(lists.c.folded, channels.c.folded)
CHANNEL_ROWS = (
    select(
        channels.c.id,
        CHANNEL_NAME.label("name"),
        case(
            (channels.c.list_id.is_(None), channels.c.private),
            else_=or_(lists.c.private, projects.c.private),
        ).label("private"),
        channels.c.list_id,
        channels.c.created_by,
        func.coalesce(spaces.c.id, projects.c.id).label("space_id"),
        func.coalesce(spaces.c.name, projects.c.name).label("space_name"),
        projects.c.overrides,
    )
    .select_from(CHANNELS)
    .where(CHANNEL_VISIBLE)
)
_FINDER = Finder(
    CHANNEL,
    "channel",
    CHANNEL_ROWS,
    by_name=_folded == bindparam("name"),
    describe=lambda channel: f"{channel.name} in {channel.space_name}",
    advice="Use the id or name of a channel that you can open.",
)
_MATCHING = Query(
    CHANNEL_ROWS.where(contains(_folded, "text"))
    .order_by(_folded, channels.c.id)
    .limit(bindparam("limit"))
)
_OF_LIST = Query(select(channels.c.id).where(channels.c.list_id == bindparam("id")))
_SPACES = Query(
    select(spaces.c.id, spaces.c.name, spaces.c.folded)
    .where(SPACE.reached, spaces.c.trashed_at.is_(None))
    .order_by(spaces.c.folded)
)
_MEMBERS = Query(select(channel_members).where(channel_members.c.channel_id == bindparam("id")))
_CREATOR = Query(select(channels.c.created_by).where(channels.c.id == bindparam("id")))


_HAS_CHANNEL = Query(
    select(channels.c.id)
    .where(channels.c.space_id == bindparam("id"), channels.c.trashed_at.is_(None))
    .limit(1)
)


def _in_use(actor: Actor, row: Values) -> str | None:
    return "it holds a channel" if actor.one(_HAS_CHANNEL, id=row["id"]) else None


def _require_keeper(actor: Actor, channel_id: str) -> None:
    if not actor.is_admin and actor.value(_CREATOR, id=channel_id) != actor.user_id:
        raise Refused("Only whoever made a channel, or an admin, may change it.")


def _guard(actor: Actor, entry: Entry) -> None:
    _require_keeper(actor, entry.subject.id)


SPACE_ROW = Kind(
    spaces,
    "space",
    subject=SPACE,
    subject_column="id",
    permission=Permission.LIST_CREATE,
    fields={"name": Field("Name")},
    in_use=_in_use,
)
CHANNEL_ROW = Kind(
    channels,
    "channel",
    subject=CHANNEL,
    subject_column="id",
    permission=Permission.LIST_CREATE,
    fields={"name": Field("Name"), "private": Field("Private")},
    guard=_guard,
)
CHANNEL_MEMBER_ROW = Kind(
    channel_members,
    "person",
    subject=CHANNEL,
    subject_column="channel_id",
    permission=Permission.LIST_CREATE,
    fields={"user_id": Field("Person", names=PERSON)},
    undoable=False,
)


@dataclass(frozen=True)
class Room:
    """Somewhere to talk: a row of `CHANNEL_ROWS`, or a conversation with its other person."""

    row: Row
    direct: bool

    @property
    def table(self) -> Table:
        return direct_messages if self.direct else messages


class NewSpace(Input):
    name: ShortName


class ChannelDetails(Input):
    name: ShortName
    private: bool = False
    member_ids: list[Name] = Limits(default=[], max_length=500)


def find_channel(actor: Actor, text: str) -> Row:
    return _FINDER.find(actor, text.removeprefix("#") or text)


def find_room(actor: Actor, room_id: str) -> Room:
    if conversation := find_conversation(actor, room_id):
        return Room(conversation, direct=True)
    return Room(find_channel(actor, room_id), direct=False)


def list_channels(actor: Actor, query: str = "", limit: int = MAX_CHANNELS_LISTED) -> list[Row]:
    actor.require(Permission.TASK_LIST)
    return actor.all(_MATCHING, text=fold(query.strip()), limit=limit)


def list_spaces(actor: Actor) -> list[Row]:
    return actor.all(_SPACES)


def member_ids(actor: Actor, channel: Row) -> list[str]:
    return [row.user_id for row in actor.all(_MEMBERS, id=channel.id)]


def create_space(actor: Actor, new: NewSpace) -> str:
    actor.require(Permission.LIST_CREATE)
    if any(space.folded == fold(new.name) for space in list_spaces(actor)):
        raise Conflict("There is already a space of that name.")
    return journal.insert(SPACE_ROW, workspace_id=actor.workspace_id, name=new.name)


def create_channel(actor: Actor, space_id: str, details: ChannelDetails) -> str:
    actor.require(Permission.LIST_CREATE)
    if all(space.id != space_id for space in list_spaces(actor)):
        raise NotFound("space")
    channel_id = _insert_channel(
        actor, space_id=space_id, name=details.name, private=details.private
    )
    _set_members(actor, channel_id, details)
    return channel_id


def change_channel(actor: Actor, channel: Row, details: ChannelDetails) -> None:
    _require_own_settings(actor, channel)
    journal.update(CHANNEL_ROW, channel.id, name=details.name, private=details.private)
    _set_members(actor, channel.id, details)


def trash_channel(actor: Actor, channel: Row) -> None:
    _require_own_settings(actor, channel)
    journal.update(CHANNEL_ROW, channel.id, trashed_at=actor.now)


def channel_of_list(actor: Actor, found: Row) -> str:
    """The list's channel, made when it is first opened."""
    if channel_id := actor.value(_OF_LIST, id=found.id):
        journal.update(CHANNEL_ROW, channel_id, trashed_at=None)
        return str(channel_id)
    actor.require(Permission.TASK_COMMENT, found.overrides)
    return _insert_channel(actor, list_id=found.id, name="")


def _require_own_settings(actor: Actor, channel: Row) -> None:
    if channel.list_id:
        raise Invalid("A list's channel follows its list.", "Change the list instead.")
    _require_keeper(actor, channel.id)


def _insert_channel(actor: Actor, **values: object) -> str:
    made = {"workspace_id": actor.workspace_id, "created_by": actor.user_id}
    return journal.insert(CHANNEL_ROW, **made, **values)


def _set_members(actor: Actor, channel_id: str, details: ChannelDetails) -> None:
    named = (find_person(actor, text).id for text in details.member_ids)
    wanted = (actor.user_id, *named) if details.private else ()
    set_people(CHANNEL_MEMBER_ROW, channel_id, actor.all(_MEMBERS, id=channel_id), wanted)
