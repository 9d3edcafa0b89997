"""Views, dashboards and goals."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from alianhub.work.dashboards.cards import CARD_KINDS
from alianhub.work.dashboards.figures import Period
from alianhub.work.exports.records.base import (
    Amount,
    Count,
    InProject,
    Moment,
    Record,
    Trashable,
    among,
)
from alianhub.work.inputs import Day, Name, ShortName
from alianhub.work.tasks import inputs as task
from alianhub.work.views import inputs as view


class View(InProject):
    owner_id: Name
    name: view.ViewName
    shared: bool
    kind: view.ViewKind | Literal["gantt"]
    group_by: Annotated[str, among(view.GROUP_CHOICES)] | None = None
    group_field_id: Name | None = None
    sort_by: Annotated[str, among(view.SORT_CHOICES)] | None = None
    sort_field_id: Name | None = None
    sort_direction: view.Direction | None = None
    mine: bool | None = None
    assignee_ids: task.People
    status_ids: view.Statuses
    priorities: view.Priorities
    tag_id: Name | None = None
    search: Annotated[str, Field(max_length=250)] | None = None
    filter_field_id: Name | None = None
    field_test: Annotated[dict[str, Name], Field(max_length=4)] | None = None
    open_only: bool | None = None
    archived: bool | None = None
    subtasks: view.Subtasks | None = None
    field_ids: view.Columns
    due: view.Span | None = None
    due_from: Day | None = None
    due_to: Day | None = None


class Dashboard(Trashable):
    owner_id: Name
    name: ShortName
    shared: bool
    project_id: Name | None = None


class Card(Record):
    dashboard_id: Name
    kind: Annotated[str, among(CARD_KINDS)]
    period: Period | None = None
    project_id: Name | None = None
    position: Count


class Goal(Trashable):
    owner_id: Name
    sharing: Literal["private", "people", "workspace"]
    name: ShortName
    description: Annotated[str, Field(max_length=2000)]
    due_date: Day | None = None
    archived_at: Moment | None = None


class GoalPerson(Record):
    goal_id: Name
    user_id: Name


class Target(Record):
    goal_id: Name
    name: ShortName
    kind: Literal["number", "currency", "boolean", "tasks"]
    weight: Annotated[int, Field(ge=1, le=100)]
    start: Amount | None = None
    target: Amount | None = None
    current: Amount | None = None
    unit: Annotated[str, Field(max_length=20)] | None = None
    done: bool | None = None

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        measured = self.kind in ("number", "currency")
        if measured and (self.start is None or self.target in (None, self.start)):
            raise ValueError("it needs a start, and a target that differs")
        return self


class Source(Record):
    goal_id: Name
    target_id: Name
    list_id: Name | None = None
    task_id: Name | None = None
