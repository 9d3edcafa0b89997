"""A person's own open tasks."""

from sqlalchemy import bindparam

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.storage.projects import lists
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.work.tasks.finding import TASK_ROWS, next_tasks

_DUE = Query(
    TASK_ROWS.join(task_assignees, task_assignees.c.task_id == tasks.c.id)
    .where(
        task_assignees.c.user_id == sql.VIEWER,
        task_assignees.c.workspace_id == sql.VIEWER_WORKSPACE,
        task_assignees.c.urgency > "",
        lists.c.archived_at.is_(None),
        tasks.c.due_date <= bindparam("today"),
    )
    .order_by(task_assignees.c.urgency)
    .limit(bindparam("limit"))
)


def own_work(actor: Actor, limit: int) -> tuple[list[Row], list[Row]]:
    """The most urgent of what is due by today, and of the rest."""
    due = actor.all(_DUE, today=actor.today, limit=limit)
    listed = {task.id for task in due}
    rest = [task for task in next_tasks(actor, None, "", 2 * limit) if task.id not in listed]
    return due, rest[:limit]
