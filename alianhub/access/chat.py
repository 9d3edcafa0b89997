"""Who can open a channel."""

from sqlalchemy import FromClause, Join, and_, case, exists, false, func, literal, or_

from alianhub.access import visibility as sql
from alianhub.access.things import Thing
from alianhub.storage.chat import channel_members, channels, spaces
from alianhub.storage.projects import lists, projects


def with_places(source: FromClause) -> Join:
    """Joins what each channel is in. Given a join in brackets, SQLite would make all its rows."""
    return (
        source.outerjoin(spaces, spaces.c.id == channels.c.space_id)
        .outerjoin(lists, lists.c.id == channels.c.list_id)
        .outerjoin(projects, projects.c.id == lists.c.project_id)
    )


CHANNELS = with_places(channels)
_on_it = (
    exists()
    .where(channel_members.c.channel_id == channels.c.id, channel_members.c.user_id == sql.VIEWER)
    .correlate_except(channel_members)
)
READS_CHAT = and_(sql.flag("viewer_reads_chat"), sql.VIEWER_IS_UNLIMITED)
_ADMITTED = and_(
    channels.c.workspace_id == sql.VIEWER_WORKSPACE,
    or_(and_(channels.c.list_id.is_(None), sql.VIEWER_IS_UNLIMITED), sql.LIST_REACHED),
    or_(channels.c.private == false(), sql.VIEWER_IS_ADMIN, _on_it),
)
CHANNEL_REACHED = and_(READS_CHAT, _ADMITTED)
# Whether or not their connection may read chat.
PERSON_OPENS_CHANNEL = and_(
    _ADMITTED, *(table.c.trashed_at.is_(None) for table in (channels, spaces, lists, projects))
)
CHANNEL_VISIBLE = and_(READS_CHAT, PERSON_OPENS_CHANNEL)
CHANNEL_NAME = func.coalesce(lists.c.name, channels.c.name)

SPACE = Thing(
    "space",
    spaces,
    spaces,
    and_(READS_CHAT, spaces.c.workspace_id == sql.VIEWER_WORKSPACE),
    spaces.c.name,
    path="/chat#{}",
    container_kind=literal("workspace"),
    container_id=spaces.c.workspace_id,
)
CHANNEL = Thing(
    "channel",
    channels,
    CHANNELS,
    CHANNEL_REACHED,
    CHANNEL_NAME,
    path="/chat/{}",
    project_id=lists.c.project_id,
    private_to=lists.c.owner_id,
    container_kind=case((channels.c.list_id.is_(None), "space"), else_="list"),
    container_id=func.coalesce(channels.c.list_id, channels.c.space_id),
)
