"""Creating and changing tasks."""

from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.tool import WriteArguments, manages
from alianhub.errors import Refused
from alianhub.tools.registry import IN_PROJECT, MANAGE, ONE_TASK, ONE_TASK_UNFILED, tool
from alianhub.tools.tasks.rows import WriteOnTask
from alianhub.work.inputs import Name
from alianhub.work.links import NewLink, add_link
from alianhub.work.projects import find_project
from alianhub.work.statuses import find_status, is_working_status, statuses_of
from alianhub.work.tasks.changing import create_subtask, create_task, set_status, update_task
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import NewTask, TaskEdits

_DETAILS = (
    "assignee_ids",
    "due_date",
    "start_date",
    "status",
    "task_type",
    "estimate_minutes",
    "links",
)


class CreateArguments(WriteArguments, NewTask):
    project_id: Name
    sprint_id: Name | None = None


class Created(TypedDict):
    taskId: str
    key: str
    title: str


@tool(
    "task.create",
    "Add an unassigned task to a project, in the list sprintId or else its first.",
    managing_about="Add a task to a project, in the list sprintId or else its first.",
    managing_arguments=_DETAILS,
    scope=Scope.TASKS_WRITE,
    toolset="core",
    rating=IN_PROJECT,
)
def task_create(actor: Actor, args: CreateArguments) -> Created:
    task = create_task(actor, find_project(actor, args.project_id), args.sprint_id, args)
    return {"taskId": task.id, "key": task.key, "title": task.title}


class SubtaskArguments(WriteOnTask, NewTask):
    pass


class SubtaskCreated(TypedDict):
    subtaskId: str
    key: str
    title: str


@tool(
    "subtask.create",
    "Add a subtask under taskId. Tasks nest three levels deep.",
    managing_arguments=("description", "priority", *_DETAILS),
    scope=Scope.TASKS_WRITE,
    toolset="core",
    rating=ONE_TASK,
)
def subtask_create(actor: Actor, args: SubtaskArguments) -> SubtaskCreated:
    task = create_subtask(actor, find_task(actor, args.task_id), args)
    return {"subtaskId": task.id, "key": task.key, "title": task.title}


class UpdateArguments(WriteOnTask, TaskEdits):
    pass


class Updated(TypedDict):
    changed: list[str]


@tool(
    "task.update",
    'Change fields of a task; those left out stay. null or "" clears a date or a number. '
    "edits changes parts of the description: each find must match exactly once.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="core",
    rating=ONE_TASK,
)
def task_update(actor: Actor, args: UpdateArguments) -> Updated:
    changed = update_task(actor, find_task(actor, args.task_id), args)
    return {"changed": [to_camel(column) for column in changed]}


class StatusArguments(WriteOnTask):
    status: Name


class StatusSet(TypedDict):
    status: str
    statusType: str
    changed: bool


@tool(
    "task.status.set",
    "Mark a task as in progress or in review. Only a person closes it.",
    managing_about="Put a task in any status of its project. Closing it follows the project's "
    "rule, and by default waits for a person's approval.",
    scope=Scope.TASKS_WRITE,
    toolset="core",
    rating=ONE_TASK,
)
def task_status_set(actor: Actor, args: StatusArguments) -> StatusSet:
    task = find_task(actor, args.task_id)
    status = find_status(actor, task.project_id, args.status)
    if not manages(actor) and not is_working_status(status):
        allowed = [s.name for s in statuses_of(actor, task.project_id) if is_working_status(s)]
        raise Refused(
            f"Setting {status.name} needs tasks:manage, so a person sets it.",
            f"This connection can set: {', '.join(allowed) or 'no status of this project'}.",
        )
    changed = set_status(actor, task, status)
    return {"status": status.name, "statusType": status.type, "changed": changed}


class LinkArguments(WriteOnTask, NewLink):
    pass


class Linked(TypedDict):
    linkId: str
    kind: str


@tool(
    "task.link",
    "Attach the address of a pull request, branch or document to a task.",
    scope=Scope.TASKS_WRITE,
    toolset="core",
    rating=ONE_TASK_UNFILED,
)
def task_link(actor: Actor, args: LinkArguments) -> Linked:
    link_id, kind = add_link(actor, find_task(actor, args.task_id), args)
    return {"linkId": link_id, "kind": kind}
