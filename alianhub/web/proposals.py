"""The AI Inbox."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.agents import inbox
from alianhub.agents.proposals import State
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.tools.registry import TOOLS
from alianhub.web.views import action, local_path, page, read_form, read_query, see_other, take_turn
from alianhub.work.inputs import Input

blueprint = Blueprint("proposals", __name__, url_prefix="/ai/inbox")

PAGE_SIZE = 15


class _Shown(Input):
    state: State = State.WAITING
    before: str = AFTER_ALL_IDS


@page(blueprint, "")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    rows = inbox.list_proposals(actor, shown.state, shown.before, PAGE_SIZE + 1)
    cards, more = _cards(actor, rows[:PAGE_SIZE]), len(rows) > PAGE_SIZE
    return render_template("proposals/index.html", cards=cards, more=more, state=shown.state)


@page(blueprint, "/<proposal_id>")
def show(actor: Actor, proposal_id: str) -> str:
    [card] = _cards(actor, [inbox.find_proposal(actor, proposal_id)])
    return render_template("proposals/show.html", card=card)


@action(blueprint, "/<proposal_id>/approve", form_on="proposals.show")
def approve(actor: Actor, proposal_id: str) -> ResponseReturnValue:
    inbox.approve(actor, TOOLS, proposal_id, request.form.get("digest", ""))
    flash("Approved. You can undo it from the audit log.")
    return _onward(proposal_id)


@action(blueprint, "/<proposal_id>/decline", form_on="proposals.show")
def decline(actor: Actor, proposal_id: str) -> ResponseReturnValue:
    inbox.decline(actor, TOOLS, proposal_id, read_form(inbox.Declining))
    flash("Declined. Nothing was changed.")
    return _onward(proposal_id)


def _cards(actor: Actor, proposals: list[Row]) -> list[inbox.Card]:
    if any(proposal.state == State.WAITING for proposal in proposals):
        actor = take_turn()
    cards = [inbox.card_of(actor, TOOLS, proposal) for proposal in proposals]
    actor.db.rollback()  # Give up the write lock before rendering.
    return cards


def _onward(proposal_id: str) -> ResponseReturnValue:
    own_page = url_for("proposals.show", proposal_id=proposal_id)
    return see_other(local_path(request.form.get("next"), own_page))
