"""Running a proposal's call again, for its card or its approval."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, cast

from alianhub.access.actor import Actor
from alianhub.agents.connections import load_agent
from alianhub.agents.decide import Case, Verdict, decide
from alianhub.agents.policies import case_of, once_approved
from alianhub.agents.proposals import (
    revision_of,
)
from alianhub.agents.tool import Catalogue, Rating, WriteArguments
from alianhub.errors import Conflict, Refused, SignedOut
from alianhub.journal import Change
from alianhub.journal.describe import Description, describe
from alianhub.journal.entry import digest_of
from alianhub.storage.query import Row


def run_again(
    viewer: Actor, tools: Catalogue, proposal: Row, raw: dict[str, Any]
) -> tuple[Change, Case, WriteArguments]:
    """The call as its agent would make it now, with its names and dates as they were meant."""
    try:
        agent = load_agent(viewer.install, viewer.db, proposal.connection_id)
    except SignedOut:
        raise Refused("The connection that asked for this has ended.") from None
    agent.pins, agent.asked_at = dict(proposal.pins), proposal.filed_at
    agent.approver = viewer
    # Later than the asking even if a clock went back, since that marks a run as approved.
    agent.now = max(agent.now, agent.asked_at + timedelta(microseconds=1))
    tool = tools[proposal.tool]
    arguments = cast(WriteArguments, tool.admit(agent, raw))
    with Change(agent, tool.name, proposal.reason) as change:
        result = tool.run(agent, arguments)
    change.result = result if tool.rating and tool.rating.reports else None
    if not change.entries:
        raise Conflict("It would change nothing now, so there is nothing to approve.")

    case = once_approved(case_of(agent, cast(Rating, tool.rating), change))
    # It was held, so an app must still hold the grant that let it ask.
    verdict, why = decide(replace(case, rating=replace(case.rating, always_waits=True)))
    if verdict is Verdict.REFUSE:
        lapsed = decide(replace(case, is_app=False)).verdict is not Verdict.REFUSE
        raise Refused("The app no longer has the permission to ask for this." if lapsed else why)
    return change, case, arguments


def require_approver(approver: Actor, change: Change, shown: Description | None = None) -> None:
    """Whoever approves must be able to open all of it, and to make it by hand."""
    if (shown or describe(approver, change.entries)).hidden:
        raise Refused("Someone who can open everything that it touches has to approve it.")
    for entry in change.entries:
        entry.kind.guard(approver, entry)
    approver.meet(change.actor.demands)


def shown_digest(proposal: Row, change: Change) -> str:
    """What a card stands for. The entries' digest alone would miss an edit to a time of day."""
    return digest_of(change.entries) + revision_of(proposal)
