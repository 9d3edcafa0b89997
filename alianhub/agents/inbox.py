"""The AI Inbox: the proposals that a person can see."""

from functools import cache

from sqlalchemy import ColumnElement, bindparam, exists, func, literal_column, select

from alianhub.access.actor import Actor
from alianhub.access.things import opens
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.agents.proposals import (
    PROPOSALS,
    State,
)
from alianhub.errors import NotFound
from alianhub.storage.proposals import proposal_anchors, proposals
from alianhub.storage.query import Query, Row

MAX_COUNTED = 100

_WAITING = proposals.c.state == State.WAITING.value


def _visible() -> ColumnElement[bool]:
    return exists().where(
        proposal_anchors.c.proposal_id == proposals.c.id,
        opens(proposal_anchors.c.subject_kind, proposal_anchors.c.subject_id),
    )


_ONE = Query(lambda: PROPOSALS.where(proposals.c.id == bindparam("id"), _visible()))
_COUNT = Query(
    lambda: select(func.count().label("waiting")).select_from(
        select(proposals.c.id)
        .where(proposals.c.workspace_id == VIEWER_WORKSPACE, _WAITING, _visible())
        .limit(MAX_COUNTED)
        .subquery()
    )
)


@cache
def _listing(state: State, limit: int) -> Query:
    """Both are written out, or PostgreSQL would plan each call anew."""
    in_state = proposals.c.state == literal_column(f"'{state.value}'")
    rows = PROPOSALS.where(in_state, proposals.c.id < bindparam("before"), _visible())
    return Query(rows.order_by(proposals.c.id.desc()).limit(literal_column(str(limit))))


def count_waiting(viewer: Actor) -> int:
    """Up to MAX_COUNTED."""
    return int(viewer.value(_COUNT))


def list_proposals(viewer: Actor, state: State, before: str, limit: int) -> list[Row]:
    return viewer.all(_listing(state, limit), before=before)


def find_proposal(viewer: Actor, proposal_id: str) -> Row:
    proposal = viewer.one(_ONE, id=proposal_id)
    if proposal is None:
        raise NotFound("proposal")
    return proposal
