"""Time entries, weeks and performance numbers."""

from datetime import date
from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.agents.tool import Rating, Reach, WriteArguments
from alianhub.errors import Invalid
from alianhub.storage.query import Row
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import DATA, ONE_TASK_UNFILED, WORK, tool
from alianhub.tools.tasks.rows import WriteOnTask
from alianhub.tools.time import Stopped
from alianhub.work.dashboards.figures import Asking
from alianhub.work.inputs import Day, Input, Name
from alianhub.work.projects import find_project
from alianhub.work.tasks.finding import find_task
from alianhub.work.timesheets import entries, performance, weeks

MAX_PROJECTS = 5


class ReadArguments(Paged):
    user_id: Name | None = None
    project_id: Name | None = None
    first: Day | None = Field(default=None, alias="from")
    last: Day | None = Field(default=None, alias="to")


class TimeEntry(TypedDict):
    timesheetId: str
    userId: str
    taskId: str
    task: str
    projectId: str
    startedAt: str
    minutes: int | None
    description: str
    billable: bool
    running: bool


class TimeEntries(More):
    entries: list[TimeEntry]


@tool(
    "timesheet.read",
    "The person's time entries, newest first. An owner or admin can name another userId.",
    scope=Scope.TIME_READ,
    settings=(DATA,),
    toolset="time",
)
def timesheet_read(actor: Actor, args: ReadArguments) -> TimeEntries:
    person = entries.whose_time(actor, args.user_id)
    project_id = find_project(actor, args.project_id).id if args.project_id else None

    def fetch(before: list[str] | None, limit: int) -> list[Row]:
        return entries.read_entries(
            actor, person, (args.first, args.last), project_id, before, limit
        )

    rows, more = page(actor, args, fetch, lambda entry: (entry.started_at, entry.id))
    shown: list[TimeEntry] = [
        {
            "timesheetId": row.id,
            "userId": row.user_id,
            "taskId": row.task_id,
            "task": row.task_name,
            "projectId": row.project_id,
            "startedAt": actor.local(row.started_at),
            "minutes": row.minutes,
            "description": row.description,
            "billable": row.billable,
            "running": row.minutes is None,
        }
        for row in rows
    ]
    return {"entries": shown, **more}


class CreateArguments(WriteOnTask, entries.NewEntry):
    pass


@tool(
    "timelog.create",
    "Log finished time of the person's on a task: by default today, from 09:00. An approved "
    "week is locked.",
    scope=Scope.TIME_WRITE,
    settings=(DATA,),
    toolset="time",
    rating=ONE_TASK_UNFILED,
)
def timelog_create(actor: Actor, args: CreateArguments) -> Stopped:
    entry_id = entries.log_time(actor, find_task(actor, args.task_id), args)
    return {"timesheetId": entry_id, "minutes": args.minutes}


class WeekArguments(Input):
    week_of: Day | None = None


class WeekState(TypedDict):
    periodStart: date
    periodEnd: date
    status: str
    totalMinutes: NotRequired[int]
    entryCount: NotRequired[int]
    submittedAt: NotRequired[str]
    reviewedAt: NotRequired[str | None]
    reviewerName: NotRequired[str | None]
    sentBackBecause: NotRequired[str | None]
    note: NotRequired[str]


def _state(actor: Actor, week: weeks.Week) -> WeekState:
    state: WeekState = {
        "periodStart": week.monday,
        "periodEnd": week.days[-1],
        "status": week.status,
    }
    if sheet := week.sheet:
        state["totalMinutes"], state["entryCount"] = sheet.total_minutes, sheet.entry_count
        state["submittedAt"], state["note"] = actor.local(sheet.submitted_at), sheet.note
        state["reviewedAt"] = sheet.reviewed_at and actor.local(sheet.reviewed_at)
        state["reviewerName"], state["sentBackBecause"] = sheet.reviewer, sheet.sent_back_because
    return state


@tool(
    "timesheet.week",
    "Whether the person's week, Monday to Sunday, is submitted, approved or sent back. weekOf is "
    "any of its days.",
    scope=Scope.TIME_READ,
    settings=(WORK,),
    toolset="time",
)
def timesheet_week(actor: Actor, args: WeekArguments) -> WeekState:
    person = entries.whose_time(actor, None)
    return _state(actor, weeks.week_of(actor, person, args.week_of or actor.today))


class SubmitArguments(WriteArguments, WeekArguments, weeks.Sending):
    pass


@tool(
    "timesheet.week.submit",
    "Send the person's week to an admin for approval. weekOf is any of its days.",
    scope=Scope.TIME_WRITE,
    settings=(WORK,),
    toolset="time",
    rating=Rating(Reach.WORKSPACE, drastic=True, always_waits=True, repeatable=False),
)
def timesheet_week_submit(actor: Actor, args: SubmitArguments) -> WeekState:
    return _state(actor, weeks.submit_week(actor, args.week_of or actor.today, args))


class PerformanceArguments(Input):
    first: Day = Field(alias="from")
    last: Day = Field(alias="to")
    project_id: Name | None = None
    project_ids: Annotated[list[Name], Field(max_length=MAX_PROJECTS)] | None = None
    metrics: (
        Annotated[list[Literal["time", "variance", "velocity", "flow"]], Field(max_length=4)] | None
    ) = None


Performance = TypedDict(
    "Performance",
    {
        "from": date,
        "to": date,
        "metrics": list[str],
        "units": dict[str, str],
        "projects": list[dict[str, Any]],
    },
)


@tool(
    "performance.read",
    f"Logged time, estimate against actual, sprint velocity and daily flow, for up to "
    f"{MAX_PROJECTS} projects over up to {performance.MAX_DAYS} days.",
    scope=Scope.TIME_READ,
    settings=("agent_performance_read",),
    toolset="time",
)
def performance_read(actor: Actor, args: PerformanceArguments) -> Performance:
    actor.require(Permission.PROJECT_DETAILS)
    if not 0 <= (args.last - args.first).days < performance.MAX_DAYS:
        raise Invalid(
            f"from and to must be in order, and span at most {performance.MAX_DAYS} days."
        )
    named = filter(None, (args.project_id, *(args.project_ids or ())))
    projects = {project.id: project for project in (find_project(actor, text) for text in named)}
    if not 0 < len(projects) <= MAX_PROJECTS:
        raise Invalid(f"Name from 1 to {MAX_PROJECTS} projects, in projectId or projectIds.")
    metrics = [name for name in performance.METRICS if not args.metrics or name in args.metrics]
    return {
        "from": args.first,
        "to": args.last,
        "metrics": metrics,
        "units": {
            "time": "minutes",
            "variance": "minutes",
            "velocity": "story points",
            "flow": "tasks",
        },
        "projects": [
            {"projectId": project.id, "name": project.name}
            | {
                name: performance.METRICS[name](Asking(actor, project.id, args.first, args.last))
                for name in metrics
            }
            for project in projects.values()
        ],
    }
