"""What each role may do, and the workspace's own roles."""

from pydantic import Field as Limits
from sqlalchemy import bindparam, delete, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, RoleKind
from alianhub.access.things import WORKSPACE
from alianhub.errors import Conflict, Invalid
from alianhub.journal import Field, Kind
from alianhub.journal.change import open_change
from alianhub.storage.query import Query, Row
from alianhub.storage.types import fold, new_id
from alianhub.storage.workspaces import invitations, members, roles
from alianhub.work.inputs import Input, ShortName
from alianhub.work.workspaces import MEMBER_ROW, find_role, roles_of

MAX_ROLES = 50

_HOLDERS = Query(
    select(members.c.id, members.c.removed_at).where(
        members.c.workspace_id == bindparam("viewer_workspace"),
        members.c.role_id == bindparam("role_id"),
    )
)


def _spell_permissions(keys: list[str]) -> str:
    return "\n".join(permission.phrase for permission in Permission if permission in keys)


ROLE_ROW = Kind(
    roles,
    "role",
    subject=WORKSPACE,
    subject_column="workspace_id",
    permission=None,
    fields={"name": Field("Name"), "permissions": Field("May", show=_spell_permissions, long=True)},
    undoable=False,
)


class RoleDetails(Input):
    name: ShortName
    permissions: list[Permission] = Limits(default=[], max_length=100)


def adjustable_roles(actor: Actor) -> list[Row]:
    """All but Owner and Admin, which hold every permission."""
    actor.require_admin("change roles")
    return [role for role in roles_of(actor) if role.kind not in (RoleKind.OWNER, RoleKind.ADMIN)]


def find_adjustable_role(actor: Actor, role_id: str) -> Row:
    role = find_role(actor, role_id)
    if role not in adjustable_roles(actor):
        raise Invalid("Owners and admins hold every permission.")
    return role


def create_role(actor: Actor, details: RoleDetails, role_id: str | None = None) -> str:
    if len(adjustable_roles(actor)) >= MAX_ROLES:
        raise Invalid(f"A workspace has at most {MAX_ROLES} roles below Admin.")
    place = {"workspace_id": actor.workspace_id, "kind": RoleKind.CUSTOM.value}
    return journal.insert(ROLE_ROW, id=role_id or new_id(), **place, **_checked(actor, details))


def update_role(actor: Actor, role_id: str, details: RoleDetails) -> None:
    role = find_adjustable_role(actor, role_id)
    if role.kind != RoleKind.CUSTOM and details.name != role.name:
        raise Invalid(f"The role {role.name} keeps its name.")
    if journal.update(ROLE_ROW, role.id, **_checked(actor, details, role.id)):
        open_change().note(WORKSPACE(actor.workspace_id), f"This is the role {details.name}.")


def delete_role(actor: Actor, role_id: str) -> None:
    role = find_adjustable_role(actor, role_id)
    if role.kind != RoleKind.CUSTOM:
        raise Invalid("Only a role that the workspace made can be deleted.")
    holders = actor.all(_HOLDERS, role_id=role.id)
    if any(seat.removed_at is None for seat in holders):
        raise Conflict("Someone still has this role.", "Give them another first.")
    guest = find_role(actor, RoleKind.GUEST)
    for seat in holders:
        journal.update(MEMBER_ROW, seat.id, role_id=guest.id)
    actor.db.run(delete(invitations).filter_by(workspace_id=actor.workspace_id, role_id=role.id))
    journal.delete(ROLE_ROW, role.id)


def _checked(actor: Actor, details: RoleDetails, own_id: str = "") -> journal.Values:
    others = {fold(role.name.strip()) for role in roles_of(actor) if role.id != own_id}
    if fold(details.name.strip()) in others:
        raise Conflict("Another role has that name.")
    return {"name": details.name, "permissions": sorted({p.value for p in details.permissions})}
