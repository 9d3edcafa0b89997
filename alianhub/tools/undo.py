"""Taking back one's own change."""

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.taking_back import undo_own
from alianhub.agents.tool import Rating, Reach, WriteArguments
from alianhub.tools.registry import TOOLS, tool
from alianhub.work.inputs import Name


class UndoArguments(WriteArguments):
    audit_id: Name


class Undone(TypedDict):
    reverted: int
    kept: list[str]


@tool(
    "change.undo",
    'Take back a change of yours, by its auditId or "last". Later edits stay. One that a person '
    "approved waits for approval again.",
    scope=Scope.TASKS_WRITE,
    toolset="approvals",
    rating=Rating(Reach.TASK, repeatable=False),
)
def change_undo(actor: Actor, args: UndoArguments) -> Undone:
    report = undo_own(actor, TOOLS, args.audit_id)
    return {"reverted": report.reverted, "kept": report.kept}
