"""Links between tasks."""

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.tools.registry import IN_PROJECT, WORK, tool
from alianhub.tools.tasks.arranging import Changed
from alianhub.tools.tasks.reading import Relation
from alianhub.tools.tasks.rows import Named, OnTask, WriteOnTask
from alianhub.work.tasks.brief import relations_of
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.relations import (
    RELATION_LABELS,
    NewRelation,
    RelatedTask,
    add_relation,
    remove_relation,
)


class PlacedRelation(Relation):
    label: str
    project: Named
    sprint: Named


class Relations(TypedDict):
    relations: list[PlacedRelation]


@tool(
    "task.relations.list",
    "The tasks that a task is linked to, and how.",
    scope=Scope.TASKS_READ,
    settings=(WORK,),
    toolset="tasks",
)
def task_relations_list(actor: Actor, args: OnTask) -> Relations:
    return {
        "relations": [
            {
                "type": how,
                "label": RELATION_LABELS[how],
                "taskId": other.id,
                "key": other.key,
                "title": other.title,
                "status": other.status,
                "project": {"id": other.project_id, "name": other.project_name},
                "sprint": {"id": other.list_id, "name": other.list_name},
            }
            for how, other in relations_of(actor, find_task(actor, args.task_id))
        ]
    }


class RelateArguments(WriteOnTask, NewRelation):
    pass


@tool(
    "task.relation.add",
    "Link two tasks; type reads from taskId. A pair holds one link. A blocking link that a "
    "person approves also moves the waiting tasks later, if they would start too early.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="tasks",
    rating=IN_PROJECT,
)
def task_relation_add(actor: Actor, args: RelateArguments) -> Changed:
    task, other = find_task(actor, args.task_id), find_task(actor, args.related_task_id)
    return {"changed": add_relation(actor, task, other, args.type)}


class UnrelateArguments(WriteOnTask, RelatedTask):
    pass


@tool(
    "task.relation.remove",
    "Remove the link between two tasks.",
    scope=Scope.TASKS_WRITE,
    settings=(WORK,),
    toolset="tasks",
    rating=IN_PROJECT,
)
def task_relation_remove(actor: Actor, args: UnrelateArguments) -> Changed:
    task, other = find_task(actor, args.task_id), find_task(actor, args.related_task_id)
    return {"changed": remove_relation(actor, task, other)}
