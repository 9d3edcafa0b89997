"""The planner's tasks."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.access.things import TAG, labels
from alianhub.agents.freshness import stamp_listed, stamp_read
from alianhub.agents.tool import require_scope
from alianhub.errors import Invalid
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS, is_id
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.planner import planner_tool
from alianhub.tools.planner.calendar import Block, block_of
from alianhub.tools.tasks.rows import Named, OnTask
from alianhub.work.inputs import Day, Name, parse
from alianhub.work.people import names_of
from alianhub.work.statuses import StatusType
from alianhub.work.tasks.brief import brief_of
from alianhub.work.tasks.finding import find_task, subtasks_of
from alianhub.work.tasks.inputs import Priority
from alianhub.work.tasks.selecting import TaskFilter
from alianhub.work.tasks.walking import State, Walk

MAX_SUBTASKS_SHOWN = 100


class PlannerTask(TypedDict):
    taskId: str
    key: str
    title: str
    status: str
    done: bool
    priority: str
    projectId: str
    project: str
    parentTaskId: str | None
    startDate: date | None
    dueDate: date | None
    estimateMinutes: int | None
    labels: list[str]
    assignees: list[Named]
    assignedToCaller: bool
    createdByCaller: bool
    assignmentState: Literal["unassigned", "caller", "shared", "others"]


def planner_tasks(actor: Actor, tasks: Sequence[Row]) -> list[PlannerTask]:
    people = names_of(actor, [user_id for task in tasks for user_id in task.assignee_ids])
    tags = labels(actor, [TAG(tag_id) for task in tasks for tag_id in task.tag_ids])
    return [
        {
            "taskId": task.id,
            "key": task.key,
            "title": task.title,
            "status": task.status,
            "done": task.status_type == StatusType.CLOSED,
            "priority": task.priority,
            "projectId": task.project_id,
            "project": task.project_name,
            "parentTaskId": task.parent_id,
            "startDate": task.start_date,
            "dueDate": task.due_date,
            "estimateMinutes": task.estimate_minutes,
            "labels": sorted(tags[TAG(tag_id)] for tag_id in task.tag_ids),
            "assignees": [{"id": who, "name": people[who]} for who in task.assignee_ids],
            "assignedToCaller": actor.user_id in task.assignee_ids,
            "createdByCaller": actor.user_id == task.created_by,
            "assignmentState": _assignment(actor.user_id, task.assignee_ids),
        }
        for task in tasks
    ]


def _assignment(
    me: str, assignees: list[str]
) -> Literal["unassigned", "caller", "shared", "others"]:
    if me in assignees:
        return "caller" if len(assignees) == 1 else "shared"
    return "others" if assignees else "unassigned"


def require_identities(actor: Actor, people: Sequence[str]) -> None:
    if not all(is_id(text) or text.strip().lower() == "me" for text in people):
        require_scope(actor, Scope.MEMBERS_READ, "Naming a person other than by id")


class ListArguments(Paged):
    assignment: Literal["me", "any", "unassigned"] = "me"
    assignee_id: Name | None = Field(None, description="Someone else's tasks, in place of yours.")
    state: State = "open"
    query: Annotated[str, Field(max_length=250)] | None = None
    project_id: Name | None = None
    status: Name | None = None
    label: Name | None = None
    priority: Priority | None = None
    due_from: Day | None = None
    due_to: Day | None = None


class Listed(More):
    tasks: list[PlannerTask]
    filters: dict[str, Any]


@planner_tool(
    "list_tasks",
    "By default the open tasks assigned to the caller, most urgent first. Use assignment: any "
    "only for a view of the whole team's work.",
    scope=Scope.TASKS_READ,
)
def list_tasks(actor: Actor, args: ListArguments) -> Listed:
    assignment = "person" if args.assignee_id else args.assignment
    if args.assignee_id and args.assignment == "unassigned":
        raise Invalid("Send assigneeId or assignment: unassigned, not both.")
    assignee = args.assignee_id or ("me" if assignment == "me" else None)
    require_identities(actor, [assignee] if assignee else [])
    # Someone who asks for the status Done means closed tasks.
    state = "any" if args.status and not args.given("state") else args.state
    plain = {"query", "project_id", "status", "priority", "due_from", "due_to"}
    sent = args.model_dump(mode="json", by_alias=True, include=plain, exclude_none=True)
    wanted = parse(TaskFilter, sent | {"assigneeId": assignee, "tag": args.label})
    walk = Walk(actor, wanted, state, unassigned=assignment == "unassigned")
    by_urgency = assignee is not None and state == "open"

    def fetch(after: str | None, limit: int) -> list[Row]:
        if by_urgency:
            return walk.most_urgent_first(after or "", limit)
        return walk.newest_first(after or AFTER_ALL_IDS, limit)

    rows, more = page(actor, args, fetch, lambda task: task.urgency if by_urgency else task.id)
    stamp_listed(actor, rows)
    meant = {"assigneeId": walk.params.get("assignee_id"), "label": args.label}
    meant["projectId"] = walk.params.get("project_id") or args.project_id
    filters = sent | {"assignment": assignment, "state": state}
    filters |= {name: value for name, value in meant.items() if value}
    return {"tasks": planner_tasks(actor, rows), "filters": filters, **more}


class Subtask(TypedDict):
    taskId: str
    key: str
    title: str
    status: str


class WholeTask(PlannerTask):
    description: str
    sprint: Named
    url: str
    checklist: list[dict[str, Any]]
    subtasks: list[Subtask]
    noteCount: int
    block: Block | None


class OneTask(TypedDict):
    task: WholeTask


@planner_tool(
    "get_task",
    "One task, with its description, checklist, subtasks and calendar block.",
    scope=Scope.TASKS_READ,
)
def get_task(actor: Actor, args: OnTask) -> OneTask:
    task = find_task(actor, args.task_id)
    brief = brief_of(actor, task)
    below = subtasks_of(actor, task, MAX_SUBTASKS_SHOWN) if task.subtask_count else []
    stamp_read(actor, task)
    return {
        "task": {
            **planner_tasks(actor, [task])[0],
            "description": brief.description,
            "sprint": {"id": task.list_id, "name": task.list_name},
            "url": f"{actor.settings.web_address}/tasks/{task.id}",
            "checklist": brief.checklist,
            "subtasks": [
                {"taskId": t.id, "key": t.key, "title": t.title, "status": t.status} for t in below
            ],
            "noteCount": brief.comment_count,
            "block": block_of(actor, task),
        }
    }
