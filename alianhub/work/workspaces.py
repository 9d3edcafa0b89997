"""Workspaces, and the seats in them."""

from sqlalchemy import select

from alianhub import journal
from alianhub.access.actor import Actor, load_person
from alianhub.access.permissions import STARTING_PERMISSIONS, Permission, RoleKind
from alianhub.access.things import PERSON, WORKSPACE, Thing
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.errors import Refused
from alianhub.journal import Field, Kind
from alianhub.storage.database import Transaction
from alianhub.storage.install import Install
from alianhub.storage.query import Query, insert_into, with_defaults
from alianhub.storage.types import new_id
from alianhub.storage.workspaces import members, roles, workspaces

ROLE = Thing("role", roles, roles, roles.c.workspace_id == VIEWER_WORKSPACE, roles.c.name)

WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


def spell_weekdays(days: list[int]) -> str:
    return ", ".join(WEEKDAYS[day][:3] for day in days)


WORKSPACE_ROW = Kind(
    workspaces,
    "workspace",
    subject=WORKSPACE,
    subject_column="id",
    permission=None,
    fields={
        "name": Field("Name", Permission.EDIT_WORKSPACE),
        "working_days": Field("Working days", Permission.EDIT_WORKSPACE, show=spell_weekdays),
        "agents_paused": Field("Agents paused"),
        "check_before_done": Field("A person checks before done"),
    },
)
MEMBER_ROW = Kind(
    members,
    "member",
    subject=WORKSPACE,
    subject_column="workspace_id",
    permission=None,
    fields={"user_id": Field("Person", names=PERSON), "role_id": Field("Role", names=ROLE)},
    undoable=False,
)

_ROLES = Query(select(roles).where(roles.c.workspace_id == VIEWER_WORKSPACE).order_by(roles.c.id))


def create_workspace(install: Install, db: Transaction, name: str, owner_id: str) -> Actor:
    """Returns its owner. These first rows precede the journal, which needs an actor."""
    workspace_id, role_ids = new_id(), {kind: new_id() for kind in STARTING_PERMISSIONS}
    db.start_writing(workspace_id)
    db.run(insert_into(workspaces), with_defaults(workspaces, {"id": workspace_id, "name": name}))
    for kind, permissions in STARTING_PERMISSIONS.items():
        role = {"id": role_ids[kind], "kind": kind.value, "name": kind.title()}
        held = {"workspace_id": workspace_id, "permissions": sorted(permissions)}
        db.run(insert_into(roles), with_defaults(roles, role | held))
    seat = {"workspace_id": workspace_id, "user_id": owner_id, "role_id": role_ids[RoleKind.OWNER]}
    db.run(insert_into(members), with_defaults(members, seat))
    owner = load_person(install, db, workspace_id, owner_id)
    journal.record_event(owner, "workspace_create", f"Created the workspace {name}.")
    return owner


def add_member(actor: Actor, user_id: str, role: RoleKind) -> None:
    actor.require_admin("add people")
    if role is RoleKind.OWNER and actor.role != RoleKind.OWNER:
        raise Refused("Only an owner may make someone an owner.")
    role_id = next(row.id for row in actor.all(_ROLES) if row.kind == role)
    journal.insert(MEMBER_ROW, workspace_id=actor.workspace_id, user_id=user_id, role_id=role_id)
