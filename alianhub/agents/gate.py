"""The one path that every agent call takes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from alianhub.access.actor import Actor
from alianhub.access.naming import named_things
from alianhub.access.things import WORKSPACE, Ref, locate
from alianhub.agents import proposals, replays
from alianhub.agents.connections import connection_of, load_agent
from alianhub.agents.decide import Verdict, decide
from alianhub.agents.freshness import require_fresh
from alianhub.agents.policies import case_of
from alianhub.agents.tool import Rating, Result, Tool, WriteArguments, never_available
from alianhub.errors import Problem, Refused
from alianhub.journal import Change, Outcome
from alianhub.journal.entry import anchors_of


class Answer(NamedTuple):
    body: Result
    # Set when the call failed or was refused.
    problem: Problem | None = None


def call(actor: Actor, tool: Tool, raw: Mapping[str, Any]) -> Answer:
    """Commit afterwards whatever the answer, since a refusal is recorded too.

    Raises SignedOut if the connection ended while the call waited for its turn to write.
    """
    if tool.rating is not None:
        actor = _take_turn(actor)
    reason = None
    try:
        arguments = tool.admit(actor, raw)
        if tool.rating is None:
            return Answer(tool.run(actor, arguments))
        arguments = cast(WriteArguments, arguments)
        reason = arguments.reason
        return Answer(_write(actor, tool, tool.rating, arguments))
    except Refused as refusal:
        return Answer(_refuse(actor, tool, refusal, reason), refusal)
    except Problem as problem:
        return Answer(explain(problem), problem)


def explain(problem: Problem) -> dict[str, Any]:
    advice = {"next": problem.advice} if problem.advice else {}
    return {"error": problem.message, **advice, **problem.facts}


def _take_turn(actor: Actor) -> Actor:
    actor.db.start_writing(actor.workspace_id)
    return load_agent(actor.install, actor.db, connection_of(actor).id)


def _write(actor: Actor, tool: Tool, rating: Rating, arguments: WriteArguments) -> Result:
    if answer := replays.first_answer(actor, tool, arguments):
        return proposals.brought_up_to_date(actor, answer)

    change = Change(actor, tool.name, arguments.reason)
    with actor.db.savepoint() as savepoint:
        with change:
            result = tool.run(actor, arguments)
        verdict, why = Verdict.APPLY, ""
        if change.entries:
            verdict, why = decide(case_of(actor, rating, change))
        if verdict is Verdict.REFUSE:
            raise Refused(why, "Tell the person, and do not look for another way to do it.")
        require_fresh(actor, change.entries)
        if verdict is Verdict.APPLY:
            savepoint.keep()

    if verdict is Verdict.WAIT:
        answer = proposals.file(actor, tool, arguments, change, why)
        anchors = anchors_of(change.entries)
    else:
        if change.entries:
            change.seal()
        audit_id = change.id if change.entries else None
        answer = {"ok": True, "auditId": audit_id, "result": result, "undoable": change.undoable}
        anchors = named_things(actor)
    replays.remember_answer(actor, tool, arguments, answer, anchors)
    return answer


def _refuse(actor: Actor, tool: Tool, refusal: Refused, reason: str | None) -> Result:
    actor.db.start_writing(actor.workspace_id)
    subject = _subject_of_refusal(actor)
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


def _subject_of_refusal(actor: Actor) -> Ref | None:
    """The most particular thing that the call named and that outlived the rollback."""
    named = named_things(actor)
    refs = (
        ref for kind in ("task", "page", "list", "project") for ref in named if ref.kind == kind
    )
    return next((ref for ref in refs if locate(actor.db, ref)), None)
