"""Running one write and judging it, and what its caller is then told."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from alianhub.access.actor import Actor
from alianhub.access.naming import named_things
from alianhub.access.things import WORKSPACE, Ref, locate
from alianhub.agents import standing
from alianhub.agents.decide import Decision, Verdict, could_stand, decide
from alianhub.agents.freshness import require_fresh
from alianhub.agents.policies import case_of
from alianhub.agents.tool import Rating, Result, Tool, WriteArguments, never_available
from alianhub.errors import Problem, Refused
from alianhub.journal import Change, Outcome


@dataclass(frozen=True, slots=True)
class Trial:
    change: Change
    result: Result
    # Why it has to wait, if it does.
    held: str | None

    def applied(self, recorded_as: Change) -> dict[str, Any]:
        answer = {
            "ok": True,
            "auditId": recorded_as.id if self.change.entries else None,
            "result": self.result,
            "undoable": self.change.undoable,
        }
        if self.change.standing_id:
            answer["standingApprovalId"] = self.change.standing_id
        return answer


def try_write(
    actor: Actor, tool: Tool, rating: Rating, arguments: WriteArguments, keep_held: bool = False
) -> Trial:
    """What it wrote stays, unsealed, unless it has to wait. Raises if it fails or is refused."""
    change = Change(actor, tool.name, arguments.reason)
    with actor.db.savepoint() as savepoint:
        with change:
            result = tool.run(actor, arguments)
        verdict, why = _judge(change, rating) if change.entries else (Verdict.APPLY, "")
        if verdict is Verdict.REFUSE:
            raise Refused(why, "Tell the person, and do not look for another way to do it.")
        require_fresh(actor, change.entries)
        if verdict is Verdict.APPLY or keep_held:
            savepoint.keep()
    return Trial(change, result, why if verdict is Verdict.WAIT else None)


def _judge(change: Change, rating: Rating) -> Decision:
    case = case_of(change.actor, rating, change)
    decision = decide(case)
    if decision.verdict is Verdict.WAIT and could_stand(case):
        change.standing_id = standing.covering(change)
        return decide(replace(case, standing=change.standing_id is not None))
    return decision


def explain(problem: Problem) -> dict[str, Any]:
    advice = {"next": problem.advice} if problem.advice else {}
    return {"error": problem.message, **advice, **problem.facts}


def record_refusal(
    actor: Actor, tool: Tool, refusal: Refused, reason: str | None, named: Sequence[Ref] = ()
) -> dict[str, Any]:
    actor.db.start_writing(actor.workspace_id)
    subject = _most_particular(actor, named or named_things(actor))
    # Without a subject to decide who may read it, the agent's reason is not kept.
    change = Change(actor, tool.name, reason if subject else None)
    subject = subject or WORKSPACE(actor.workspace_id)
    change.note(subject, refusal.message)
    change.seal(Outcome.REFUSED, subject)
    return {
        "refused": True,
        "action": tool.action,
        "reason": refusal.message,
        **explain(refusal),
        "auditId": change.id,
        "neverAvailable": never_available(actor),
    }


def _most_particular(actor: Actor, named: Sequence[Ref]) -> Ref | None:
    """Of the things that the call named, and that outlived its rollback."""
    refs = (
        ref for kind in ("task", "page", "list", "project") for ref in named if ref.kind == kind
    )
    return next((ref for ref in refs if locate(actor.db, ref)), None)
