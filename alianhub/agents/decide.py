"""Whether an agent's write applies, waits or is refused. A pure function of the facts."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from alianhub.access.permissions import Scope
from alianhub.agents.tool import Rating, Reach
from alianhub.journal import Effect


class Verdict(IntEnum):
    """In order of strictness."""

    APPLY = 0
    WAIT = 1
    REFUSE = 2


class Decision(NamedTuple):
    verdict: Verdict
    # Empty when nothing held it.
    why: str


class ProjectPolicy(NamedTuple):
    # "never", "approval" or "yes".
    agents_done: str = "approval"
    # "single_task" or "propose_all".
    agents_mode: str = "single_task"
    agents_paused: bool = False
    # This write would take the connection past the project's number of tasks in ten minutes.
    braking: bool = False


class WorkspacePolicy(NamedTuple):
    agents_paused: bool = False
    check_before_done: bool = False


@dataclass(frozen=True)
class Case:
    rating: Rating
    scopes: frozenset[Scope]
    is_app: bool
    taint_routing: bool
    holds_drastic: bool
    # What the run did, and the policy of every project that it touched.
    effects: frozenset[Effect] = frozenset()
    projects: tuple[ProjectPolicy, ...] = ()
    workspace: WorkspacePolicy = WorkspacePolicy()  # noqa: RUF009
    undoable: bool = True
    # An "Always do this" is on file for this connection, tool and project.
    standing: bool = False


def decide(case: Case) -> Decision:
    if why := _why_refused(case):
        return Decision(Verdict.REFUSE, why)
    why = _why_held(case)
    if why is None:
        return Decision(Verdict.APPLY, "")
    if case.is_app and case.rating.filed_with not in case.scopes:
        grant = case.rating.filed_with
        cannot = f"without {grant} this app cannot ask" if grant else "an app cannot ask"
        return Decision(Verdict.REFUSE, f"{why} A person has to do it, as {cannot} for approval.")
    if case.standing and could_stand(case):
        return Decision(Verdict.APPLY, why)
    return Decision(Verdict.WAIT, why)


def could_stand(case: Case) -> bool:
    """Whether "Always do this" can cover it: an ordinary, undoable change in one project."""
    rating = case.rating
    ordinary = rating.repeatable and not rating.always_waits and not case.effects
    contained = len(case.projects) == 1 and rating.reach is not Reach.WORKSPACE
    return ordinary and contained and case.undoable and not case.projects[0].braking


def _why_refused(case: Case) -> str | None:
    if case.workspace.agents_paused:
        return "Agents are paused in this workspace."
    if any(project.agents_paused for project in case.projects):
        return "Agents are paused in this project."
    if Effect.CLOSES in case.effects:
        if Scope.TASKS_MANAGE not in case.scopes:
            return "Closing a task needs tasks:manage, so a person closes this one."
        if case.workspace.check_before_done:
            return "In this workspace a person checks an agent's work and closes the task."
        if any(project.agents_done == "never" for project in case.projects):
            return "In this project only a person closes a task."
    return None


def _why_held(case: Case) -> str | None:
    rating = case.rating
    if rating.always_waits:
        return "A change of this kind always needs a person's approval."
    if Effect.WIDENS_ACCESS in case.effects:
        return "It lets more people open existing work, which no undo can take back."
    if Effect.CLOSES in case.effects and any(p.agents_done != "yes" for p in case.projects):
        return "In this project, closing a task needs a person's approval."
    if any(project.braking for project in case.projects):
        return "This agent has changed many tasks here in ten minutes, so more need approval."
    if any(project.agents_mode == "propose_all" for project in case.projects):
        return "In this project, every change by an agent needs a person's approval."
    if case.holds_drastic and (rating.drastic or rating.reach is Reach.WORKSPACE):
        return "It is hard to take back or reaches the whole workspace, so it needs approval."
    if case.is_app and case.taint_routing and rating.reach > Reach.TASK:
        return "A connected app's change that reaches past one task needs a person's approval."
    return None
