"""Gathering the facts that `decide` weighs."""

from sqlalchemy import select

from alianhub.access.actor import Actor
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.agents.connections import connection_of
from alianhub.agents.decide import Case, ProjectPolicy, WorkspacePolicy
from alianhub.agents.tool import Rating
from alianhub.journal import Change
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, one_of
from alianhub.storage.workspaces import workspaces

_PROJECT_POLICIES = Query(
    select(*(projects.c[name] for name in ProjectPolicy._fields)).where(
        one_of(projects.c.id, "ids")
    )
)
_WORKSPACE_POLICY = Query(
    select(*(workspaces.c[name] for name in WorkspacePolicy._fields)).where(
        workspaces.c.id == VIEWER_WORKSPACE
    )
)


def case_of(actor: Actor, rating: Rating, change: Change) -> Case:
    """Judged by what the change wrote, so call this before it is rolled back."""
    connection, entries = connection_of(actor), change.entries
    effects = (e.kind.effects(actor.db, e.old, e.new) for e in entries if e.new is not None)
    policies = actor.db.all(_PROJECT_POLICIES, {"ids": touched_projects(change)})
    return Case(
        rating=rating,
        scopes=connection.scopes,
        is_app=connection.is_app,
        taint_routing=actor.settings.agent_taint_routing,
        holds_drastic=actor.settings.mcp_tools_v2,
        effects=frozenset().union(*effects),
        projects=tuple(ProjectPolicy(*policy) for policy in policies),
        workspace=WorkspacePolicy(*actor.all(_WORKSPACE_POLICY)[0]),
    )


def touched_projects(change: Change) -> set[str]:
    """Where each row is, where it was, and where it reaches."""
    found = set()
    for entry in change.entries:
        reached = (change.locate(ref) for ref in entry.kind.also_touches(entry.values))
        found |= {entry.project_id, (entry.old or {}).get("project_id")}
        found |= {whereabouts.project_id for whereabouts in reached}
    return {project_id for project_id in found if project_id}
