"""Where to look for someone who can open few lists.

Walking a workspace's tasks in order, and passing over those that are hidden, is quick only for
someone who sees many of them.
"""

from typing import Any

from sqlalchemy import bindparam, false, func, select, union

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import RoleKind
from alianhub.storage.connections import connection_projects
from alianhub.storage.lookups import with_id
from alianhub.storage.projects import lists, project_members, projects
from alianhub.storage.query import Query
from alianhub.storage.tallies import tallies

FEW_PROJECTS, FEW_LISTS = 30, 300
# As many as are quick to sort.
FEW_TASKS = 3000

_held = select(func.coalesce(func.sum(tallies.c.tasks), 0)).where(tallies.c.list_id == lists.c.id)
_LISTS = Query(
    select(lists.c.id, lists.c.project_id, _held.label("tasks"))
    .select_from(sql.LISTS)
    .where(with_id(lists.c.project_id, "ids"), sql.checked(sql.LIST_VISIBLE))
    .limit(FEW_LISTS + 1)
)
_public = select(projects.c.id).where(
    projects.c.workspace_id == sql.VIEWER_WORKSPACE, projects.c.private == false()
)
_joined = select(project_members.c.project_id).where(project_members.c.user_id == sql.VIEWER)
_OPEN_PROJECTS = Query(
    union(*(select(part.limit(FEW_PROJECTS + 1).subquery()) for part in (_public, _joined)))
)
_KEPT_TO = Query(
    select(connection_projects.c.project_id).where(
        connection_projects.c.connection_id == bindparam("viewer_limited_by")
    )
)


def narrowing(actor: Actor, project_id: str | None) -> dict[str, Any]:
    """Conditions that leave out no task that the actor can open, and have a narrower index."""
    if project_id:
        # Within a project, it is a guest who is likely to be shut out of most.
        ids = [project_id] if actor.role == RoleKind.GUEST else None
    elif actor.connection and actor.connection.limited:
        ids = [row[0] for row in actor.all(_KEPT_TO)]
    else:
        ids = None if actor.is_admin else [row[0] for row in actor.all(_OPEN_PROJECTS)]
    if ids is None or len(ids) > FEW_PROJECTS:
        return {}
    found = actor.all(_LISTS, ids=ids)
    if len(found) <= FEW_LISTS and sum(row.tasks for row in found) <= FEW_TASKS:
        return {"among_lists": [row.id for row in found]}
    return {"only_project": ids[0]} if len(ids) == 1 and not project_id else {}
