"""From an address's parameters to what a view of many tasks shows."""

from collections.abc import Callable
from datetime import timedelta
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.journal.audit import NEWEST
from alianhub.storage.query import Row
from alianhub.work.inputs import Day
from alianhub.work.overview import groups, schedule
from alianhub.work.overview.activity import activity
from alianhub.work.overview.selection import ORDERS, Selection, select_tasks
from alianhub.work.people import list_people, names_of
from alianhub.work.tasks.finding import TaskFilter
from alianhub.work.tasks.inputs import PRIORITIES
from alianhub.work.workdays import week_of

PAGE_SIZE, GROUP_SIZE, ACTIVITY_SIZE = 50, 15, 30

Context = dict[str, Any]


class Shown(TaskFilter):
    view: Literal["list", "board", "table", "calendar", "gantt", "workload", "activity"] = "list"
    mine: bool = False
    open: bool = False
    group_by: (
        Literal["none", "status", "assignee", "priority", "type", "list", "project"] | None
    ) = None
    sort_by: Literal["changed", "created", "due", "priority", "title"] = "changed"
    # One group, on a page of its own.
    group: str | None = None
    after: str | None = None
    after_id: str | None = None
    # Any day of the month or week to show.
    day: Day | None = None
    agents: bool = False
    before: Annotated[int, Field(ge=0, le=NEWEST)] = NEWEST


class Overview:
    """One view of a project or of one of its lists or, with neither, of everything."""

    def __init__(
        self, actor: Actor, shown: Shown, project: Row | None = None, list_id: str | None = None
    ) -> None:
        self._actor, self._shown, self._list_id = actor, shown, list_id
        self._project_id: str = project.id if project else ""
        self._group_by = shown.group_by or ("status" if project else "none")
        self._order = ORDERS[shown.sort_by]
        self._after = (shown.after or "", shown.after_id) if shown.after_id else None

    def context(self) -> Context:
        views: dict[str, Callable[[], Context]] = {
            "list": self._rows,
            "table": self._rows,
            "board": self._board,
            "calendar": self._calendar,
            "gantt": self._gantt,
            "workload": self._workload,
            "activity": self._activity,
        }
        pointless = "project" if self._project_id else "list"
        return views[self._shown.view]() | {
            "shown": self._shown,
            "group_by": self._group_by,
            "groupings": [(k, g.label) for k, g in groups.GROUPINGS.items() if k != pointless],
            "orders": [(name, order.label) for name, order in ORDERS.items()],
            "priorities": [(name, name.capitalize()) for name in PRIORITIES],
            "people": list_people(self._actor),
        }

    @cached_property
    def _selection(self) -> Selection:
        shown = self._shown
        wanted = shown.model_copy(update={"assignee_id": "me"}) if shown.mine else shown
        return select_tasks(self._actor, wanted, open_only=shown.open)

    def _rows(self) -> Context:
        shown, selection = self._shown, self._selection
        grouping, grouped = groups.grouping_for(selection, self._group_by), self._group_by != "none"
        # A plain list shows no totals, so it reads one page however many tasks there are.
        counted = grouped or shown.view == "table"
        found = groups.totals(selection, grouping) if counted else [groups.Group("all", "")]
        if grouped and shown.group:
            found = [group for group in found if group.value == shown.group]
        alone = len(found) == 1
        size, after = (PAGE_SIZE, self._after) if alone else (GROUP_SIZE, None)
        groups.fill(selection, grouping, found[: groups.MAX_OPEN_GROUPS], self._order, size, after)
        found = [group for group in found if group.tasks or (group.count and not alone)]
        return {"groups": found, "grouped": grouped, "names": self._names(found)}

    def _board(self) -> Context:
        columns = groups.board_columns(self._selection, self._project_id, self._order, GROUP_SIZE)
        return {"columns": columns, "names": self._names(columns)}

    def _calendar(self) -> Context:
        first = (self._shown.day or self._actor.today).replace(day=1)
        return {
            "month": first,
            "days": schedule.month_of(self._selection, first),
            "week": week_of(self._actor, self._project_id),
            "earlier": first - timedelta(1),
            "later": first + timedelta(31),
        }

    def _gantt(self) -> Context:
        day = self._shown.day or self._actor.today - timedelta(weeks=1)
        step = timedelta(weeks=schedule.TIMELINE_WEEKS - 1)
        return {
            "timeline": schedule.timeline(self._selection, day, self._after, PAGE_SIZE),
            "week": week_of(self._actor, self._project_id),
            "earlier": day - step,
            "later": day + step,
        }

    def _workload(self) -> Context:
        days = schedule.days_from_monday(self._shown.day or self._actor.today, weeks=1)
        week = week_of(self._actor, self._project_id)
        return {
            "days": days,
            "week": week,
            "loads": schedule.workload(self._selection, days, week),
            "full_day": schedule.MINUTES_IN_A_WORKING_DAY,
            "earlier": days[0] - timedelta(7),
            "later": days[0] + timedelta(7),
        }

    def _activity(self) -> Context:
        shown, place = self._shown, (self._project_id, self._list_id)
        found = activity(self._actor, *place, shown.before, ACTIVITY_SIZE + 1, agents=shown.agents)
        return {"happenings": found[:ACTIVITY_SIZE], "more": len(found) > ACTIVITY_SIZE}

    def _names(self, found: list[groups.Group]) -> dict[str, str]:
        ids = (user_id for group in found for task in group.tasks for user_id in task.assignee_ids)
        return names_of(self._actor, ids)
