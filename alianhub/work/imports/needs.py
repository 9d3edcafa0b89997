"""The permissions that making an export's records by hand would take."""

from collections.abc import Iterator

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, RoleKind
from alianhub.errors import Refused
from alianhub.journal import Values
from alianhub.work.imports.archives import Archive
from alianhub.work.tasks.rules import TASK_ROW

_FOR_ANY = {
    "task": Permission.TASK_CREATE,
    "tag": Permission.TASK_TAG,
    "value": Permission.TASK_CUSTOM_FIELD,
    "added_list": Permission.TASK_MOVE,
    "field": Permission.PROJECT_CUSTOM_FIELD,
    "time": Permission.TIMESHEET,
    "space": Permission.LIST_CREATE,
    "doc": Permission.DOC_WRITE,
    **dict.fromkeys(("comment", "update", "message"), Permission.TASK_COMMENT),
    **dict.fromkeys(("link", "relation"), Permission.TASK_ATTACHMENTS),
}
_OPTIONAL = (
    *("assignee_ids", "lead_id", "start_date", "due_date", "estimate_minutes", "story_points"),
    *("checked_by", "archived_at", "description", "checklist"),
)
_FOR_A_TASKS = {
    **{name: TASK_ROW.fields[name].permission for name in _OPTIONAL},
    "parent_id": Permission.SUBTASK_CREATE,
    "closed_at": Permission.TASK_STATUS,
    "trashed_at": Permission.TASK_ARCHIVE,
}


class Needs:
    def __init__(self, archive: Archive) -> None:
        self._permissions = sorted(set(_needs(archive)))
        self._has_goals = bool(archive.stored("goal"))

    def require(self, actor: Actor) -> None:
        for permission in (Permission.PROJECT_CREATE, *self._permissions):
            actor.require(permission)
        if self._has_goals and actor.role == RoleKind.GUEST:
            raise Refused("This export holds goals, and a guest creates none.")


def _needs(archive: Archive) -> Iterator[Permission]:
    yield from (permission for name, permission in _FOR_ANY.items() if archive.stored(name))
    if archive.files:
        yield Permission.TASK_ATTACHMENTS
    if any(view["shared"] for view in archive.stored("view")):
        yield Permission.VIEW_LIST
    # Whoever makes a private list is on it, alone.
    if len({row["user_id"] for row in archive.stored("list_member")}) > 1:
        yield Permission.LIST_SHARING
    for task in archive.stored("task"):
        yield from _of_task(task)


def _of_task(task: Values) -> Iterator[Permission]:
    yield from (need for name, need in _FOR_A_TASKS.items() if need and task[name])
    if task["priority"] != "MEDIUM":
        yield Permission.TASK_PRIORITY
