"""Four measures of one project over a range of days, from the work that the reader can open."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from sqlalchemy import bindparam, func, or_, select

from alianhub.access import visibility as sql
from alianhub.storage.journal import changes, entries
from alianhub.storage.projects import statuses
from alianhub.storage.query import Query, Row, WalkingQuery, contains, one_of
from alianhub.storage.tasks import tasks
from alianhub.storage.time import time_entries
from alianhub.work.dashboards.figures import Asking
from alianhub.work.lists import lists_of
from alianhub.work.statuses import StatusType

MAX_DAYS = 120
# A task is on track within this share of its estimate.
ON_TRACK = 0.1
ROLLING_SPRINTS = 3
_TASKS_AT_ONCE = 2000
_STAGES = ("open", "inprogress", "onhold", "close")
_HOLDING_WORDS = ("hold", "blocked", "paused", "waiting")

_IN_PROJECT = (sql.TASK_VISIBLE, tasks.c.project_id == bindparam("project_id"))
_minutes, _in_range = (
    func.sum(time_entries.c.minutes),
    time_entries.c.started_at >= bindparam("since"),
)
_LOGGED = Query(
    select(
        tasks.c.estimate_minutes.label("estimate"),
        _minutes.label("so_far"),
        _minutes.filter(_in_range).label("in_range"),
        func.coalesce(_minutes.filter(_in_range, time_entries.c.billable), 0).label("billable"),
    )
    .select_from(sql.TASKS.join(time_entries, time_entries.c.task_id == tasks.c.id))
    .where(
        *_IN_PROJECT,
        time_entries.c.trashed_at.is_(None),
        time_entries.c.started_at < bindparam("until"),
        or_(sql.VIEWER_IS_ADMIN, time_entries.c.user_id == sql.VIEWER),
    )
    .group_by(tasks.c.id, tasks.c.estimate_minutes)
    .having(_minutes.filter(_in_range) > 0)
)
_TASKS = WalkingQuery(
    select(*tasks.c["id", "status_id", "created_at", "number"])
    .select_from(sql.TASKS)
    .where(
        *_IN_PROJECT, tasks.c.created_at < bindparam("until"), tasks.c.number > bindparam("after")
    )
    .order_by(tasks.c.number)
    .limit(_TASKS_AT_ONCE)
)
_STATUS_CHANGES = Query(
    select(entries.c.row_id, entries.c.old, changes.c.at)
    .select_from(
        sql.TASKS.join(entries, entries.c.subject_id == tasks.c.id).join(
            changes, changes.c.id == entries.c.change_id
        )
    )
    .where(
        *_IN_PROJECT,
        tasks.c.updated_at >= bindparam("since"),
        changes.c.at >= bindparam("since"),
        entries.c.row_id == tasks.c.id,
        contains(entries.c.old, "column"),
    )
    .order_by(entries.c.seq.desc(), entries.c.position.desc())
)
_STATUSES = Query(select(statuses).where(one_of(statuses.c.id, "ids")))


def logged_time(asking: Asking) -> dict[str, Any]:
    rows = asking.rows(_LOGGED)
    total, billable = sum(row.in_range for row in rows), sum(row.billable for row in rows)
    return {
        "totalMinutes": total,
        "billableMinutes": billable,
        "nonBillableMinutes": total - billable,
        "whose": "everyone" if asking.viewer.is_admin else "own",
    }


def variance(asking: Asking) -> dict[str, Any]:
    """For tasks worked on in the range: their estimates against all time logged by its end."""
    rows = asking.rows(_LOGGED)
    judged = [row for row in rows if row.estimate]
    estimated, actual = sum(row.estimate for row in judged), sum(row.so_far for row in judged)
    off = [
        row.so_far - row.estimate
        for row in judged
        if abs(row.so_far - row.estimate) > ON_TRACK * row.estimate
    ]
    return {
        "tasks": len(rows),
        "totalEstimated": estimated,
        "totalActual": actual,
        "totalVariance": actual - estimated,
        "totalVariancePct": round(100 * (actual - estimated) / estimated, 1) if estimated else None,
        "over": sum(minutes > 0 for minutes in off),
        "under": sum(minutes < 0 for minutes in off),
        "onTrack": len(judged) - len(off),
        "noEstimate": len(rows) - len(judged),
    }


def velocity(asking: Asking) -> dict[str, Any]:
    every = lists_of(asking.viewer, asking.project_id or "", with_archived=True)
    closed = sorted((s for s in every if s.completed_at), key=lambda sprint: sprint.completed_at)
    sprints = []
    for n, sprint in enumerate(closed, 1):
        if asking.first <= asking.day_of(sprint.completed_at) <= asking.last:
            recent = [s.completed_points or 0 for s in closed[max(0, n - ROLLING_SPRINTS) : n]]
            sprints.append(
                {
                    "sprintId": sprint.id,
                    "name": sprint.name,
                    "committed": sprint.committed_points or 0,
                    "completed": sprint.completed_points or 0,
                    "rollingAvg": round(sum(recent) / len(recent), 1),
                }
            )
    return {"sprints": sprints}


def flow(asking: Asking) -> dict[str, Any]:
    """Where tasks stood at the end of each day: their statuses now, wound back by the journal."""
    earlier = defaultdict(list)
    for row in asking.rows(_STATUS_CHANGES, column='"status_id"'):
        if "status_id" in row.old:
            earlier[row.row_id].append((asking.day_of(row.at), row.old["status_id"]))
    # How many tasks each status gained on each day.
    gained: Counter[tuple[Any, str]] = Counter()
    for task_id, status_id, created_at, _ in _every_task(asking):
        for day, before in earlier.get(task_id, ()):
            gained[day, status_id] += 1
            gained[day, before] -= 1
            status_id = before
        gained[max(asking.first, asking.day_of(created_at)), status_id] += 1
    known = asking.viewer.all(_STATUSES, ids={status_id for _, status_id in gained})
    stage = {status.id: _stage_of(status) for status in known}
    counts, days, day = dict.fromkeys(_STAGES, 0), [], asking.first
    while day <= min(asking.last, asking.viewer.today):
        for status_id, name in stage.items():
            counts[name] += gained[day, status_id]
        days.append({"date": day, **counts})
        day += timedelta(1)
    return {"days": days}


def _every_task(asking: Asking) -> Iterator[Row]:
    after = 0
    while rows := asking.rows(_TASKS, after=after):
        yield from rows
        after = rows[-1].number


def _stage_of(status: Row) -> str:
    if status.type == StatusType.CLOSED:
        return "close"
    if any(word in status.folded for word in _HOLDING_WORDS):
        return "onhold"
    return "open" if status.type == StatusType.OPENING else "inprogress"


METRICS: dict[str, Callable[[Asking], dict[str, Any]]] = {
    "time": logged_time,
    "variance": variance,
    "velocity": velocity,
    "flow": flow,
}
