"""What has happened to a task, and what has changed in the workspace."""

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.access.things import LIST, PAGE, PROJECT, TASK
from alianhub.journal.audit import NEWEST, AuditLine, history
from alianhub.journal.describe import Item
from alianhub.journal.feed import agents_history
from alianhub.journal.following import changes_after
from alianhub.storage.query import Row
from alianhub.work.imports.history import imported_lines
from alianhub.work.time import TIME_ROW

_READ_WITH = {
    LIST.kind: Scope.PROJECTS_READ,
    PROJECT.kind: Scope.PROJECTS_READ,
    PAGE.kind: Scope.DOCS_READ,
}


def history_of(
    actor: Actor, task: Row, limit: int, before: int | None = None, *, agents_only: bool = False
) -> list[AuditLine]:
    """Newest first. `before` is the number of the last change seen: negative if imported."""
    actor.require(Permission.TASK_ACTIVITY)
    read = agents_history if agents_only else history
    before = before or NEWEST
    lines = read(actor, TASK(task.id), before, limit)
    if room := limit - len(lines):
        lines += imported_lines(actor, task.id, before, room, agents_only=agents_only)
    return _narrowed(actor, lines)


def changes_since(actor: Actor, seq: int, project_id: str | None, limit: int) -> list[AuditLine]:
    """Oldest first."""
    actor.require(Permission.TASK_ACTIVITY)
    return _narrowed(actor, changes_after(actor, seq, _kinds(actor), project_id, limit))


def _kinds(actor: Actor) -> list[str]:
    return [TASK.kind, *(kind for kind, scope in _READ_WITH.items() if actor.holds(scope))]


def may_read(actor: Actor, item: Item, made_by: str) -> bool:
    """Not what the actor's scopes do not cover, or the time that a colleague logged."""
    kind = item.subject.kind
    if kind != TASK.kind and not (kind in _READ_WITH and actor.holds(_READ_WITH[kind])):
        return False
    own = actor.is_admin or made_by == actor.user_id
    return item.noun != TIME_ROW.noun or (own and actor.holds(Scope.TIME_READ))


def _narrowed(actor: Actor, lines: list[AuditLine]) -> list[AuditLine]:
    for line in lines:
        items = line.description.items
        items[:] = [item for item in items if may_read(actor, item, line.change.user_id)]
    return lines
