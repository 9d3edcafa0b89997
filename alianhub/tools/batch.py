"""Several writes in one call."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.batch import MAX_ON_ONE_TASK, MAX_STEPS, run_approved
from alianhub.agents.tool import BatchArguments, Rating, Reach, Step
from alianhub.tools.registry import MANAGE, find_tool, tool
from alianhub.work.inputs import Input, Name


class Operation(Input):
    tool: Name
    arguments: dict[str, Any]


class Batch(BatchArguments):
    operations: Annotated[list[Operation], Field(min_length=1)]

    def steps(self) -> list[Step]:
        return [_step(operation) for operation in self.operations]

    def only(self, positions: Collection[int]) -> "Batch":
        kept = [operation for n, operation in enumerate(self.operations) if n in positions]
        return self.model_copy(update={"operations": kept})


def _step(operation: Operation) -> Step:
    found = find_tool(operation.tool)
    # What no standing approval may repeat, such as a batch or an undo, no batch may hold.
    fits = found is not None and found.rating is not None and found.rating.repeatable
    return Step(operation.tool, found if fits else None, operation.arguments)


class Made(TypedDict):
    made: int


@tool(
    "tasks.batch",
    f"Run writes in order. Up to {MAX_ON_ONE_TASK} on one task apply one by one. Up to "
    f"{MAX_STEPS} across tasks of one project wait for a single approval.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="core",
    rating=Rating(Reach.TASK, repeatable=False),
)
def tasks_batch(actor: Actor, args: Batch) -> Made:
    """Runs only as a proposal. Until then, the gate takes the steps one at a time."""
    return {"made": run_approved(actor, args)}
