"""What has happened to a task, and what has changed in the workspace."""

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.access.things import LIST, PAGE, PROJECT, TASK
from alianhub.journal.audit import NEWEST, AuditLine, history
from alianhub.journal.feed import agents_history, changes_after
from alianhub.storage.query import Row

_READ_WITH = {
    TASK.kind: Scope.TASKS_READ,
    LIST.kind: Scope.PROJECTS_READ,
    PROJECT.kind: Scope.PROJECTS_READ,
    PAGE.kind: Scope.DOCS_READ,
}


def history_of(
    actor: Actor, task: Row, limit: int, before: int | None = None, *, agents_only: bool = False
) -> list[AuditLine]:
    """Newest first. `before` is the sequence number of the last change already seen."""
    actor.require(Permission.TASK_ACTIVITY)
    read = agents_history if agents_only else history
    return read(actor, TASK(task.id), before or NEWEST, limit)


def changes_since(actor: Actor, seq: int, project_id: str | None, limit: int) -> list[AuditLine]:
    """Oldest first, each with only the items that the actor's scopes let it read."""
    actor.require(Permission.TASK_ACTIVITY)
    kinds = [kind for kind, scope in _READ_WITH.items() if actor.holds(scope)]
    lines = changes_after(actor, seq, kinds, project_id, limit)
    for line in lines:
        items = line.description.items
        items[:] = [item for item in items if item.subject.kind in kinds]
    return lines
