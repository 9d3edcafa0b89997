"""Making and arranging a dashboard. Its owner alone changes it."""

from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.dashboards import DASHBOARD, DASHBOARD_REACHED, DASHBOARDS
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission, RoleKind
from alianhub.access.things import PROJECT
from alianhub.errors import Invalid, NotFound, Refused
from alianhub.journal import Entry, Field, Kind, Values
from alianhub.storage.accounts import users
from alianhub.storage.dashboards import dashboard_cards, dashboards
from alianhub.storage.query import Query, Row
from alianhub.work.dashboards.cards import CARD_KINDS
from alianhub.work.dashboards.figures import Period
from alianhub.work.inputs import BlankIsNull, Input, NotBlank, OneLine, OptionalName, spell_choice
from alianhub.work.projects import find_project

MAX_CARDS = 60

DashboardName = Annotated[str, Limits(max_length=120), NotBlank, OneLine]

_DASHBOARDS = (
    select(dashboards, users.c.name.label("owner"))
    .select_from(DASHBOARDS.join(users, users.c.id == dashboards.c.owner_id))
    .where(DASHBOARD_REACHED, dashboards.c.trashed_at.is_(None))
)
_FINDER = Finder(
    DASHBOARD,
    "dashboard",
    _DASHBOARDS,
    by_name=dashboards.c.folded == bindparam("name"),
    describe=lambda dashboard: f"{dashboard.name} ({dashboard.owner})",
    advice="Use the id or name of one of the person's dashboards.",
)
_BY_NAME = Query(_DASHBOARDS.order_by(dashboards.c.folded, dashboards.c.id))
_OWNER = Query(select(dashboards.c.owner_id).where(dashboards.c.id == bindparam("id")))
_CARDS = Query(
    select(dashboard_cards)
    .where(dashboard_cards.c.dashboard_id == bindparam("id"))
    .order_by(dashboard_cards.c.position, dashboard_cards.c.id)
)


def require_owner(actor: Actor, owner_id: str) -> None:
    if owner_id != actor.user_id:
        raise Refused("Only its owner may change a dashboard.")


def _guard(actor: Actor, entry: Entry) -> None:
    # A dashboard that is only proposed has no row, and nobody but its owner sees the entry.
    if owner_id := actor.value(_OWNER, id=entry.subject.id):
        require_owner(actor, owner_id)


def _in_use(actor: Actor, row: Values) -> str | None:
    return "it holds a card" if actor.all(_CARDS, id=row["id"]) else None


DASHBOARD_ROW = Kind(
    dashboards,
    "dashboard",
    subject=DASHBOARD,
    subject_column="id",
    permission=Permission.TASK_LIST,
    fields={
        "name": Field("Name"),
        "shared": Field("Shared"),
        "project_id": Field("Project", names=PROJECT),
    },
    coupled=(frozenset({"shared", "project_id"}),),
    guard=_guard,
    in_use=_in_use,
)
CARD_ROW = Kind(
    dashboard_cards,
    "card",
    subject=DASHBOARD,
    subject_column="dashboard_id",
    permission=Permission.TASK_LIST,
    fields={
        "kind": Field("Card", show=lambda kind: CARD_KINDS[kind].title),
        "period": Field("Period", show=spell_choice),
        "project_id": Field("Project", names=PROJECT),
    },
    guard=_guard,
)


class DashboardDetails(Input):
    name: DashboardName
    shared: bool = False
    project_id: OptionalName = None


class CardDetails(Input):
    period: Annotated[Period | None, BlankIsNull] = None
    project_id: OptionalName = None


def find_dashboard(actor: Actor, text: str) -> Row:
    return _FINDER.find(actor, text)


def list_dashboards(actor: Actor) -> list[Row]:
    actor.require(Permission.TASK_LIST)
    return actor.all(_BY_NAME)


def cards_of(actor: Actor, dashboard: Row) -> list[Row]:
    return actor.all(_CARDS, id=dashboard.id)


def create_dashboard(actor: Actor, details: DashboardDetails) -> Row:
    actor.require(Permission.TASK_LIST)
    own = {"workspace_id": actor.workspace_id, "owner_id": actor.user_id}
    return find_dashboard(actor, journal.insert(DASHBOARD_ROW, **own, **_columns(actor, details)))


def change_dashboard(actor: Actor, dashboard: Row, details: DashboardDetails) -> None:
    require_owner(actor, dashboard.owner_id)
    if details.shared:
        # Renamed before it opens, so that the name it had in private stays its owner's.
        journal.update(DASHBOARD_ROW, dashboard.id, name=details.name)
    journal.update(DASHBOARD_ROW, dashboard.id, **_columns(actor, details))


def trash_dashboard(actor: Actor, dashboard: Row) -> None:
    require_owner(actor, dashboard.owner_id)
    journal.update(DASHBOARD_ROW, dashboard.id, trashed_at=actor.now)


def add_card(actor: Actor, dashboard: Row, kind: str, details: CardDetails) -> str:
    """Under the cards that are already there."""
    require_owner(actor, dashboard.owner_id)
    cards = cards_of(actor, dashboard)
    if len(cards) >= MAX_CARDS:
        raise Invalid(f"A dashboard holds at most {MAX_CARDS} cards.")
    if kind not in CARD_KINDS:
        raise Invalid("There is no such card.")
    position, values = (
        cards[-1].position + 1 if cards else 0,
        _card_columns(actor, dashboard, kind, details),
    )
    return journal.insert(
        CARD_ROW, dashboard_id=dashboard.id, kind=kind, position=position, **values
    )


def find_own_card(actor: Actor, dashboard: Row, card_id: str) -> Row:
    require_owner(actor, dashboard.owner_id)
    for card in cards_of(actor, dashboard):
        if card.id == card_id:
            return card
    raise NotFound("card")


def change_card(actor: Actor, dashboard: Row, card: Row, details: CardDetails) -> None:
    journal.update(CARD_ROW, card.id, **_card_columns(actor, dashboard, card.kind, details))


def move_card(actor: Actor, dashboard: Row, card: Row, by: int) -> None:
    order = [each.id for each in cards_of(actor, dashboard)]
    place = order.index(card.id)
    order.insert(max(0, place + by), order.pop(place))
    for position, card_id in enumerate(order):
        journal.update(CARD_ROW, card_id, position=position)


def remove_card(card: Row) -> None:
    journal.delete(CARD_ROW, card.id)


def _project_id(actor: Actor, text: str | None) -> str | None:
    return find_project(actor, text).id if text else None


def _columns(actor: Actor, details: DashboardDetails) -> Values:
    if details.shared and actor.role == RoleKind.GUEST:
        raise Refused("A guest's dashboards are their own, and cannot be shared.")
    return {
        "name": details.name,
        "shared": details.shared,
        "project_id": _project_id(actor, details.project_id),
    }


def _card_columns(actor: Actor, dashboard: Row, kind: str, details: CardDetails) -> Values:
    card, period = CARD_KINDS[kind], None if details.period == "auto" else details.period
    if period and not card.adjustable:
        raise Invalid(f"The card {card.title} takes no period.")
    if card.needs_project and not (details.project_id or dashboard.project_id):
        raise Invalid(f"The card {card.title} needs a project.")
    chosen = (period or card.period) if card.adjustable else None
    return {"period": chosen, "project_id": _project_id(actor, details.project_id)}
