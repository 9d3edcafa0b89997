"""The AI Inbox: showing a proposal, and approving exactly what was shown."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, cast

from pydantic import Field
from sqlalchemy import ColumnElement, bindparam, exists, func, select, update

from alianhub.access.actor import Actor
from alianhub.access.things import opens, opens_all
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.agents.connections import load_agent
from alianhub.agents.decide import Verdict, decide
from alianhub.agents.policies import case_of
from alianhub.agents.proposals import PROPOSALS, State, state_of
from alianhub.agents.tool import Catalogue, Rating
from alianhub.errors import Conflict, NotFound, Problem, Refused, SignedOut
from alianhub.journal import Change, Entry, Outcome
from alianhub.journal.audit import entries_of
from alianhub.journal.describe import Description, describe
from alianhub.journal.entry import anchors_of, digest_of
from alianhub.storage.proposals import proposal_anchors, proposals
from alianhub.storage.query import Query, Row
from alianhub.work.inputs import Input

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
def _listing() -> Query:
    older = proposals.c.id < bindparam("before")
    rows = PROPOSALS.where(proposals.c.state == bindparam("state"), older, _visible())
    return Query(rows.order_by(proposals.c.id.desc()).limit(bindparam("limit")))


class Declining(Input):
    reason: Annotated[str, Field(max_length=200)] = ""


@dataclass(frozen=True)
class Card:
    proposal: Row
    state: State
    description: Description
    # Posted back by Approve. None when this viewer cannot approve it now.
    digest: str | None = None
    obstacle: str | None = None
    can_decline: bool = False
    # What it would do now is not what it would have done when it was filed.
    moved_on: bool = False

    @property
    def reason(self) -> str | None:
        """The agent's words may speak of any part of the change."""
        return None if self.description.hidden else self.proposal.reason


def count_waiting(viewer: Actor) -> int:
    """Up to MAX_COUNTED."""
    return int(viewer.value(_COUNT))


def list_proposals(viewer: Actor, state: State, before: str, limit: int) -> list[Row]:
    return viewer.all(_listing(), state=state.value, before=before, limit=limit)


def find_proposal(viewer: Actor, proposal_id: str) -> Row:
    proposal = viewer.one(_ONE, id=proposal_id)
    if proposal is None:
        raise NotFound("proposal")
    return proposal


def card_of(viewer: Actor, tools: Catalogue, proposal: Row) -> Card:
    """A waiting proposal is run and rolled back, so the viewer must hold the turn to write."""
    state, filed = state_of(proposal), _filed_entries(proposal)
    if state is not State.WAITING:
        entries = entries_of(viewer.db, [proposal.change_id]) if proposal.change_id else filed
        return Card(proposal, state, describe(viewer, entries))

    own = viewer.user_id == proposal.user_id or viewer.is_admin
    try:
        with viewer.db.savepoint():
            change = _run(viewer, tools, proposal)
    except Problem as problem:
        description = describe(viewer, filed)
        obstacle = "It can no longer be made." if description.hidden else problem.message
        return Card(proposal, state, description, obstacle=obstacle, can_decline=own)

    digest = digest_of(change.entries)
    shown = describe(viewer, change.entries)
    card = Card(proposal, state, shown, moved_on=digest != digest_of(filed))
    try:
        _require_approver(viewer, change)
    except Problem as problem:
        return replace(card, obstacle=problem.message, can_decline=own)
    return replace(card, digest=digest, can_decline=True)


def approve(approver: Actor, tools: Catalogue, proposal_id: str, digest: str) -> None:
    """Run the call again as its agent. Roll the transaction back if this raises."""
    proposal = _undecided(approver, proposal_id)
    try:
        change = _run(approver, tools, proposal)
    except Problem as problem:
        raise Conflict("This can no longer be approved, so nothing was applied.") from problem
    _require_approver(approver, change)
    if digest_of(change.entries) != digest:
        raise Conflict(
            "Something changed after you opened this, so nothing was applied.",
            "The card now shows what approving would do.",
        )
    change.proposal_id, change.approver_id = proposal.id, approver.user_id
    decided = {"change_id": change.id, "change_count": len(change.entries)}
    change.seal()
    _settle(approver, proposal, State.APPLIED, **decided)


def decline(viewer: Actor, tools: Catalogue, proposal_id: str, declining: Declining) -> None:
    proposal = _undecided(viewer, proposal_id)
    if not card_of(viewer, tools, proposal).can_decline:
        raise Refused("Only its person, an admin, or someone who could approve it may decline it.")
    reason = declining.reason.strip() or None
    _settle(viewer, proposal, State.DECLINED, decline_reason=reason)
    change = Change(viewer, proposal.tool, reason)
    change.proposal_id = proposal.id
    change.seal(Outcome.DECLINED, _filed_entries(proposal)[0].anchor)


def _filed_entries(proposal: Row) -> list[Entry]:
    return [Entry.restore(stored) for stored in proposal.preview]


def _undecided(viewer: Actor, proposal_id: str) -> Row:
    proposal = find_proposal(viewer, proposal_id)
    if proposal.state != State.WAITING:
        raise Conflict(f"{proposal.decider} has already decided this.")
    return proposal


def _settle(decider: Actor, proposal: Row, state: State, **values: Any) -> None:
    decided = {"state": state.value, "decided_by": decider.user_id, "decided_at": decider.now}
    decider.db.run(update(proposals).where(proposals.c.id == proposal.id).values(decided | values))


def _run(viewer: Actor, tools: Catalogue, proposal: Row) -> Change:
    """The call as its agent would make it now, with its names and dates as they were meant."""
    try:
        agent = load_agent(viewer.install, viewer.db, proposal.connection_id)
    except SignedOut:
        raise Refused("The connection that asked for this has ended.") from None
    agent.pins, agent.asked_at = dict(proposal.pins), proposal.filed_at
    tool = tools[proposal.tool]
    with Change(agent, tool.name, proposal.reason) as change:
        tool.run(agent, tool.admit(agent, proposal.arguments))
    if not change.entries:
        raise Conflict("It has been done since, so there is nothing left to approve.")

    # A pause stops agents, not the person who is deciding.
    case = case_of(agent, cast(Rating, tool.rating), change)
    unpaused = replace(
        case,
        projects=tuple(policy._replace(agents_paused=False) for policy in case.projects),
        workspace=case.workspace._replace(agents_paused=False),
    )
    verdict, why = decide(unpaused)
    if verdict is Verdict.REFUSE:
        raise Refused(why)
    return change


def _require_approver(approver: Actor, change: Change) -> None:
    """Whoever approves must be able to open all of it, and to make it by hand."""
    if not opens_all(approver, anchors_of(change.entries)):
        raise Refused("Someone who can open everything that it touches has to approve it.")
    for permissions, overrides in change.actor.demands:
        if permissions:
            approver.require_any(permissions, overrides)
        else:
            approver.require_admin("approve this")
