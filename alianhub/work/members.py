"""Who is in the workspace: changing a role, removing someone, leaving."""

from sqlalchemy import bindparam, delete, or_, select, update

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import RoleKind
from alianhub.access.things import WORKSPACE
from alianhub.access.visibility import LISTS, VIEWER_WORKSPACE
from alianhub.errors import Conflict, NotFound, Refused
from alianhub.journal.change import open_change
from alianhub.storage.accounts import sign_ins, users
from alianhub.storage.connections import connections
from alianhub.storage.projects import list_members, lists, project_members, projects
from alianhub.storage.query import Query, Row
from alianhub.storage.workspaces import invitations, members, roles
from alianhub.work.accounts import workspaces_of
from alianhub.work.calendar.google.account import forget_account
from alianhub.work.calendar.preferences import forget_preferences
from alianhub.work.lists import LIST_MEMBER_ROW
from alianhub.work.people import PEOPLE
from alianhub.work.projects import PROJECT_MEMBER_ROW
from alianhub.work.signin.browsers import switch_workspace
from alianhub.work.telegram.links import forget_link
from alianhub.work.workspaces import MEMBER_ROW, find_role, require_may_give

_SEATS = Query(
    PEOPLE.with_only_columns(
        users.c.id,
        users.c.name,
        users.c.email,
        members.c.id.label("seat_id"),
        members.c.role_id,
        roles.c.kind.label("role"),
        roles.c.name.label("role_name"),
    ).order_by(users.c.folded, users.c.id)
)
_HERE = projects.c.workspace_id == VIEWER_WORKSPACE
_PLACES = {
    PROJECT_MEMBER_ROW: Query(
        select(project_members.c.id)
        .join(projects, projects.c.id == project_members.c.project_id)
        .where(_HERE, project_members.c.user_id == bindparam("user_id"))
    ),
    LIST_MEMBER_ROW: Query(
        select(list_members.c.id)
        .select_from(LISTS.join(list_members, list_members.c.list_id == lists.c.id))
        .where(_HERE, list_members.c.user_id == bindparam("user_id"))
    ),
}


def seats_of(actor: Actor) -> list[Row]:
    """The members whom the actor can see, by name."""
    return actor.all(_SEATS)


def set_role(actor: Actor, user_id: str, role_id: str) -> None:
    role = find_role(actor, role_id)
    require_may_give(actor, role)
    seat = _find_seat(actor, user_id)
    if role.id == seat.role_id:
        return
    _require_owner_may_go(actor, seat)
    journal.update(MEMBER_ROW, seat.seat_id, role_id=role.id)
    _note(actor, f"{seat.name} now has the role {role.name}.")


def remove_member(actor: Actor, user_id: str) -> None:
    """End a seat with all that rests on it, so that a later invitation revives none of it."""
    leaving = user_id == actor.user_id
    if not leaving:
        actor.require_admin("remove people")
    seat = _find_seat(actor, user_id)
    _require_owner_may_go(actor, seat)
    journal.update(MEMBER_ROW, seat.seat_id, removed_at=actor.now)
    _note(actor, f"{seat.name} {'left' if leaving else 'was removed from'} the workspace.")
    for kind, places in _PLACES.items():
        for place in actor.all(places, user_id=user_id):
            journal.delete(kind, place.id)

    forget_preferences(actor, user_id)
    forget_account(actor, user_id)
    forget_link(actor, user_id)
    here = {"workspace_id": actor.workspace_id}
    standing = update(connections).filter_by(**here, user_id=user_id, revoked_at=None)
    actor.db.run(standing.values(revoked_at=actor.now))
    actor.db.run(delete(sign_ins).filter_by(**here, user_id=user_id))
    theirs = or_(invitations.c.invited_by == user_id, invitations.c.email == seat.email)
    actor.db.run(delete(invitations).filter_by(**here).where(theirs))


def leave_workspace(actor: Actor, secret: str) -> None:
    """The sign-in with this secret goes on in another of the person's workspaces, if any."""
    others = [w.id for w in workspaces_of(actor.db, actor.user_id) if w.id != actor.workspace_id]
    if others:
        switch_workspace(actor, secret, others[0])
    remove_member(actor, actor.user_id)


def _find_seat(actor: Actor, user_id: str) -> Row:
    seat = next((seat for seat in seats_of(actor) if seat.id == user_id), None)
    if seat is None:
        raise NotFound("person")
    return seat


def _require_owner_may_go(actor: Actor, seat: Row) -> None:
    if seat.role != RoleKind.OWNER:
        return
    if actor.role != RoleKind.OWNER:
        raise Refused("Only an owner may remove an owner or change their role.")
    if sum(other.role == RoleKind.OWNER for other in seats_of(actor)) == 1:
        raise Conflict("The last owner has to stay.", "Make someone else an owner first.")


def _note(actor: Actor, text: str) -> None:
    open_change().note(WORKSPACE(actor.workspace_id), text)
