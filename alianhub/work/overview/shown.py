"""What a screen of many tasks is asked to show, and how that is saved as a view."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from alianhub.access.actor import Actor
from alianhub.journal.audit import NEWEST
from alianhub.storage.query import Row
from alianhub.storage.types import fold, is_id
from alianhub.work.inputs import Day, Name
from alianhub.work.people import find_person
from alianhub.work.tasks.inputs import People
from alianhub.work.tasks.orders import ORDERS
from alianhub.work.tasks.selecting import Selection, TaskFilter, select_tasks
from alianhub.work.views.finding import Settings, settings_of
from alianhub.work.views.inputs import (
    ByField,
    Columns,
    Direction,
    Priorities,
    Span,
    Statuses,
    Subtasks,
    days_in,
)

Layout = Literal["list", "board", "table", "calendar", "gantt", "workload", "dashboard", "activity"]
_SORT_SYNONYMS = {"changed": "updated", "title": "name"}
# Where an address and a saved view differ in their names.
_SAVED_AS = {"view": "kind", "query": "search"}
_SAVED = {
    *("view", "query", "group_by", "sort_by", "sort_direction", "mine", "tag", "open", "archived"),
    *("subtasks", "show_field_ids", "due", "due_from", "due_to"),
}


class Shown(TaskFilter, ByField):
    view: Layout = "list"
    # The saved view that this began as.
    saved_view: str | None = None
    mine: bool = False
    open: bool = False
    statuses: Statuses = Field(default=[])
    priorities: Priorities = Field(default=[])
    assignee_ids: People = Field(default=[])
    due: Span | None = None
    subtasks: Subtasks | None = None
    show_field_ids: Columns = Field(default=[])
    # A built-in choice, or the id of a field.
    group_by: Name | None = None
    sort_by: Annotated[Name, BeforeValidator(lambda by: _SORT_SYNONYMS.get(by, by))] = "updated"
    sort_direction: Direction | None = None
    # One group, on a page of its own.
    group: str | None = None
    after: str | None = None
    after_id: str | None = None
    # Any day of the month or week to show.
    day: Day | None = None
    agents: bool = False
    before: Annotated[int, Field(ge=0, le=NEWEST)] = NEWEST

    @property
    def descending(self) -> bool:
        usual = self.sort_by in ORDERS and ORDERS[self.sort_by].descending
        return self.sort_direction == "desc" if self.sort_direction else usual

    def select(self, actor: Actor) -> Selection:
        changes: dict[str, Any] = {"assignee_id": "me"} if self.mine else {}
        changes["field"] = self.field_filter()
        if self.due:
            first, last = days_in(self.due, actor.today)
            changes["due_from"] = max(filter(None, (first, self.due_from)), default=None)
            changes["due_to"] = min(last, self.due_to or last)
        selection = select_tasks(actor, self.model_copy(update=changes))
        return selection.narrowed(
            open=self.open,
            status_names=[fold(name.strip()) for name in self.statuses],
            priorities=self.priorities,
            assignee_ids=[t if is_id(t) else find_person(actor, t).id for t in self.assignee_ids],
            top_level=self.subtasks == "collapsed",
        )

    def settings(self) -> Settings:
        """What saving it would keep, as `ScreenView` takes it."""
        own = self.model_dump(mode="json", by_alias=True, include=_SAVED) | {
            "statuses": [*self.statuses, *filter(None, [self.status])],
            "priorities": [*self.priorities, *filter(None, [self.priority])],
            "assigneeIds": [*self.assignee_ids, *filter(None, [self.assignee_id])],
            **self.field_settings(),
        }
        return {_SAVED_AS.get(name, name): value for name, value in own.items() if value}

    def differs_from(self, actor: Actor, view: Row) -> bool:
        def plain(settings: Settings) -> Settings:
            usual = {"groupBy": "status", "sortBy": "updated", "subtasks": "expanded"}
            return usual | {n: set(v) if isinstance(v, list) else v for n, v in settings.items()}

        return plain(self.settings()) != plain({"kind": view.kind, **settings_of(actor, [view])[0]})


def address_of(actor: Actor, view: Row) -> dict[str, Any]:
    """The parameters with which the project screen shows a saved view."""
    shown_as = {saved: name for name, saved in _SAVED_AS.items()}
    settings = {"kind": view.kind, **settings_of(actor, [view])[0], "savedView": view.id}
    return {shown_as.get(n, n): 1 if value is True else value for n, value in settings.items()}
