"""Cards about tasks, projects and sprints."""

from collections import Counter
from datetime import date, timedelta

from sqlalchemy import bindparam, case, exists, func, or_, select

from alianhub.access import visibility as sql
from alianhub.storage.projects import lists, projects, statuses
from alianhub.storage.query import Query, one_of
from alianhub.storage.tasks import task_assignees, task_relations, tasks
from alianhub.work.dashboards.figures import (
    IN_PROJECT,
    LIVE_TASK,
    OPEN_TASK,
    OWN_IN_PROJECT,
    Asking,
    Chart,
    Figures,
    short,
)
from alianhub.work.lists import lists_of
from alianhub.work.statuses import StatusType
from alianhub.work.tasks.finding import TASK_ROWS

TASKS_LISTED = 8
STATUSES_DRAWN = 12
SPRINTS_DRAWN = 8
MAX_BURNDOWN_DAYS = 120

_WITH_STATUS = sql.TASKS.join(statuses, statuses.c.id == tasks.c.status_id)
_THESE = Query(
    TASK_ROWS.where(one_of(tasks.c.id, "ids")).order_by(tasks.c.due_date.nulls_last(), tasks.c.id)
)
_DUE = (
    select(tasks.c.id, tasks.c.due_date)
    .select_from(sql.TASKS)
    .where(tasks.c.due_date <= bindparam("horizon"), *OPEN_TASK)
    .order_by(tasks.c.due_date, tasks.c.id)
)
_OWN_DUE = Query(
    _DUE.join(task_assignees, task_assignees.c.task_id == tasks.c.id).where(
        task_assignees.c.user_id == sql.VIEWER,
        task_assignees.c.workspace_id == sql.VIEWER_WORKSPACE,
        task_assignees.c.urgency > "",
    )
)
_OWN_DUE_IN_PROJECT = Query(_DUE.where(*OWN_IN_PROJECT))
_open = (
    select(tasks.c.id, tasks.c.due_date, statuses.c.type)
    .select_from(_WITH_STATUS)
    .where(*OPEN_TASK)
    .subquery()
)
# The tables inside mean the blocker: only one that the viewer can open counts.
_blocked = (
    exists()
    .select_from(sql.TASKS.join(task_relations, task_relations.c.task_id == tasks.c.id))
    .where(
        task_relations.c.other_id == _open.c.id,
        task_relations.c.type == "blocks",
        sql.TASK_VISIBLE,
        tasks.c.closed_at.is_(None),
        tasks.c.archived_at.is_(None),
    )
    .correlate(_open)
)
_RISKS = ("Overdue", "Blocked", "Not started")
_risk = case(
    (_open.c.due_date < bindparam("today"), 0),
    (_blocked, 1),
    ((_open.c.type == StatusType.OPENING.value) & (_open.c.due_date <= bindparam("horizon")), 2),
)
_AT_RISK = Query(
    select(_open.c.id, _risk.label("risk"))
    .where(_risk.is_not(None))
    .order_by(_open.c.due_date.nulls_last(), _open.c.id)
)
_BY_STATUS = Query(
    select(func.min(statuses.c.name).label("name"), func.count().label("tasks"))
    .select_from(_WITH_STATUS)
    .where(
        *LIVE_TASK,
        or_(
            tasks.c.closed_at.is_(None),
            (tasks.c.closed_at >= bindparam("since")) & (tasks.c.closed_at < bindparam("until")),
        ),
    )
    .group_by(statuses.c.folded)
    .order_by(func.min(statuses.c.position), statuses.c.folded)
)
_in_project = tasks.join(lists, lists.c.id == tasks.c.list_id)
_has_task = (
    exists()
    .select_from(_in_project)
    .where(tasks.c.project_id == projects.c.id, *LIVE_TASK)
    .correlate(projects)
)
_PULSE = Query(
    select(
        projects.c.name,
        _has_task.where(tasks.c.closed_at.is_(None)).label("active"),
        _has_task.where(
            tasks.c.updated_at >= bindparam("since"), tasks.c.updated_at < bindparam("until")
        ).label("worked_on"),
    )
    .where(sql.PROJECT_VISIBLE, IN_PROJECT)
    .order_by(projects.c.folded)
)
_IN_SPRINT = Query(
    select(tasks.c.story_points, tasks.c.closed_at)
    .select_from(sql.TASKS)
    .where(tasks.c.list_id == bindparam("list_id"), *LIVE_TASK)
)


