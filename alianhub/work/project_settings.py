"""Running a project: its details, its people, and where its permissions differ."""

import zlib
from typing import Annotated

from pydantic import BeforeValidator, Field
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import OVERRIDABLE, Permission
from alianhub.access.things import PROJECT
from alianhub.errors import Conflict, Invalid, NotFound
from alianhub.journal.change import open_change
from alianhub.storage.accounts import users
from alianhub.storage.projects import project_members
from alianhub.storage.query import Query, Row
from alianhub.storage.types import fold
from alianhub.work.inputs import BlankIsNull, Day, Input, ShortName
from alianhub.work.people import find_person
from alianhub.work.projects import (
    PROJECT_MEMBER_ROW,
    PROJECT_ROW,
    ProjectDescription,
    ProjectName,
    check_task_types,
)
from alianhub.work.roles import find_adjustable_role
from alianhub.work.workspaces import Weekdays

_PEOPLE = Query(
    select(users.c.id, users.c.name, project_members.c.id.label("place_id"))
    .join(project_members, project_members.c.user_id == users.c.id)
    .where(project_members.c.project_id == bindparam("project_id"))
    .order_by(users.c.folded)
)
_OnePerLine = BeforeValidator(
    lambda text: (
        [s.strip() for s in text.splitlines() if s.strip()] if isinstance(text, str) else text
    )
)


class ProjectDetails(Input):
    name: ProjectName
    description: ProjectDescription = ""
    due_date: Annotated[Day | None, BlankIsNull] = None
    # None ticked: the workspace's.
    working_days: Weekdays = Field(default=[])


class Privacy(Input):
    private: bool


class TaskTypes(Input):
    task_types: Annotated[tuple[ShortName, ...], Field(min_length=1, max_length=30), _OnePerLine]


def may_manage(actor: Actor, project: Row) -> bool:
    """Owners, admins, and whoever made the project for as long as they may make one."""
    made_it = project.created_by == actor.user_id and actor.may(Permission.PROJECT_CREATE)
    return bool(actor.is_admin or made_it)


def require_manager(actor: Actor, project: Row) -> None:
    if not may_manage(actor, project):
        actor.require_admin("change this project's settings")


def details_version(project: Row) -> str:
    """Changes when the details do, so that a form filled in over older ones can be caught."""
    details = repr([getattr(project, name) for name in ProjectDetails.model_fields])
    return f"{zlib.crc32(details.encode()):x}"


def update_project(actor: Actor, project: Row, details: ProjectDetails, seen: str | None) -> None:
    require_manager(actor, project)
    if seen not in (None, details_version(project)):
        raise Conflict(
            "Someone changed these details while you were editing, so nothing was saved.",
            "Yours are still in the form: save again to replace theirs, or reopen the tab.",
        )
    values = details.model_dump() | {"working_days": details.working_days or None}
    journal.update(PROJECT_ROW, project.id, **values)


def set_privacy(actor: Actor, project: Row, wanted: Privacy) -> None:
    require_manager(actor, project)
    if wanted.private and not actor.is_admin and not _place_of(actor, project, actor.user_id):
        raise Conflict("That would lock you out.", "Add yourself to the project's people first.")
    journal.update(PROJECT_ROW, project.id, private=wanted.private)


def set_task_types(actor: Actor, project: Row, wanted: TaskTypes) -> None:
    require_manager(actor, project)
    types = list(wanted.task_types)
    if len(set(map(fold, types))) < len(types):
        raise Invalid("Two task types cannot have the same name.")
    check_task_types(actor, project.id, types)
    journal.update(PROJECT_ROW, project.id, task_types=types)


def trash_project(actor: Actor, project: Row) -> None:
    actor.require_admin("move a project to the trash")
    journal.update(PROJECT_ROW, project.id, trashed_at=actor.now)


def people_on(actor: Actor, project: Row) -> list[Row]:
    return actor.all(_PEOPLE, project_id=project.id)


def add_to_project(actor: Actor, project: Row, person: str) -> None:
    require_manager(actor, project)
    user_id = find_person(actor, person).id
    if not _place_of(actor, project, user_id):
        journal.insert(PROJECT_MEMBER_ROW, project_id=project.id, user_id=user_id)


def remove_from_project(actor: Actor, project: Row, user_id: str) -> None:
    require_manager(actor, project)
    place_id = _place_of(actor, project, user_id)
    if place_id is None:
        raise NotFound("person")
    if user_id == actor.user_id and project.private and not actor.is_admin:
        raise Conflict("That would lock you out.", "Ask an owner or admin to take you off.")
    journal.delete(PROJECT_MEMBER_ROW, place_id)


def set_overrides(actor: Actor, project: Row, role_id: str, here: dict[Permission, bool]) -> None:
    """`here` replaces all that the project says about the role."""
    role = find_adjustable_role(actor, role_id)
    if not here.keys() <= OVERRIDABLE:
        raise Invalid("A project cannot change what a role sees, only what it may change.")
    overrides = (project.overrides or {}) | {role.id: {p.value: here[p] for p in here}}
    kept = {owner: keys for owner, keys in overrides.items() if keys}
    if journal.update(PROJECT_ROW, project.id, overrides=kept or None):
        said = [f"{'may' if allowed else 'may not'} {p.phrase}" for p, allowed in here.items()]
        terms = "; ".join(said) or "may do what it may do elsewhere"
        open_change().note(PROJECT(project.id), f"Here, the role {role.name} {terms}.")


def _place_of(actor: Actor, project: Row, user_id: str) -> str | None:
    return next((row.place_id for row in people_on(actor, project) if row.id == user_id), None)
