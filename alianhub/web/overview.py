"""From an address's parameters to what a view of many tasks shows."""

from collections.abc import Callable
from datetime import timedelta
from functools import cached_property
from typing import Any, get_args

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.errors import Invalid
from alianhub.storage.query import Row
from alianhub.work.dashboards.editing import list_dashboards
from alianhub.work.dashboards.of_project import draw_project
from alianhub.work.fields.columns import FieldColumn
from alianhub.work.fields.finding import fields_of
from alianhub.work.fields.types import TOTALLED
from alianhub.work.fields.values import cells_of
from alianhub.work.inputs import spell_choice
from alianhub.work.overview import groups, schedule
from alianhub.work.overview.activity import activity
from alianhub.work.overview.by_field import field_grouping, field_order
from alianhub.work.overview.shown import Shown
from alianhub.work.people import list_people, names_of
from alianhub.work.tasks.inputs import PRIORITIES
from alianhub.work.tasks.orders import ORDERS, Order, built_in_order
from alianhub.work.tasks.selecting import Selection
from alianhub.work.views.inputs import Span
from alianhub.work.workdays import week_of

PAGE_SIZE, GROUP_SIZE, ACTIVITY_SIZE = 50, 15, 30

Context = dict[str, Any]


class Overview:
    """One view of a project or of one of its lists or, with neither, of everything."""

    def __init__(
        self, actor: Actor, shown: Shown, project: Row | None = None, list_id: str | None = None
    ) -> None:
        self._actor, self._shown, self._list_id = actor, shown, list_id
        self._project_id: str = project.id if project else ""
        self._fields = {field.id: field for field in fields_of(actor, project and project.id)}
        self._columns = [self._fields[i] for i in shown.show_field_ids if i in self._fields]
        self._after = (shown.after or "", shown.after_id) if shown.after_id else None

        names = {name: grouping.label for name, grouping in groups.GROUPINGS.items()}
        names |= {"due_date": "Due date"} | {i: field.name for i, field in self._fields.items()}
        self._group_by = shown.group_by or ("status" if project else "none")
        if self._group_by not in names or shown.sort_by not in ORDERS | self._fields:
            advice = "A field may have been switched off."
            raise Invalid("The tasks cannot be grouped or sorted by that.", advice)
        del names["project" if project else "list"]
        if shown.view == "board":
            del names["none"]
            self._group_by = "status" if self._group_by == "none" else self._group_by
        self._groupings = list(names.items())

    def context(self) -> Context:
        views: dict[str, Callable[[], Context]] = {
            "list": self._rows,
            "table": self._rows,
            "board": self._board,
            "calendar": self._calendar,
            "gantt": self._gantt,
            "workload": self._workload,
            "dashboard": self._dashboard,
            "activity": self._activity,
        }
        fields = list(self._fields.values())
        return views[self._shown.view]() | {
            "shown": self._shown,
            "group_by": self._group_by,
            "groupings": self._groupings,
            "orders": [(name, order.label) for name, order in ORDERS.items()]
            + [(field.id, field.name) for field in fields],
            "fields": fields,
            "field_columns": self._columns,
            "priorities": [(name, name.capitalize()) for name in PRIORITIES],
            "spans": [(span, spell_choice(span)) for span in get_args(Span)],
            "people": list_people(self._actor),
        }

    @cached_property
    def _selection(self) -> Selection:
        return self._shown.select(self._actor)

    @cached_property
    def _grouping(self) -> groups.Grouping:
        if field := self._fields.get(self._group_by):
            return field_grouping(FieldColumn.of(self._actor, field))
        return groups.grouping_for(self._selection, self._group_by)

    @cached_property
    def _order(self) -> Order:
        descending = self._shown.descending
        if field := self._fields.get(self._shown.sort_by):
            return field_order(FieldColumn.of(self._actor, field), descending=descending)
        return built_in_order(self._shown.sort_by, descending=descending)

    @cached_property
    def _summed(self) -> tuple[FieldColumn, ...]:
        return tuple(FieldColumn.of(self._actor, f) for f in self._columns if f.type in TOTALLED)

    def _rows(self) -> Context:
        shown, selection, grouping = self._shown, self._selection, self._grouping
        grouped = self._group_by != "none"
        # A plain list shows no totals, so it reads one page however many tasks there are.
        found = [groups.Group("all", "")]
        if grouped or self._summed or shown.view == "table":
            found = groups.totals(selection, grouping, self._summed)
        if grouped and shown.group:
            found = [group for group in found if group.value == shown.group]
        alone = len(found) == 1
        size, after = (PAGE_SIZE, self._after) if alone else (GROUP_SIZE, None)
        groups.fill(selection, grouping, found[: groups.MAX_OPEN_GROUPS], self._order, size, after)
        found = [group for group in found if group.tasks or (group.count and not alone)]
        return {"groups": found, "grouped": grouped, **self._details(found)}

    def _board(self) -> Context:
        selection, grouping = self._selection, self._grouping
        found = groups.totals(selection, grouping, self._summed)
        bounded = self._group_by == "status" or grouping.columns
        opened = found if bounded else found[: groups.MAX_OPEN_GROUPS]
        groups.fill(selection, grouping, opened, self._order, GROUP_SIZE)
        moved_with = {"status": Permission.TASK_STATUS, "priority": Permission.TASK_PRIORITY}.get(
            self._group_by, Permission.TASK_CUSTOM_FIELD if grouping.columns else None
        )
        columns = groups.board_columns(selection, self._project_id, grouping, found)
        return {"columns": columns, "moved_with": moved_with, **self._details(columns)}

    def _dashboard(self) -> Context:
        own = [d for d in list_dashboards(self._actor) if d.project_id == self._project_id]
        return {"dashboards": own, "cards": draw_project(self._actor, self._project_id)}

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

    def _details(self, found: list[groups.Group]) -> Context:
        tasks = [task for group in found for task in group.tasks]
        return {
            "names": names_of(self._actor, (each for task in tasks for each in task.assignee_ids)),
            "cells": cells_of(self._actor, tasks, self._columns),
            "totalled": {column.id for column in self._summed},
            "max_groups": groups.MAX_GROUPS,
        }
