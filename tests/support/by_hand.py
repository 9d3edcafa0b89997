"""What a person does and is told, without a page in between."""

from alianhub.storage.journal import changes
from alianhub.storage.notifications import notifications
from alianhub.work.tasks.changing import update_task
from alianhub.work.tasks.inputs import TaskEdits


def told(team, role):
    return [row.text for row in team.rows(notifications, user_id=team.ids[role])]


def edit(team, task, **edits):
    with team.acting() as actor:
        update_task(actor, task, TaskEdits(**edits))


def last_change(team):
    return max(team.rows(changes, workspace_id=team.workspace_id), key=lambda row: row.seq).id
