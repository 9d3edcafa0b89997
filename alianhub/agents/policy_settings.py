"""Setting how far agents may go. Only an owner or admin can, and only in the browser."""

from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.storage.query import Query, Row
from alianhub.storage.workspaces import workspaces
from alianhub.work.inputs import BlankIsNull, Input
from alianhub.work.projects import PROJECT_ROW
from alianhub.work.workspaces import WORKSPACE_ROW

_WORKSPACE = Query(
    select(workspaces.c.agents_paused, workspaces.c.check_before_done).where(
        workspaces.c.id == VIEWER_WORKSPACE
    )
)


class ProjectRules(Input):
    """Only what is sent changes."""

    agents_done: Literal["never", "approval", "yes"] = "approval"
    agents_mode: Literal["single_task", "propose_all"] = "single_task"
    agents_paused: bool = False
    agents_at_once: Annotated[int, Field(ge=1, le=20)] = 3
    agents_brake: Annotated[Annotated[int, Field(ge=1, le=100)] | None, BlankIsNull] = None


class WorkspaceRules(Input):
    """Only what is sent changes."""

    agents_paused: bool = False
    check_before_done: bool = False


def workspace_rules(actor: Actor) -> Row:
    return actor.all(_WORKSPACE)[0]


def set_project_rules(actor: Actor, project: Row, rules: ProjectRules) -> None:
    actor.require_admin("change what agents may do")
    journal.update(PROJECT_ROW, project.id, **rules.model_dump(exclude_unset=True))


def set_workspace_rules(actor: Actor, rules: WorkspaceRules) -> None:
    actor.require_admin("change what agents may do")
    journal.update(WORKSPACE_ROW, actor.workspace_id, **rules.model_dump(exclude_unset=True))
