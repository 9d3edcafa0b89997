"""What has happened to a task, and what has changed in the workspace."""

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.access.things import LIST, PAGE, PROJECT, TASK
from alianhub.journal.audit import NEWEST, AuditLine, history
from alianhub.journal.feed import agents_history, changes_after
from alianhub.storage.query import Row
from alianhub.work.time import TIME_ROW

_READ_WITH = {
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
    return _narrowed(actor, read(actor, TASK(task.id), before or NEWEST, limit))


def changes_since(actor: Actor, seq: int, project_id: str | None, limit: int) -> list[AuditLine]:
    """Oldest first."""
    actor.require(Permission.TASK_ACTIVITY)
    return _narrowed(actor, changes_after(actor, seq, _kinds(actor), project_id, limit))


def _kinds(actor: Actor) -> list[str]:
    return [TASK.kind, *(kind for kind, scope in _READ_WITH.items() if actor.holds(scope))]


def _narrowed(actor: Actor, lines: list[AuditLine]) -> list[AuditLine]:
    """Without what the actor's scopes do not cover, or the time that a colleague logged."""
    kinds = _kinds(actor)
    for line in lines:
        own_or_admin = actor.is_admin or line.change.user_id == actor.user_id
        sees_time = own_or_admin and actor.holds(Scope.TIME_READ)
        line.description.items[:] = [
            item
            for item in line.description.items
            if item.subject.kind in kinds and (sees_time or item.noun != TIME_ROW.noun)
        ]
    return lines
