"""A task as every list and brief shows it."""

from collections.abc import Sequence
from datetime import date
from typing import NotRequired

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.agents.tool import WriteArguments, manages
from alianhub.storage.query import Row
from alianhub.work.inputs import Input, Name
from alianhub.work.people import names_of
from alianhub.work.tasks.finding import ancestors_of

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class OnTask(Input):
    task_id: Name


class WriteOnTask(OnTask, WriteArguments):
    pass


class Named(TypedDict):
    id: str
    name: str


class TaskRow(TypedDict):
    taskId: str
    ref: str
    key: str
    title: str
    status: str
    statusType: str
    priority: str
    priorityName: str
    taskType: str
    projectId: str
    project: Named
    sprintId: str
    sprint: Named
    dueDate: date | None
    dueDateWeekday: str | None
    estimateHours: float | None
    assignees: list[Named]
    assignedToCaller: bool
    createdByCaller: bool
    # With tasks:manage.
    assigneeIds: NotRequired[list[str]]
    startDate: NotRequired[date | None]
    startDateWeekday: NotRequired[str | None]
    estimateMinutes: NotRequired[int | None]
    subTasks: NotRequired[int]
    parentTaskId: NotRequired[str | None]
    ancestors: NotRequired[list[str]]
    archived: NotRequired[bool]


def task_rows(actor: Actor, tasks: Sequence[Row]) -> list[TaskRow]:
    names = names_of(actor, [user_id for task in tasks for user_id in task.assignee_ids])
    people: dict[str, Named] = {key: {"id": key, "name": name} for key, name in names.items()}
    planning, me = manages(actor), actor.user_id
    rows = []
    for task in tasks:
        due, minutes = task.due_date, task.estimate_minutes
        row: TaskRow = {
            "taskId": task.id,
            "ref": "task:" + task.id,
            "key": task.key,
            "title": task.title,
            "status": task.status,
            "statusType": task.status_type,
            "priority": task.priority,
            "priorityName": task.priority.capitalize(),
            "taskType": task.task_type,
            "projectId": task.project_id,
            "project": {"id": task.project_id, "name": task.project_name},
            "sprintId": task.list_id,
            "sprint": {"id": task.list_id, "name": task.list_name},
            "dueDate": due,
            "dueDateWeekday": due and WEEKDAYS[due.weekday()],
            "estimateHours": minutes and round(minutes * 100 / 60) / 100,
            "assignees": [people[user_id] for user_id in task.assignee_ids],
            "assignedToCaller": me in task.assignee_ids,
            "createdByCaller": me == task.created_by,
        }
        if planning:
            row["assigneeIds"] = task.assignee_ids
            row["startDate"] = start = task.start_date
            row["startDateWeekday"] = start and WEEKDAYS[start.weekday()]
            row["estimateMinutes"] = minutes
            row["subTasks"] = task.subtask_count
            row["parentTaskId"] = task.parent_id
            row["ancestors"] = ancestors_of(task)
            row["archived"] = task.archived_at is not None
        rows.append(row)
    return rows
