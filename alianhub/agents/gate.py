"""The one path that every agent call takes."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

from alianhub.access.actor import Actor
from alianhub.agents import filing, proposals, replays
from alianhub.agents.batch import run_batch
from alianhub.agents.connections import connection_of, load_agent
from alianhub.agents.sessions.reporting import OnSession
from alianhub.agents.tool import BatchArguments, FileArguments, Rating, Result, Tool, WriteArguments
from alianhub.agents.trial import explain, record_refusal, try_write
from alianhub.errors import Problem, Refused


class Answer(NamedTuple):
    body: Result
    # Set when the call failed or was refused.
    problem: Problem | None = None


def call(
    actor: Actor,
    tool: Tool,
    raw: Mapping[str, Any],
    precondition: Callable[[Actor], None] | None = None,
) -> Answer:
    """Commit afterwards whatever the answer, since a refusal is recorded too.

    `precondition` runs under the write lock, and not for a replay.
    Raises SignedOut if the connection ended while the call waited for its turn to write.
    """
    if issubclass(tool.arguments, FileArguments):
        try:
            raw = cast(FileArguments, tool.admit(actor, raw)).stored(actor)
        except Problem as problem:
            return _failed(actor, tool, problem, None)
        # Storing can take long enough for the token to expire.
        actor.db.commit()
    if tool.rating is not None:
        actor = take_turn(actor)
    reason = None
    try:
        arguments = tool.admit(actor, raw)
        if tool.rating is None:
            return Answer(tool.run(actor, arguments))
        arguments = cast(WriteArguments, arguments)
        reason = arguments.reason
        if answer := replays.first_answer(actor, tool, arguments):
            return Answer(proposals.brought_up_to_date(actor, answer))
        if precondition:
            precondition(actor)
        answer = _write(actor, tool, tool.rating, arguments)
        replays.remember_answer(actor, tool, arguments, answer)
        return Answer(answer)
    except Problem as problem:
        return _failed(actor, tool, problem, reason)


def _failed(actor: Actor, tool: Tool, problem: Problem, reason: str | None) -> Answer:
    if isinstance(problem, Refused):
        return Answer(record_refusal(actor, tool, problem, reason), problem)
    return Answer(explain(problem), problem)


def take_turn(actor: Actor) -> Actor:
    """Take the workspace's write lock, and load the agent again if anything can have changed."""
    if actor.db.go_on_to_write(actor.workspace_id):
        return actor
    return load_agent(actor.install, actor.db, connection_of(actor).id)


def _write(actor: Actor, tool: Tool, rating: Rating, arguments: WriteArguments) -> Result:
    if isinstance(arguments, BatchArguments):
        return run_batch(actor, tool, arguments)
    trial = try_write(actor, tool, rating, arguments)
    if trial.held:
        return filing.file(actor, tool, arguments, trial.held)
    if isinstance(arguments, OnSession):
        # An app that takes delegated tasks reads the session's state from the top of the answer.
        return {**trial.applied(trial.change), **trial.result}
    if trial.change.entries:
        trial.change.seal()
    return trial.applied(trial.change)
