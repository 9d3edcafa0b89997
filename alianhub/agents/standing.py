"""Standing approvals ("Always do this"), each for one connection, tool and project."""

from datetime import timedelta

from sqlalchemy import and_, bindparam, or_, select, update

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import RoleKind
from alianhub.access.things import PROJECT
from alianhub.agents.connections import connection_of
from alianhub.agents.policies import touched_projects
from alianhub.errors import NotFound
from alianhub.journal import Change, Entry
from alianhub.storage.accounts import users
from alianhub.storage.connections import connections
from alianhub.storage.projects import projects
from alianhub.storage.proposals import standing_approvals as standing
from alianhub.storage.query import Query, Row, insert_into, with_defaults
from alianhub.storage.workspaces import members, roles

LASTS = timedelta(days=90)

# For each policy, how strict a value is.
_STRICTNESS = {
    "agents_mode": ("single_task", "propose_all").index,
    "agents_done": ("yes", "approval", "never").index,
    "agents_brake": lambda tasks: -(tasks or 1000),
}

_makers = users.alias("makers")
_now = bindparam("now", type_=standing.c.ends_at.type)
# It holds only while its maker could still make it.
_LIVE = (
    select(
        standing,
        connections.c.name.label("agent_name"),
        users.c.name.label("person"),
        _makers.c.name.label("maker"),
        projects.c.name.label("project_name"),
    )
    .select_from(
        standing.join(connections, connections.c.id == standing.c.connection_id)
        .join(projects, projects.c.id == standing.c.project_id)
        .join(users, users.c.id == connections.c.user_id)
        .join(_makers, _makers.c.id == standing.c.created_by)
        .join(
            members,
            and_(
                members.c.user_id == standing.c.created_by,
                members.c.workspace_id == connections.c.workspace_id,
            ),
        )
        .join(roles, roles.c.id == members.c.role_id)
    )
    .where(
        standing.c.ends_at > _now,
        connections.c.revoked_at.is_(None),
        or_(connections.c.expires_at.is_(None), connections.c.expires_at > _now),
        members.c.removed_at.is_(None),
        or_(
            standing.c.created_by == connections.c.user_id,
            roles.c.kind == RoleKind.OWNER.value,
            roles.c.kind == RoleKind.ADMIN.value,
        ),
        sql.PROJECT_VISIBLE,
    )
)
_SAME = [standing.c[name] == bindparam(name) for name in ("connection_id", "project_id", "tool")]
_COVERING = Query(_LIVE.where(*_SAME).limit(1))
_REVIEWABLE = Query(
    _LIVE.where(or_(sql.VIEWER_IS_ADMIN, connections.c.user_id == sql.VIEWER)).order_by(
        standing.c.id.desc()
    )
)


def covering(change: Change) -> str | None:
    """The id of the approval on file for an agent's change in one project."""
    agent = change.actor
    [project_id] = touched_projects(change)
    scope = {"connection_id": connection_of(agent).id, "project_id": project_id}
    found = agent.one(_COVERING, **scope, tool=change.action, now=agent.now)
    return found.id if found else None


def may_grant(viewer: Actor, proposal: Row) -> bool:
    return viewer.is_admin or viewer.user_id == proposal.user_id


def grant(maker: Actor, change: Change) -> None:
    [project_id] = touched_projects(change)
    agent = change.actor
    scope = {"connection_id": connection_of(agent).id, "project_id": project_id}
    _end(maker, **scope, tool=change.action)
    row = {"tool": change.action, "created_by": maker.user_id, "ends_at": maker.now + LASTS}
    maker.db.run(insert_into(standing), with_defaults(standing, row | scope))
    text = f"{agent.signature} may run {change.action} here unasked for {LASTS.days} days."
    _record(maker, "standing_approval_create", project_id, text)


def reviewable(viewer: Actor) -> list[Row]:
    """Those of the viewer's own agents; for an admin, everyone's."""
    return viewer.all(_REVIEWABLE, now=viewer.now)


def remove(viewer: Actor, standing_id: str) -> None:
    found = next((row for row in reviewable(viewer) if row.id == standing_id), None)
    if found is None:
        raise NotFound("standing approval")
    _end(viewer, id=found.id)
    text = f"{found.agent_name} must ask again before running {found.tool} here."
    _record(viewer, "standing_approval_remove", found.project_id, text)


def _end(actor: Actor, **where: str) -> None:
    live = update(standing).filter_by(**where).where(standing.c.ends_at > actor.now)
    actor.db.run(live.values(ends_at=actor.now))


def _record(actor: Actor, action: str, project_id: str, text: str) -> None:
    change = Change(actor, action)
    change.note(PROJECT(project_id), text)
    change.seal(subject=PROJECT(project_id))


@journal.on_sealed
def _end_when_policy_tightens(change: Change) -> None:
    for entry in change.entries:
        if entry.kind.table is projects and _tightens(entry):
            _end(change.actor, project_id=entry.row_id)


def _tightens(entry: Entry) -> bool:
    old, new = entry.old or {}, entry.new or {}
    changed = _STRICTNESS.keys() & old.keys() & new.keys()
    return any(_STRICTNESS[name](new[name]) > _STRICTNESS[name](old[name]) for name in changed)
