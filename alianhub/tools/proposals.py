"""Following a call that waits."""

from typing import NotRequired

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.agents.proposals import State, approval_url, next_step, own_proposal, state_of
from alianhub.tools.registry import DATA, tool
from alianhub.work.inputs import Input, Name


class OnProposal(Input):
    proposal_id: Name


class Declined(TypedDict):
    reason: str | None


class ProposalState(TypedDict):
    proposalId: str
    state: str
    what: str
    changes: int
    filedAt: str
    next: str
    approvalUrl: NotRequired[str]
    changesApplied: NotRequired[int]
    declined: NotRequired[Declined]


@tool(
    "proposal.get",
    "What became of a call of yours that waited for approval, and what to do next.",
    scope=Scope.TASKS_READ,
    settings=(DATA,),
    toolset="core",
)
def proposal_get(actor: Actor, args: OnProposal) -> ProposalState:
    actor.require(Permission.TASK_LIST)
    proposal = own_proposal(actor, args.proposal_id)
    state = state_of(proposal)
    answer: ProposalState = {
        "proposalId": proposal.id,
        "state": state.value,
        "what": proposal.tool,
        "changes": proposal.change_count,
        "filedAt": actor.local(proposal.filed_at),
        "next": next_step(proposal),
    }
    if state is State.WAITING:
        answer["approvalUrl"] = approval_url(actor, proposal.id)
    elif state is State.APPLIED:
        answer["changesApplied"] = proposal.change_count
    elif state is State.DECLINED:
        answer["declined"] = {"reason": proposal.decline_reason}
    return answer
