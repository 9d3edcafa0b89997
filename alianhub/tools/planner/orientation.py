"""Where a planner app begins: who it acts for, what things are called, and finding them."""

from datetime import date
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.calendar import has_calendar
from alianhub.access.permissions import ENDPOINT_SCOPES, Endpoint, Permission, Scope
from alianhub.agents.connections import connection_of
from alianhub.storage.query import Row
from alianhub.tools.planner import planner_tool
from alianhub.tools.planner.tasks import PlannerTask, planner_tasks
from alianhub.tools.registry import DATA
from alianhub.tools.tasks.rows import Named
from alianhub.work import search as index
from alianhub.work.calendar.agenda import providers_of
from alianhub.work.calendar.events import ProviderName
from alianhub.work.calendar.preferences import hours_of
from alianhub.work.choices import tag_choices
from alianhub.work.inputs import Input, NotBlank
from alianhub.work.people import search_people
from alianhub.work.projects import list_projects
from alianhub.work.tags import tags_like
from alianhub.work.tasks.walking import tasks_with_ids
from alianhub.work.workdays import DAY_NAMES, week_of

MAX_IN_DICTIONARY = 500


class Caller(Named):
    role: str
    timeZone: str
    today: date


class Workspace(Named):
    workingDays: list[str]


class Label(Named):
    projectId: str


class Calendar(TypedDict):
    providers: list[ProviderName]
    workingHours: str
    workingDays: list[str]


class Context(TypedDict):
    caller: Caller
    scopes: list[str]
    workspace: NotRequired[Workspace]
    members: NotRequired[list[Named]]
    labels: NotRequired[list[Label]]
    calendar: NotRequired[Calendar]
    truncated: bool


def _labels(tags: list[Row]) -> list[Label]:
    return [{"id": tag.id, "name": tag.name, "projectId": tag.project_id} for tag in tags]


@planner_tool(
    "get_context",
    "Call this first: the caller, their time zone and today's date and, as the scopes allow, the "
    "workspace, its members and labels, and the caller's calendars and working hours.",
    scope=Scope.WORKSPACES_READ,
    other_scopes=tuple(ENDPOINT_SCOPES[Endpoint.PLANNER]),
)
def get_context(actor: Actor, args: Input) -> Context:
    context: Context = {
        "caller": {
            "id": actor.user_id,
            "name": actor.name,
            "role": actor.role,
            "timeZone": actor.time_zone or "UTC",
            "today": actor.today,
        },
        "scopes": sorted(connection_of(actor).scopes & ENDPOINT_SCOPES[Endpoint.PLANNER]),
        "truncated": False,
    }
    if actor.holds(Scope.WORKSPACES_READ):
        days = [DAY_NAMES[number] for number in week_of(actor, None).days]
        named: Named = {"id": actor.workspace_id, "name": actor.workspace_name}
        context["workspace"] = {**named, "workingDays": days}
    if actor.holds(Scope.EVENTS_READ) and has_calendar(actor):
        hours = hours_of(actor)
        context["calendar"] = {
            "providers": providers_of(actor),
            "workingHours": f"{hours.starts:%H:%M}-{hours.ends:%H:%M}",
            "workingDays": [DAY_NAMES[number] for number in hours.week.days],
        }
    people, more_tags = [], False
    if actor.holds(Scope.MEMBERS_READ):
        people = search_people(actor, "", None, ("", ""), MAX_IN_DICTIONARY + 1)
        context["members"] = [{"id": p.id, "name": p.name} for p in people[:MAX_IN_DICTIONARY]]
    if actor.holds(Scope.LABELS_READ):
        tags, more_tags = tag_choices(actor, MAX_IN_DICTIONARY)
        context["labels"] = _labels(tags)
    context["truncated"] = more_tags or len(people) > MAX_IN_DICTIONARY
    return context


class SearchArguments(Input):
    query: Annotated[index.SearchText, NotBlank]
    limit: Annotated[int, Field(ge=1, le=50)] = 10


class Found(TypedDict):
    tasks: list[PlannerTask]
    projects: list[Named]
    labels: list[Label]


@planner_tool(
    "planner.search",
    "Find tasks by key or by whole words of their text and notes, and projects and labels by "
    "part of their names: up to limit of each.",
    scope=Scope.SEARCH_READ,
    settings=(DATA,),
)
def search(actor: Actor, args: SearchArguments) -> Found:
    query = args.query.strip()
    hits = index.search(actor, query, args.limit, docs=False)
    lists_projects = actor.may(Permission.PROJECT_LIST)
    projects = list_projects(actor, query, limit=args.limit) if lists_projects else []
    return {
        "tasks": planner_tasks(actor, tasks_with_ids(actor, [hit.subject.id for hit in hits])),
        "projects": [{"id": project.id, "name": project.name} for project in projects],
        "labels": _labels(tags_like(actor, query, args.limit)),
    }
