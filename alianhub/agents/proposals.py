"""Filing a call that has to wait, and telling its agent what became of it."""

from enum import StrEnum
from typing import Any

from sqlalchemy import bindparam, select

from alianhub.access.actor import Actor
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.agents.connections import connection_of
from alianhub.agents.tool import Result, Tool, WriteArguments
from alianhub.errors import NotFound
from alianhub.journal import Change, Outcome
from alianhub.journal.entry import anchors_of
from alianhub.storage.accounts import users
from alianhub.storage.connections import connections
from alianhub.storage.journal import changes
from alianhub.storage.proposals import proposal_anchors, proposals
from alianhub.storage.query import Query, Row, insert_into, with_defaults


class State(StrEnum):
    WAITING = "waiting"
    APPLIED = "applied"
    DECLINED = "declined"
    UNDONE = "undone"


_NEXT_STEP = {
    State.WAITING: "Nothing has changed yet. Give the person approvalUrl, and go on with other "
    "work; do not send the call again.",
    State.APPLIED: "The change has been made. Go on.",
    State.DECLINED: "A person said no. Do not ask for it again unless they tell you to.",
    State.UNDONE: "It was made, and then a person took it back. Do not make it again.",
}

_deciders = users.alias("deciders")
PROPOSALS = (
    select(
        proposals,
        connections.c.name.label("agent_name"),
        users.c.name.label("person"),
        _deciders.c.name.label("decider"),
        changes.c.undone_by,
    )
    .select_from(
        proposals.join(connections, connections.c.id == proposals.c.connection_id)
        .join(users, users.c.id == proposals.c.user_id)
        .outerjoin(_deciders, _deciders.c.id == proposals.c.decided_by)
        .outerjoin(changes, changes.c.id == proposals.c.change_id)
    )
    .where(proposals.c.workspace_id == VIEWER_WORKSPACE)
)
_OWN = Query(
    PROPOSALS.where(
        proposals.c.id == bindparam("id"), proposals.c.connection_id == bindparam("connection_id")
    )
)


def state_of(proposal: Row) -> State:
    return State.UNDONE if proposal.undone_by else State(proposal.state)


def approval_url(actor: Actor, proposal_id: str) -> str:
    return f"{actor.settings.web_address}/ai/inbox/{proposal_id}"


def file(actor: Actor, tool: Tool, arguments: WriteArguments, trial: Change, why: str) -> Result:
    """Keep a call for a person to decide. `trial` is its run, already rolled back."""
    anchors = anchors_of(trial.entries)
    row = with_defaults(
        proposals,
        {
            "workspace_id": actor.workspace_id,
            "connection_id": connection_of(actor).id,
            "user_id": actor.user_id,
            "state": State.WAITING.value,
            "tool": tool.name,
            "filed_at": actor.asked_at,
            "change_count": len(trial.entries),
            "waits_because": why,
            "reason": arguments.reason,
            "arguments": arguments.model_dump(mode="json", by_alias=True, exclude_unset=True),
            # What the trial made is gone, and will have other ids next time.
            "pins": {pin: found for pin, found in actor.pins.items() if not _made(trial, found)},
            "preview": [entry.previewed() for entry in trial.entries],
        },
    )
    actor.db.run(insert_into(proposals), row)
    actor.db.run_many(
        insert_into(proposal_anchors),
        ({"proposal_id": row["id"], "subject_kind": k, "subject_id": i} for k, i in anchors),
    )
    filing = Change(actor, tool.name, arguments.reason if len(anchors) == 1 else None)
    filing.proposal_id = row["id"]
    filing.note(anchors[0], why)
    filing.seal(Outcome.WAITING, anchors[0])
    return {
        "ok": False,
        "pending": True,
        "approval": "pending",
        "proposalId": row["id"],
        "proposalRef": f"proposal:{row['id']}",
        "approvalUrl": approval_url(actor, row["id"]),
        "message": f"{why} {_NEXT_STEP[State.WAITING]}",
    }


def _made(trial: Change, row_id: str) -> bool:
    return any(entry.old is None and entry.row_id == row_id for entry in trial.entries)


def own_proposal(actor: Actor, text: str) -> Row:
    proposal_id = text.strip().lower().removeprefix("proposal:")
    proposal = actor.one(_OWN, id=proposal_id, connection_id=connection_of(actor).id)
    if proposal is None:
        raise NotFound("proposal", "Use a proposalId that this same connection was given.")
    return proposal


def next_step(proposal: Row) -> str:
    return _NEXT_STEP[state_of(proposal)]


def brought_up_to_date(actor: Actor, answer: Result) -> Result:
    """A stored answer as it reads now: its proposal may have been decided since."""
    if not answer.get("pending"):
        return answer
    proposal = own_proposal(actor, answer["proposalId"])
    state = state_of(proposal)
    if state is State.WAITING:
        return answer
    decided: dict[str, Any] = {
        "ok": state is State.APPLIED,
        "pending": False,
        "approval": state.value,
        "state": state.value,
        "auditId": proposal.change_id,
        "message": next_step(proposal),
    }
    return {**answer, **decided}