def due_soon(asking: Asking) -> Figures:
    today = asking.viewer.today
    query = _OWN_DUE_IN_PROJECT if asking.project_id else _OWN_DUE
    due = asking.rows(query, horizon=today + timedelta(7))
    if not due:
        return Figures(note="Nothing of yours is late, or due in the next seven days.")
    counts = Counter(max(-1, (row.due_date - today).days) for row in due)
    labels = ["Late", *(short(today + timedelta(n)) for n in range(8))]
    listed = asking.rows(_THESE, ids=[row.id for row in due[:TASKS_LISTED]])
    return Figures(
        Chart("bar", labels, {"Tasks": [counts[n] for n in range(-1, 8)]}),
        [(task, "Late" if task.due_date < today else short(task.due_date)) for task in listed],
    )


def at_risk(asking: Asking) -> Figures:
    risks = dict(asking.rows(_AT_RISK, horizon=asking.viewer.today + timedelta(2)))
    if not risks:
        return Figures(note="Nothing is overdue, blocked, or unstarted and due within two days.")
    counts, listed = Counter(risks.values()), asking.rows(_THESE, ids=[*risks][:TASKS_LISTED])
    return Figures(
        Chart("bar", [*_RISKS], {"Tasks": [counts[n] for n in range(len(_RISKS))]}),
        [(task, _RISKS[risks[task.id]]) for task in listed],
    )


def tasks_by_status(asking: Asking) -> Figures:
    counts = asking.rows(_BY_STATUS)
    if not counts:
        return Figures(note="No open tasks, and none closed in this period.")
    if rest := counts[STATUSES_DRAWN:]:
        counts = [*counts[:STATUSES_DRAWN], ("Other statuses", sum(row.tasks for row in rest))]
    chart = Chart("bar", [name for name, _ in counts], {"Tasks": [count for _, count in counts]})
    return Figures(chart, note="Tasks that are open now, and those closed in the period.")


def project_pulse(asking: Asking) -> Figures:
    rows = asking.rows(_PULSE)
    worked_on = sum(row.worked_on for row in rows)
    idle = [row.name for row in rows if row.active and not row.worked_on]
    counts: list[float | None] = [sum(row.active for row in rows), worked_on, len(idle)]
    named = ", ".join(idle[:TASKS_LISTED]) + (", …" if len(idle) > TASKS_LISTED else "")
    note = "Active: has open tasks. Worked on: a task last changed in the period."
    return Figures(
        Chart("bar", ["Active", "Worked on", "Idle"], {"Projects": counts}),
        note=f"{note} Idle: {named}." if idle else note,
    )


def burndown(asking: Asking) -> Figures:
    running = [s for s in lists_of(asking.viewer, asking.project_id or "") if s.state == "active"]
    if not running or not (running[0].start_date and running[0].end_date):
        return Figures(note="No sprint with dates is running in this project.")
    sprint, today = running[0], asking.viewer.today
    rows = asking.rows(_IN_SPRINT, list_id=sprint.id)
    in_points = any(row.story_points for row in rows)
    closed: Counter[date | None] = Counter()
    for row in rows:
        closed[row.closed_at and asking.day_of(row.closed_at)] += (
            (row.story_points or 0) if in_points else 1
        )
    total, length = closed.total(), (sprint.end_date - sprint.start_date).days
    days = [sprint.start_date + timedelta(n) for n in range(min(length, MAX_BURNDOWN_DAYS) + 1)]
    series: dict[str, list[float | None]] = {
        "Remaining": [
            total - sum(size for at, size in closed.items() if at and at <= day)
            if day <= today
            else None
            for day in days
        ],
        "Even pace": [round(total * (1 - n / max(1, length)), 1) for n in range(len(days))],
    }
    note = f"{sprint.name}, in {'story points' if in_points else 'tasks'}."
    return Figures(Chart("line", [*map(short, days)], series), note=note)


def velocity(asking: Asking) -> Figures:
    every = lists_of(asking.viewer, asking.project_id or "", with_archived=True)
    done = sorted((s for s in every if s.completed_at), key=lambda s: s.completed_at)[
        -SPRINTS_DRAWN:
    ]
    if not done:
        return Figures(note="No sprint has been completed in this project.")
    series = {
        "Committed": [s.committed_points for s in done],
        "Completed": [s.completed_points for s in done],
    }
    return Figures(Chart("bar", [s.name for s in done], series), note="Story points.")
