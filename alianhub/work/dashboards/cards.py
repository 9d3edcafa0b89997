"""The kinds of card."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from alianhub.access.actor import Actor
from alianhub.access.things import PROJECT, labels
from alianhub.storage.query import Row
from alianhub.work.dashboards import task_cards, time_cards
from alianhub.work.dashboards.agent_card import agent_spend
from alianhub.work.dashboards.figures import Asking, Figures, days_of
from alianhub.work.inputs import spell_choice


@dataclass(frozen=True)
class CardKind:
    title: str
    figures: Callable[[Asking], Figures]
    # The span that it covers; if `adjustable`, only until another is chosen.
    period: str = "today"
    adjustable: bool = False
    needs_project: bool = False


CARD_KINDS = {
    "due_soon": CardKind("Due soon", task_cards.due_soon),
    "my_time": CardKind("My time", time_cards.my_time, "this_week", adjustable=True),
    "project_pulse": CardKind("Project pulse", task_cards.project_pulse, adjustable=True),
    "logged_vs_estimate": CardKind(
        "Logged against estimate", time_cards.logged_vs_estimate, "this_week", adjustable=True
    ),
    "free_capacity": CardKind("Free capacity", time_cards.free_capacity),
    "at_risk": CardKind("At risk", task_cards.at_risk),
    "tasks_by_status": CardKind(
        "Tasks by status", task_cards.tasks_by_status, "this_week", adjustable=True
    ),
    "agent_spend": CardKind("Agents' work", agent_spend, "this_month"),
    "burndown": CardKind("Burndown", task_cards.burndown, needs_project=True),
    "velocity": CardKind("Velocity", task_cards.velocity, needs_project=True),
}


@dataclass(frozen=True)
class Drawn:
    card: Row
    title: str
    subtitle: str
    figures: Figures


def draw(viewer: Actor, cards: list[Row], project_id: str | None) -> list[Drawn]:
    """Each from the work that this viewer may see. `project_id` is the dashboard's."""
    wanted = [card.project_id or project_id for card in cards]
    names = labels(viewer, map(PROJECT, filter(None, wanted)))
    drawn = []
    for card, project in zip(cards, wanted, strict=True):
        kind, name = CARD_KINDS[card.kind], names.get(PROJECT(project or ""))
        if project and name is None:
            figures = Figures(note="This card is about a project that you cannot open.")
        elif kind.needs_project and not project:
            figures = Figures(note="Choose a project for this card.")
        else:
            days = days_of(card.period or kind.period, viewer.today)
            figures = kind.figures(Asking(viewer, project, *days))
        name = None if card.kind == "agent_spend" else name
        subtitle = " · ".join(filter(None, (name, card.period and spell_choice(card.period))))
        drawn.append(Drawn(card, kind.title, subtitle, figures))
    return drawn


# Those that need nothing filled in, which are the ones that an agent can ask for.
PlainCard = Literal[
    "due_soon",
    "my_time",
    "project_pulse",
    "logged_vs_estimate",
    "free_capacity",
    "at_risk",
    "tasks_by_status",
    "agent_spend",
]
