"""The actor: one person in one workspace, perhaps through an agent, within one transaction."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, select

from alianhub.access.permissions import Permission, RoleKind, Scope
from alianhub.errors import Refused, SignedOut
from alianhub.storage.accounts import users
from alianhub.storage.database import Statement, Transaction
from alianhub.storage.install import CHOSEN_SETTINGS, Install
from alianhub.storage.query import Query, Row
from alianhub.storage.types import now
from alianhub.storage.workspaces import members, roles, workspaces

Overrides = dict[str, dict[str, bool]] | None

SEATS = (
    members.join(users, users.c.id == members.c.user_id)
    .join(roles, roles.c.id == members.c.role_id)
    .join(workspaces, workspaces.c.id == members.c.workspace_id)
)
# The columns from which an Actor is made.
SEAT = (
    select(
        members.c.user_id,
        members.c.workspace_id,
        members.c.role_id,
        users.c.name,
        users.c.time_zone,
        roles.c.kind.label("role"),
        roles.c.permissions,
        workspaces.c.name.label("workspace_name"),
        workspaces.c.has_webhooks,
        # Read with the seat, so that a switch holds on the next call and costs no query.
        CHOSEN_SETTINGS.scalar_subquery().label("chosen_settings"),
    )
    .select_from(SEATS)
    .where(members.c.removed_at.is_(None))
)
_SEAT_OF = Query(
    SEAT.where(
        members.c.workspace_id == bindparam("workspace_id"),
        members.c.user_id == bindparam("user_id"),
    )
)


@dataclass(frozen=True, slots=True)
class Connection:
    id: str
    name: str
    # What it holds at this moment, grants included.
    scopes: frozenset[Scope]
    limited: bool
    # Connected through OAuth, not with a personal token.
    is_app: bool
    created_at: datetime


class Actor:
    def __init__(
        self, install: Install, db: Transaction, seat: Row, connection: Connection | None = None
    ) -> None:
        self.install = install
        self.settings = install.settings_with(seat.chosen_settings)
        self.db = db
        self.connection = connection
        # The automation or outside service that is acting for the person, by name.
        self.via: str | None = None
        # Who is deciding, while a proposal runs for its card or its approval.
        self.approver: Actor | None = None
        self.user_id: str = seat.user_id
        self.name: str = seat.name
        self.workspace_id: str = seat.workspace_id
        self.workspace_name: str = seat.workspace_name
        self.has_webhooks: bool | None = seat.has_webhooks
        self.role: str = seat.role
        self.role_id: str = seat.role_id
        self.is_admin = self.role in (RoleKind.OWNER, RoleKind.ADMIN)
        self.time_zone: str | None = seat.time_zone
        self._permissions: list[str] = seat.permissions
        self.now = now()
        # Earlier than `now` when an approved call runs: "today" is the day it was asked.
        self.asked_at = self.now
        # What each name meant, and which permissions were needed (none listed: being an admin).
        # A proposal replays the first, and holds its approver to the second.
        self.pins: dict[str, str] = {}
        self.demands: list[tuple[tuple[Permission, ...], Overrides]] = []
        # The parameters of the predicates in `visibility`.
        self.sight = {
            "viewer": self.user_id,
            "viewer_workspace": self.workspace_id,
            "viewer_is_admin": int(self.is_admin),
            "viewer_sees_tasks": int(self.may(Permission.TASK_LIST)),
            "viewer_sees_docs": int(self.may(Permission.PROJECT_DETAILS)),
            "viewer_is_guest": int(self.role == RoleKind.GUEST),
            "viewer_reads_chat": int(
                self.may(Permission.TASK_LIST) and self.holds(Scope.CHAT_READ)
            ),
            "viewer_limited_by": connection.id if connection and connection.limited else None,
        }

    def all(self, statement: Statement, **params: Any) -> list[Row]:
        return self.db.all(statement, self.sight | params)

    def one(self, statement: Statement, **params: Any) -> Row | None:
        return self.db.one(statement, self.sight | params)

    def value(self, statement: Statement, **params: Any) -> Any:
        return self.db.value(statement, self.sight | params)

    def may(self, permission: Permission, overrides: Overrides = None) -> bool:
        """`overrides` is the column of that name on the project where it would happen."""
        if self.is_admin:
            return True
        if overrides and (here := overrides.get(self.role_id, {}).get(permission)) is not None:
            return here
        return permission in self._permissions

    def require(self, permission: Permission, overrides: Overrides = None) -> None:
        self.require_any((permission,), overrides)

    def require_any(self, permissions: Iterable[Permission], overrides: Overrides = None) -> None:
        choices = tuple(permissions)
        self.demands.append((choices, overrides))
        if not any(self.may(permission, overrides) for permission in choices):
            raise Refused(
                f"The role of {self.name} may not {choices[0].phrase} ({choices[0]}).",
                "An owner or admin can allow it.",
            )

    def require_admin(self, to: str) -> None:
        self.demands.append(((), None))
        if not self.is_admin:
            raise Refused(f"Only an owner or admin may {to}.")

    def require_author(self, author_id: str, of: str) -> None:
        if author_id != self.user_id and not self.is_admin:
            raise Refused(f"Only its author or an admin may take {of} back.")

    def meet(self, demands: Iterable[tuple[tuple[Permission, ...], Overrides]]) -> None:
        """Require of an approver what was required of the agent."""
        for permissions, overrides in demands:
            if permissions:
                self.require_any(permissions, overrides)
            else:
                self.require_admin("approve this")

    def holds(self, scope: Scope) -> bool:
        """A person in the browser holds every scope."""
        return self.connection is None or scope in self.connection.scopes

    @property
    def agent_name(self) -> str | None:
        return self.connection.name if self.connection else self.via

    @property
    def signature(self) -> str:
        return credit(self.name, self.agent_name)

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.time_zone) if self.time_zone else UTC

    @property
    def today(self) -> date:
        return self.asked_at.astimezone(self.zone).date()

    def local(self, moment: datetime) -> str:
        """A moment as answers give it: to the second, with the person's offset."""
        return moment.astimezone(self.zone).isoformat(timespec="seconds")

    def colleague(self, user_id: str) -> "Actor | None":
        """Another member in this transaction, to ask what they can open."""
        seat = self.db.one(_SEAT_OF, {"workspace_id": self.workspace_id, "user_id": user_id})
        return Actor(self.install, self.db, seat) if seat else None


def credit(person: str, agent: str | None) -> str:
    return f"{agent}, for {person}" if agent else person


def actor_type(agent_name: str | None, *, automated: bool | None) -> str:
    return "person" if agent_name is None else "automation" if automated else "agent"


def load_person(install: Install, db: Transaction, workspace_id: str, user_id: str) -> Actor:
    seat = db.one(_SEAT_OF, {"workspace_id": workspace_id, "user_id": user_id})
    if seat is None:
        raise SignedOut("This person is not a member of the workspace.")
    return Actor(install, db, seat)
