"""Who can read a goal."""

from sqlalchemy import and_, case, exists, func, literal, or_

from alianhub.access import visibility as sql
from alianhub.access.things import Thing
from alianhub.storage.goals import goal_people, goal_sources, goal_targets, goals
from alianhub.storage.projects import lists, projects
from alianhub.storage.tasks import tasks

NAMES_VIEWER = (
    exists()
    .where(goal_people.c.goal_id == goals.c.id, goal_people.c.user_id == sql.VIEWER)
    .correlate_except(goal_people)
)
_counted = (
    goal_sources.join(goal_targets, goal_targets.c.id == goal_sources.c.target_id)
    .outerjoin(tasks, tasks.c.id == goal_sources.c.task_id)
    .join(lists, lists.c.id == func.coalesce(goal_sources.c.list_id, tasks.c.list_id))
    .join(projects, projects.c.id == lists.c.project_id)
)
_counts = (
    exists()
    .select_from(_counted)
    .where(goal_sources.c.goal_id == goals.c.id, goal_targets.c.trashed_at.is_(None))
    .correlate_except(_counted)
)
GOAL_REACHED = and_(
    sql.flag("viewer_sees_tasks"),
    goals.c.workspace_id == sql.VIEWER_WORKSPACE,
    or_(
        goals.c.owner_id == sql.VIEWER,
        and_(goals.c.sharing != "private", NAMES_VIEWER),
        and_(goals.c.sharing == "workspace", ~sql.flag("viewer_is_guest")),
    ),
    # A connection kept to some projects reads only a goal that counts work, all of it in those.
    or_(sql.VIEWER_IS_UNLIMITED, and_(_counts, ~_counts.where(~sql.PROJECT_REACHED))),
)

GOAL = Thing(
    "goal",
    goals,
    goals,
    GOAL_REACHED,
    goals.c.name,
    path="/goals/{}",
    private_to=case((goals.c.sharing == "private", goals.c.owner_id)),
    container_kind=literal("workspace"),
    container_id=goals.c.workspace_id,
)
TARGET = Thing(
    "target",
    goal_targets,
    goal_targets.join(goals, goals.c.id == goal_targets.c.goal_id),
    GOAL_REACHED,
    goal_targets.c.name,
)
