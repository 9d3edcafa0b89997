"""Several writes in one call: applied one by one on a single task, or filed as one request."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.access.things import TASK, Ref, locate
from alianhub.agents import filing
from alianhub.agents.connections import connection_of
from alianhub.agents.policies import touched_projects
from alianhub.agents.proposals import tally
from alianhub.agents.tool import BatchArguments, Rating, Result, Step, Tool, WriteArguments
from alianhub.agents.trial import explain, record_refusal, try_write
from alianhub.errors import Invalid, Problem, Refused
from alianhub.journal import Change
from alianhub.journal.change import open_change
from alianhub.work.tasks.finding import find_task

MAX_ON_ONE_TASK = 25
MAX_STEPS = 50
_CREATING = ("task_create", "subtask_create")
_WHY = "A batch that names more than one task needs a person's approval."

Item = dict[str, Any]


def run_batch(actor: Actor, tool: Tool, batch: BatchArguments) -> Result:
    steps = batch.steps()
    if len(steps) > MAX_STEPS:
        advice = f"Send batches of up to {MAX_STEPS}; each is one approval."
        raise Invalid(f"A batch holds at most {MAX_STEPS} operations.", advice)
    # By spelling first, so that a batch past its limit is refused before anything is read.
    spellings = {_spelling(step, position) for position, step in enumerate(steps)}
    if len(spellings) > 1 and len({_target(actor, spelling) for spelling in spellings}) > 1:
        return _file_whole(actor, tool, batch, steps)
    if len(steps) > MAX_ON_ONE_TASK:
        advice = f"Send up to {MAX_ON_ONE_TASK} at a time; one task_update sets several fields."
        raise Invalid(f"A batch on one task holds at most {MAX_ON_ONE_TASK} operations.", advice)
    return _apply_each(actor, tool, batch, steps)


def run_approved(actor: Actor, batch: BatchArguments) -> int:
    """Make each step that can still be made, and return how many. The card shows which."""
    change, steps = open_change(), batch.steps()
    for number, step in enumerate(steps, 1):
        written = len(change.entries)
        try:
            with change.attempt():
                tool, _rating, arguments = _admit_to_wait(actor, step, batch)
                tool.run(actor, arguments)
        except Problem as problem:
            change.left_out.append(f"Operation {number}: {problem.message}")
        if len(change.entries) > written:
            change.made_parts.append(number - 1)
    return len(steps) - len(change.left_out)


def _spelling(step: Step, position: int) -> str | int:
    """The task that a step names. One that creates a task, or names none, stands alone."""
    named = step.arguments.get("taskId")
    creates = step.tool is not None and step.tool.name in _CREATING
    return named if isinstance(named, str) and "\0" not in named and not creates else position


def _target(actor: Actor, spelling: str | int) -> Ref | str | int:
    if isinstance(spelling, str):
        with suppress(Problem):
            return TASK(find_task(actor, spelling).id)
    return spelling


def _lists(actor: Actor, steps: list[Step]) -> set[Ref | None]:
    targets = {_target(actor, _spelling(step, position)) for position, step in enumerate(steps)}
    places = (locate(actor.db, target) for target in targets if isinstance(target, Ref))
    return {place.container for place in places if place}


def _admit(actor: Actor, step: Step, batch: BatchArguments) -> tuple[Tool, Rating, WriteArguments]:
    if step.tool is None or step.tool.rating is None:
        raise Invalid(f"{step.name} is not a write that a batch can hold.")
    if step.arguments.get("requestId") is not None:
        raise Invalid("requestId: give it to the batch, not to an operation in it.")
    arguments = step.tool.admit(actor, {"reason": batch.reason, **step.arguments})
    return step.tool, step.tool.rating, cast(WriteArguments, arguments)


def _admit_to_wait(
    actor: Actor, step: Step, batch: BatchArguments
) -> tuple[Tool, Rating, WriteArguments]:
    tool, rating, arguments = _admit(actor, step, batch)
    # The batch's own grant files whatever has no grant of its own.
    grant = rating.filed_with or Scope.TASKS_MANAGE
    if connection_of(actor).is_app and not actor.holds(grant):
        raise Refused(f"Without {grant} this app cannot ask for approval of {tool.name}.")
    return tool, replace(rating, filed_with=grant), arguments


def _failure(actor: Actor, step: Step, position: int, problem: Problem) -> Item:
    if isinstance(problem, Refused) and step.tool:
        target = _target(actor, _spelling(step, position))
        named = [target] if isinstance(target, Ref) else []
        return {"ok": False, **record_refusal(actor, step.tool, problem, None, named)}
    return {"ok": False, **explain(problem)}


def _apply_each(actor: Actor, tool: Tool, batch: BatchArguments, steps: list[Step]) -> Result:
    group, items = Change(actor, tool.name, batch.reason), []
    for position, step in enumerate(steps):
        try:
            step_tool, rating, arguments = _admit(actor, step, batch)
            trial = try_write(actor, step_tool, rating, arguments)
            if trial.held:
                items.append(dict(filing.file(actor, step_tool, arguments, trial.held)))
            else:
                group.absorb(trial.change)
                items.append(trial.applied(group))
        except Problem as problem:
            items.append(_failure(actor, step, position, problem))
    if group.entries:
        group.seal()
    return _summary(steps, items, group)


def _file_whole(actor: Actor, tool: Tool, batch: BatchArguments, steps: list[Step]) -> Result:
    failures: dict[int, Problem] = {}
    waiting, projects = [], set()
    # Each step runs on top of those before it, as it will when approved. Then all roll back.
    with actor.db.savepoint():
        for position, step in enumerate(steps):
            try:
                step_tool, rating, arguments = _admit_to_wait(actor, step, batch)
                trial = try_write(actor, step_tool, rating, arguments, keep_held=True)
            except Problem as problem:
                failures[position] = problem
                continue
            if trial.change.entries:
                waiting.append(position)
                projects |= touched_projects(trial.change)
    if len(projects) > 1:
        raise Invalid("A batch that waits stays in one project.", "Send one for each project.")

    kept = batch.only(waiting)
    if len(waiting) < len(steps) and _lists(actor, steps) != _lists(actor, kept.steps()):
        # The reason may speak of a task that was left out, and that the card's readers cannot open.
        kept = kept.model_copy(update={"reason": None})
    filed = filing.file(actor, tool, kept, _WHY) if waiting else {}
    items = [
        _failure(actor, step, position, failures[position])
        if position in failures
        else {"ok": False, "pending": True}
        if position in waiting
        else {"ok": True, "changed": False}
        for position, step in enumerate(steps)
    ]
    return {**_summary(steps, items, None), **filed}


def _summary(steps: list[Step], items: list[Item], group: Change | None) -> dict[str, Any]:
    return {
        **tally(items),
        "auditId": group.id if group and group.entries else None,
        "undoable": bool(group and group.undoable),
        "items": [
            {"index": index, "tool": step.tool.name if step.tool else step.name, **item}
            for index, (step, item) in enumerate(zip(steps, items, strict=True))
        ],
    }
