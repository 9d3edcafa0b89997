"""Finding and reading tasks."""

import re
from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor, actor_type
from alianhub.access.permissions import Scope
from alianhub.agents.freshness import stamp_listed, stamp_read
from alianhub.agents.tool import WorkArguments, manages, never_available
from alianhub.errors import Invalid
from alianhub.storage.query import Row
from alianhub.tools.attachments.rows import Files, files_in_brief
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import MANAGE, tool
from alianhub.tools.tasks.rows import OnTask, TaskRow, task_rows
from alianhub.work.comments import comments_of
from alianhub.work.inputs import Name
from alianhub.work.links import links_of
from alianhub.work.tags import tags_of
from alianhub.work.tasks.brief import acceptance_criteria, brief_of, goal_of
from alianhub.work.tasks.finding import find_task, next_tasks, subtasks_of
from alianhub.work.tasks.listing import search_tasks
from alianhub.work.tasks.selecting import TaskFilter

THREAD_LENGTH = 12

_AGREEMENT = re.compile(r"\b(agreed|approved|confirmed|decided|decision|go with|lgtm|settled)\b")


class Tasks(More):
    tasks: list[TaskRow]


def listed(actor: Actor, rows: list[Row], more: More) -> Tasks:
    stamp_listed(actor, rows)
    return {"tasks": task_rows(actor, rows), **more}


class NextArguments(Paged):
    project_id: Name | None = None
    limit: Annotated[int, Field(ge=1, le=100)] = 5


@tool(
    "tasks.next",
    "The person's own open tasks, by priority and then due date.",
    scope=Scope.TASKS_READ,
    toolset="core",
)
def tasks_next(actor: Actor, args: NextArguments) -> Tasks:
    def fetch(after: str | None, limit: int) -> list[Row]:
        return next_tasks(actor, args.project_id, after or "", limit)

    return listed(actor, *page(actor, args, fetch, lambda task: task.urgency))


class SearchArguments(Paged, TaskFilter, WorkArguments):
    sprint_id: Name | None = Field(None, description="A list, with the tasks added to it.")
    limit: Annotated[int, Field(ge=1, le=50)] = 10

    @classmethod
    def needing_work(cls, *, managing: bool) -> frozenset[str]:
        return frozenset({"tag", "priority", "field"} | (set() if managing else {"sprintId"}))


@tool(
    "tasks.search",
    "Find tasks, last changed first. query matches a key or part of a title.",
    scope=Scope.TASKS_READ,
    toolset="core",
    managing_arguments=("assignee_id", "due_from", "due_to"),
)
def tasks_search(actor: Actor, args: SearchArguments) -> Tasks:
    if not actor.settings.mcp_tools_work:
        sent = args.model_dump(by_alias=True, exclude_none=True)
        if off := args.needing_work(managing=manages(actor)).intersection(sent):
            raise Invalid(
                f"The filter {min(off)} needs MCP_TOOLS_WORK, which is off on this server.",
                "Search without it.",
            )

    def fetch(before: list[Any] | None, limit: int) -> list[Row]:
        return search_tasks(actor, args, before, limit)

    return listed(actor, *page(actor, args, fetch, lambda task: (task.version, task.id)))


class SubtasksArguments(Paged, OnTask):
    pass


class Subtasks(More):
    taskId: str
    subtasks: list[TaskRow]


@tool(
    "subtasks.list",
    "The subtasks right under a task, oldest first.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="tasks",
)
def subtasks_list(actor: Actor, args: SubtasksArguments) -> Subtasks:
    task = find_task(actor, args.task_id)

    def fetch(after: str | None, limit: int) -> list[Row]:
        return subtasks_of(actor, task, limit, after or "")

    rows, more = page(actor, args, fetch, lambda subtask: subtask.id, without_later=True)
    stamp_listed(actor, rows)
    return {"taskId": task.id, "subtasks": task_rows(actor, rows), **more}


class Link(TypedDict):
    kind: str
    url: str
    label: str
    linkId: NotRequired[str]


class Links(TypedDict):
    links: list[Link]


@tool(
    "task.links.list",
    "The pull requests, branches and documents attached to a task.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="tasks",
)
def task_links_list(actor: Actor, args: OnTask) -> Links:
    return {"links": _links(actor, links_of(actor, find_task(actor, args.task_id)))}


def _links(actor: Actor, rows: list[Row]) -> list[Link]:
    links: list[Link] = [{"kind": row.kind, "url": row.url, "label": row.label} for row in rows]
    if manages(actor):
        for link, row in zip(links, rows, strict=True):
            link["linkId"] = row.id
    return links


class Relation(TypedDict):
    type: str
    taskId: str
    key: str
    title: str
    status: str


class Remark(TypedDict):
    at: str
    by: str
    byType: str
    decision: bool
    open: bool
    text: str


class TaskBrief(TaskRow, Files):
    url: str
    goal: str | None
    description: str
    acceptanceCriteria: list[str]
    checklist: list[dict[str, Any]]
    relations: list[Relation]
    links: list[Link]
    tags: list[str]
    storyPoints: int | None
    linkedDocs: list[dict[str, str]]
    thread: list[Remark]
    commentCount: int
    unchecked: bool
    youMayNot: list[str]


@tool(
    "task.get",
    "One task as a brief: goal, description, acceptance criteria, links, docs and the last "
    f"{THREAD_LENGTH} comments. Read it before you work on the task.",
    scope=Scope.TASKS_READ,
    toolset="core",
)
def task_get(actor: Actor, args: OnTask) -> TaskBrief:
    task = find_task(actor, args.task_id)
    brief = brief_of(actor, task)
    thread = comments_of(actor, task, THREAD_LENGTH) if brief.comment_count else []
    tags = tags_of(actor, task.project_id) if task.tag_ids else []
    stamp_read(actor, task)
    return {
        **task_rows(actor, [task])[0],
        "url": f"{actor.settings.web_address}/tasks/{task.id}",
        "goal": goal_of(brief.description),
        "description": brief.description,
        "acceptanceCriteria": acceptance_criteria(brief),
        "checklist": brief.checklist,
        "relations": [
            {"type": kind, "taskId": t.id, "key": t.key, "title": t.title, "status": t.status}
            for kind, t in brief.relations
        ],
        "links": _links(actor, brief.links),
        "tags": [tag.name for tag in tags if tag.id in task.tag_ids],
        "storyPoints": task.story_points,
        "linkedDocs": [{"pageId": doc.id, "title": doc.title} for doc in brief.docs],
        **files_in_brief(actor, brief.attachments),
        "thread": [_remark(actor, comment) for comment in reversed(thread)],
        "commentCount": brief.comment_count,
        "unchecked": brief.unchecked,
        "youMayNot": never_available(actor),
    }


def _remark(actor: Actor, comment: Row) -> Remark:
    return {
        "at": actor.local(comment.created_at),
        "by": comment.author,
        "byType": actor_type(comment.agent_name, automated=comment.automated),
        "decision": _AGREEMENT.search(comment.text.lower()) is not None,
        "open": comment.text.rstrip().endswith("?"),
        "text": comment.text,
    }
