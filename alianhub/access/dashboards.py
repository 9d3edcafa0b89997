"""Who can open a dashboard."""

from sqlalchemy import and_, case, false, literal, or_

from alianhub.access import visibility as sql
from alianhub.access.own import DESK
from alianhub.access.things import Thing
from alianhub.storage.dashboards import dashboards
from alianhub.storage.projects import projects

DASHBOARDS = dashboards.outerjoin(projects, projects.c.id == dashboards.c.project_id)
DASHBOARD_REACHED = and_(
    sql.flag("viewer_sees_tasks"),
    sql.VIEWER_IS_UNLIMITED,
    dashboards.c.workspace_id == sql.VIEWER_WORKSPACE,
    or_(
        dashboards.c.owner_id == sql.VIEWER,
        and_(dashboards.c.shared, or_(dashboards.c.project_id.is_(None), sql.PROJECT_VISIBLE)),
    ),
)

DASHBOARD = Thing(
    "dashboard",
    dashboards,
    DASHBOARDS,
    DASHBOARD_REACHED,
    dashboards.c.name,
    path="/dashboards/{}",
    private_to=case((dashboards.c.shared == false(), dashboards.c.owner_id)),
    container_kind=literal(DESK.kind),
    container_id=dashboards.c.owner_id,
)
