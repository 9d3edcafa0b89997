"""Dashboards, and their editor."""

from typing import get_args

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.storage.query import Row
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work.dashboards import editing
from alianhub.work.dashboards.cards import CARD_KINDS, draw
from alianhub.work.dashboards.figures import Period
from alianhub.work.inputs import spell_choice

blueprint = Blueprint("dashboards", __name__, url_prefix="/dashboards")


def _to_editor(dashboard: Row) -> ResponseReturnValue:
    return see_other(url_for("dashboards.edit", dashboard_id=dashboard.id))


@page(blueprint, "")
def index(actor: Actor) -> str:
    return render_template("dashboards/index.html", dashboards=editing.list_dashboards(actor))


@action(blueprint, "", form_on="dashboards.index")
def create(actor: Actor) -> ResponseReturnValue:
    return _to_editor(editing.create_dashboard(actor, read_form(editing.DashboardDetails)))


@page(blueprint, "/<dashboard_id>")
def show(actor: Actor, dashboard_id: str) -> str:
    dashboard = editing.find_dashboard(actor, dashboard_id)
    cards = draw(actor, editing.cards_of(actor, dashboard), dashboard.project_id)
    return render_template("dashboards/show.html", dashboard=dashboard, cards=cards)


@page(blueprint, "/<dashboard_id>/edit")
def edit(actor: Actor, dashboard_id: str) -> str:
    dashboard = editing.find_dashboard(actor, dashboard_id)
    editing.require_owner(actor, dashboard.owner_id)
    return render_template(
        "dashboards/edit.html",
        dashboard=dashboard,
        cards=editing.cards_of(actor, dashboard),
        kinds=CARD_KINDS,
        periods=[(period, spell_choice(period)) for period in get_args(Period)[1:]],
    )


@action(blueprint, "/<dashboard_id>/edit", form_on="dashboards.edit")
def save(actor: Actor, dashboard_id: str) -> ResponseReturnValue:
    dashboard = editing.find_dashboard(actor, dashboard_id)
    editing.change_dashboard(actor, dashboard, read_form(editing.DashboardDetails))
    flash("Saved.")
    return _to_editor(dashboard)


@action(blueprint, "/<dashboard_id>/trash", form_on="dashboards.edit")
def trash(actor: Actor, dashboard_id: str) -> ResponseReturnValue:
    editing.trash_dashboard(actor, editing.find_dashboard(actor, dashboard_id))
    flash("The dashboard is in the trash.")
    return see_other(url_for("dashboards.index"))


@action(blueprint, "/<dashboard_id>/cards", form_on="dashboards.edit")
def add_card(actor: Actor, dashboard_id: str) -> ResponseReturnValue:
    dashboard = editing.find_dashboard(actor, dashboard_id)
    editing.add_card(actor, dashboard, request.form.get("kind", ""), read_form(editing.CardDetails))
    return _to_editor(dashboard)


@action(blueprint, "/<dashboard_id>/cards/<card_id>", form_on="dashboards.edit")
def change_card(actor: Actor, dashboard_id: str, card_id: str) -> ResponseReturnValue:
    dashboard, verb = editing.find_dashboard(actor, dashboard_id), request.form.get("do")
    card = editing.find_own_card(actor, dashboard, card_id)
    if verb == "remove":
        editing.remove_card(card)
    elif verb in ("up", "down"):
        editing.move_card(actor, dashboard, card, -1 if verb == "up" else 1)
    else:
        editing.change_card(actor, dashboard, card, read_form(editing.CardDetails))
    return _to_editor(dashboard)
