"""Conversations between two people. They are not journalled."""

from sqlalchemy import bindparam, case, or_, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.storage.accounts import users
from alianhub.storage.chat import (
    conversations,
)
from alianhub.storage.query import Query, Row, insert_into, with_defaults
from alianhub.work.people import find_person

_other = case(
    (conversations.c.first_id == sql.VIEWER, conversations.c.second_id),
    else_=conversations.c.first_id,
)
_CONVERSATIONS = (
    select(
        conversations.c.id,
        conversations.c.last_message_at,
        users.c.id.label("user_id"),
        users.c.name,
    )
    .join(users, users.c.id == _other)
    .where(
        conversations.c.workspace_id == sql.VIEWER_WORKSPACE,
        or_(conversations.c.first_id == sql.VIEWER, conversations.c.second_id == sql.VIEWER),
    )
)
_OWN_CONVERSATIONS = Query(
    _CONVERSATIONS.where(conversations.c.last_message_at.is_not(None)).order_by(
        conversations.c.last_message_at.desc()
    )
)
_CONVERSATION = Query(_CONVERSATIONS.where(conversations.c.id == bindparam("id")))
_CONVERSATION_WITH = Query(_CONVERSATIONS.where(users.c.id == bindparam("id")))


def find_conversation(actor: Actor, conversation_id: str) -> Row | None:
    """Only a person in the browser ever finds one."""
    return None if actor.connection else actor.one(_CONVERSATION, id=conversation_id)


def own_conversations(actor: Actor) -> list[Row]:
    return actor.all(_OWN_CONVERSATIONS)


def conversation_with(actor: Actor, person: str) -> str:
    other = find_person(actor, person).id
    if existing := actor.one(_CONVERSATION_WITH, id=other):
        return str(existing.id)
    first, second = sorted((actor.user_id, other))
    pair = {"workspace_id": actor.workspace_id, "first_id": first, "second_id": second}
    row = with_defaults(conversations, pair)
    actor.db.run(insert_into(conversations), row)
    return str(row["id"])
