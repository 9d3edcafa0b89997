"""Cards about time. Only owners and admins see what others have logged."""

from collections import defaultdict

from sqlalchemy import bindparam, func, or_, select

from alianhub.access import visibility as sql
from alianhub.access.permissions import RoleKind
from alianhub.storage.accounts import users
from alianhub.storage.query import Query
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.storage.time import time_entries
from alianhub.work.dashboards.figures import (
    IN_PROJECT,
    LIVE_TASK,
    OPEN_TASK,
    OWN_IN_PROJECT,
    Asking,
    Chart,
    Figures,
    hours,
    short,
)
from alianhub.work.people import list_people
from alianhub.work.workdays import week_of

FREE_UNDER_MINUTES = 180
PEOPLE_DRAWN = 15
TASKS_LISTED = 5

_LOGGED = (
    select(
        time_entries.c.user_id,
        users.c.name,
        time_entries.c.task_id,
        time_entries.c.started_at,
        time_entries.c.minutes,
        sql.TASK_KEY.label("key"),
        tasks.c.title,
        tasks.c.estimate_minutes,
    )
    .select_from(
        sql.TASKS.join(time_entries, time_entries.c.task_id == tasks.c.id).join(
            users, users.c.id == time_entries.c.user_id
        )
    )
    .where(
        sql.TASK_VISIBLE,
        IN_PROJECT,
        time_entries.c.trashed_at.is_(None),
        time_entries.c.started_at >= bindparam("since"),
        time_entries.c.started_at < bindparam("until"),
    )
)
_OWN_LOGGED = Query(_LOGGED.where(time_entries.c.user_id == sql.VIEWER))
_ALL_LOGGED = Query(_LOGGED.where(or_(sql.VIEWER_IS_ADMIN, time_entries.c.user_id == sql.VIEWER)))
_start = func.coalesce(tasks.c.start_date, tasks.c.due_date)
_PLANNED = (
    select(
        _start.label("start"),
        tasks.c.due_date,
        tasks.c.assignee_ids,
        func.sum(tasks.c.estimate_minutes).label("minutes"),
    )
    .select_from(sql.TASKS)
    .where(
        _start <= bindparam("last"),
        tasks.c.due_date >= bindparam("first"),
        tasks.c.estimate_minutes > 0,
    )
    .group_by(tasks.c.start_date, tasks.c.due_date, tasks.c.assignee_ids)
)
_OWN_PLANNED = Query(
    _PLANNED.join(task_assignees, task_assignees.c.task_id == tasks.c.id).where(
        task_assignees.c.user_id == sql.VIEWER, *LIVE_TASK
    )
)
_OWN_PLANNED_IN_PROJECT = Query(_PLANNED.where(*OWN_IN_PROJECT, *LIVE_TASK))
_ALL_PLANNED = Query(_PLANNED.where(*OPEN_TASK))


def _planned(asking: Asking, query: Query) -> dict[tuple[str, object], float]:
    """Minutes by person and day: each estimate, spread over its working days and its assignees."""
    week, days = week_of(asking.viewer, asking.project_id), asking.days
    planned: dict[tuple[str, object], float] = defaultdict(float)
    for start, due, people, minutes in asking.rows(query):
        working = week.between(start, due) + week.works(start)
        for day in days:
            # Work that falls wholly on days off is planned for its due date.
            if (start <= day <= due and week.works(day)) if working else day == due:
                for user_id in people:
                    planned[user_id, day] += minutes / max(1, working) / len(people)
    return planned


def my_time(asking: Asking) -> Figures:
    logged: dict[object, int] = defaultdict(int)
    for row in asking.rows(_OWN_LOGGED):
        logged[asking.day_of(row.started_at)] += row.minutes or 0
    query = _OWN_PLANNED_IN_PROJECT if asking.project_id else _OWN_PLANNED
    planned, me = _planned(asking, query), asking.viewer.user_id
    series: dict[str, list[float | None]] = {
        "Logged": [hours(logged[day]) for day in asking.days],
        "Planned": [hours(planned[me, day]) for day in asking.days],
    }
    return Figures(Chart("bar", [*map(short, asking.days)], series), note="Your hours.")


def logged_vs_estimate(asking: Asking) -> Figures:
    rows = [row for row in asking.rows(_ALL_LOGGED) if row.minutes]
    if not rows:
        return Figures(note="No time that you can see was logged in this period.")
    by_task: dict[str, int] = defaultdict(int)
    for row in rows:
        by_task[row.task_id] += row.minutes
    # A task's estimate is shared among its people as its logged time is.
    by_person: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0])
    for row in rows:
        totals = by_person[row.user_id, row.name]
        totals[0] += row.minutes
        totals[1] += (row.estimate_minutes or 0) * row.minutes / by_task[row.task_id]
    people = sorted(by_person.items(), key=lambda person: -person[1][0])[:PEOPLE_DRAWN]
    series: dict[str, list[float | None]] = {
        name: [hours(totals[n]) for _, totals in people]
        for n, name in enumerate(("Logged", "Estimated"))
    }
    task_rows = sorted({r.task_id: r for r in rows}.values(), key=lambda r: -by_task[r.task_id])
    logged, estimated = sum(by_task.values()), sum(r.estimate_minutes or 0 for r in task_rows)
    table: list[list[object]] = [
        ["Task", "Logged", "Estimated"],
        *(
            [f"{r.key} {r.title}", hours(by_task[r.task_id]), hours(r.estimate_minutes or 0)]
            for r in task_rows[:TASKS_LISTED]
        ),
        ["All tasks", hours(logged), hours(estimated)],
    ]
    whose = "Everyone's" if asking.viewer.is_admin else "Your"
    return Figures(
        Chart("bar", [name for (_, name), _ in people], series), table=table, note=f"{whose} hours."
    )


def free_capacity(asking: Asking) -> Figures:
    viewer, planned = asking.viewer, _planned(asking, _ALL_PLANNED)
    at_work = {row.user_id for row in asking.rows(_ALL_LOGGED)}
    free = sorted(
        (planned[person.id, viewer.today], person.name)
        for person in list_people(viewer)
        if person.role != RoleKind.GUEST
        and person.id not in at_work
        and planned[person.id, viewer.today] < FREE_UNDER_MINUTES
    )
    note = "People with under three hours planned today" + (
        ", and nothing logged." if viewer.is_admin else ", in work that you can see."
    )
    if not free:
        return Figures(note=f"{note} There are none.")
    table: list[list[object]] = [
        ["Person", "Hours planned"],
        *([name, hours(minutes)] for minutes, name in free),
    ]
    drawn = free[:PEOPLE_DRAWN]
    chart = Chart(
        "bar", [name for _, name in drawn], {"Hours free": [hours(8 * 60 - m) for m, _ in drawn]}
    )
    return Figures(chart, table=table if len(free) > PEOPLE_DRAWN else [], note=note)
