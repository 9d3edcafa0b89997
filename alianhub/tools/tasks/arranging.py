"""Who has a task, where it sits and how it is labelled."""

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.tool import Rating, Reach
from alianhub.storage.query import Row
from alianhub.tools.registry import IN_PROJECT, MANAGE, ONE_TASK, ONE_TASK_UNFILED, WORK, tool
from alianhub.tools.tasks.rows import OnTask, WriteOnTask
from alianhub.work.inputs import Name
from alianhub.work.lists import find_list
from alianhub.work.projects import find_project
from alianhub.work.tasks.added_lists import (
    MAX_ADDED_LISTS,
    add_to_list,
    added_lists_of,
    remove_from_list,
)
from alianhub.work.tasks.changing import assign, set_checklist, set_tag
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import Assignment, Checklist
from alianhub.work.tasks.moving import archive_task, move_task, unarchive_task


class Changed(TypedDict):
    changed: bool


class AssignArguments(WriteOnTask, Assignment):
    pass


class Assigned(TypedDict):
    assignees: list[str]
    added: list[str]
    removed: list[str]


@tool(
    "task.assign",
    "Set, add or remove a task's assignees. Each must be able to open the task.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="core",
    rating=ONE_TASK,
)
def task_assign(actor: Actor, args: AssignArguments) -> Assigned:
    task = find_task(actor, args.task_id)
    before, after = task.assignee_ids, assign(actor, task, args)
    return {
        "assignees": after,
        "added": [user_id for user_id in after if user_id not in before],
        "removed": [user_id for user_id in before if user_id not in after],
    }


class ChecklistArguments(WriteOnTask, Checklist):
    pass


@tool(
    "task.checklist.set",
    "Replace a task's whole checklist. Read it with task_get first.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="tasks",
    rating=ONE_TASK,
)
def task_checklist_set(actor: Actor, args: ChecklistArguments) -> Changed:
    return {"changed": set_checklist(actor, find_task(actor, args.task_id), args)}


class TaskAndList(WriteOnTask):
    project_id: Name
    sprint_id: Name

    def find(self, actor: Actor) -> tuple[Row, Row]:
        task = find_task(actor, self.task_id)
        return task, find_list(actor, self.sprint_id, find_project(actor, self.project_id).id)


class Moved(TypedDict):
    projectId: str
    sprintId: str
    key: str
    moved: bool


@tool(
    "task.move",
    "Move a top-level task and its subtasks to the list sprintId of projectId. In another "
    "project it gets a new key, and the status and type of the same names.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="tasks",
    rating=Rating(Reach.PROJECT, drastic=True),
)
def task_move(actor: Actor, args: TaskAndList) -> Moved:
    task, target = args.find(actor)
    moved = move_task(actor, task, target)
    key = find_task(actor, task.id).key
    return {"projectId": target.project_id, "sprintId": target.id, "key": key, "moved": moved}


class Archived(TypedDict):
    archived: bool


@tool(
    "task.archive",
    "Archive a task and its subtasks. Nothing is deleted.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="tasks",
    rating=IN_PROJECT,
)
def task_archive(actor: Actor, args: WriteOnTask) -> Archived:
    archive_task(actor, find_task(actor, args.task_id))
    return {"archived": True}


@tool(
    "task.restore",
    "Bring back an archived task, with the subtasks that were archived with it.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="tasks",
    rating=IN_PROJECT,
)
def task_restore(actor: Actor, args: WriteOnTask) -> Archived:
    unarchive_task(actor, find_task(actor, args.task_id))
    return {"archived": False}


class TagArguments(WriteOnTask):
    tag: Name


class Tagged(Changed):
    tagId: str
    name: str


def _tag(actor: Actor, args: TagArguments, *, on: bool) -> Tagged:
    tag, changed = set_tag(actor, find_task(actor, args.task_id), args.tag, on=on)
    return {"tagId": tag.id, "name": tag.name, "changed": changed}


@tool(
    "task.tags.add",
    "Put one of its project's tags on a task.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="tasks",
    rating=ONE_TASK_UNFILED,
)
def task_tags_add(actor: Actor, args: TagArguments) -> Tagged:
    return _tag(actor, args, on=True)


@tool(
    "task.tags.remove",
    "Take a tag off a task.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="tasks",
    rating=ONE_TASK_UNFILED,
)
def task_tags_remove(actor: Actor, args: TagArguments) -> Tagged:
    return _tag(actor, args, on=False)


class AddedList(TypedDict):
    sprintId: str
    name: str
    projectId: str
    project: str
    addedBy: str
    addedByName: str
    addedAt: str


class AddedLists(TypedDict):
    lists: list[AddedList]


@tool(
    "task.lists.list",
    "The lists that a task was added to, beside its home list.",
    scope=Scope.TASKS_READ,
    settings=(WORK,),
    toolset="tasks",
)
def task_lists_list(actor: Actor, args: OnTask) -> AddedLists:
    return {
        "lists": [
            {
                "sprintId": row.list_id,
                "name": row.name,
                "projectId": row.project_id,
                "project": row.project_name,
                "addedBy": row.added_by,
                "addedByName": row.adder,
                "addedAt": actor.local(row.added_at),
            }
            for row in added_lists_of(actor, find_task(actor, args.task_id))
        ]
    }


@tool(
    "task.lists.add",
    f"Show a top-level task in one more list, up to {MAX_ADDED_LISTS}: not a sprint, a backlog or "
    "a personal list. Its home stays, and nobody gains access.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="tasks",
    rating=IN_PROJECT,
)
def task_lists_add(actor: Actor, args: TaskAndList) -> Changed:
    return {"changed": add_to_list(actor, *args.find(actor))}


@tool(
    "task.lists.remove",
    "Take a task out of a list that it was added to.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="tasks",
    rating=IN_PROJECT,
)
def task_lists_remove(actor: Actor, args: TaskAndList) -> Changed:
    return {"changed": remove_from_list(actor, *args.find(actor))}
