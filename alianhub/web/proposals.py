"""The AI Inbox."""

import time

from flask import Blueprint, Response, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.access.things import TASK, labels
from alianhub.agents import approving, editing, inbox, standing
from alianhub.agents.cards import Card, cards_of, try_out
from alianhub.agents.policy_settings import workspace_rules
from alianhub.agents.proposals import State, revision_of
from alianhub.edge.guards import json_response
from alianhub.errors import Invalid, Problem, Refused
from alianhub.journal.log import LogFilter, audit_log
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.tools.registry import TOOLS
from alianhub.web.views import action, local_path, page, read_form, read_query, see_other, take_turn
from alianhub.work.inputs import Input

blueprint = Blueprint("proposals", __name__, url_prefix="/ai/inbox")
blueprint.add_app_template_global(editing.parts_of)
blueprint.add_app_template_global(editing.is_batch)

PAGE_SIZE = 15
# Proposals are tried in short turns to write, so that a full Inbox never keeps writers waiting.
_TURN_SECONDS = 0.01


class _Shown(Input):
    state: State = State.WAITING
    before: str = AFTER_ALL_IDS


@page(blueprint, "")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    rows = inbox.list_proposals(actor, shown.state, shown.before, PAGE_SIZE + 1)
    return render_template(
        "proposals/index.html",
        cards=_cards(actor, rows[:PAGE_SIZE]),
        more=len(rows) > PAGE_SIZE,
        state=shown.state,
        paused=workspace_rules(actor).agents_paused,
    )


@page(blueprint, "/count")
def count(actor: Actor) -> Response:
    return json_response({"waiting": inbox.count_waiting(actor)})


@page(blueprint, "/<proposal_id>")
def show(actor: Actor, proposal_id: str) -> str:
    [card] = _cards(actor, [inbox.find_proposal(actor, proposal_id)])
    return render_template("proposals/show.html", card=card)


@page(blueprint, "/<proposal_id>/own")
def show_own(actor: Actor, proposal_id: str) -> ResponseReturnValue:
    """Where an AI app sends its person. The link must not put the question to anyone else."""
    if inbox.find_proposal(actor, proposal_id).user_id != actor.user_id:
        raise Refused("This link is for the person whose agent asked.", "Use the AI Inbox instead.")
    return see_other(url_for("proposals.show", proposal_id=proposal_id))


@action(blueprint, "/<proposal_id>/approve", form_on="proposals.show")
def approve(actor: Actor, proposal_id: str) -> ResponseReturnValue:
    always = bool(request.form.get("always"))
    ticked = request.form.getlist("part") if "has_parts" in request.form else None
    approving.approve(actor, TOOLS, proposal_id, request.form.get("digest", ""), always, ticked)
    flash("Approved, now and for 90 days." if always else "Approved. It can still be undone.")
    return _onward(proposal_id)


@action(blueprint, "/<proposal_id>/decline", form_on="proposals.show")
def decline(actor: Actor, proposal_id: str) -> ResponseReturnValue:
    approving.decline(actor, TOOLS, proposal_id, read_form(approving.Declining))
    flash("Declined. Nothing was changed.")
    return _onward(proposal_id)


@action(blueprint, "/decide", form_on="proposals.index")
def decide_many(actor: Actor) -> ResponseReturnValue:
    """Each ticked value is "<proposal id>:<digest of its card>"."""
    ticked = [value.partition(":") for value in request.form.getlist("ticked")]
    decision = request.form.get("decision")
    if not 0 < len(ticked) <= PAGE_SIZE or decision not in ("approve", "decline"):
        raise Invalid(f"Tick from 1 to {PAGE_SIZE} proposals, then approve or decline them.")
    declining, failed = read_form(approving.Declining), 0
    for proposal_id, _, digest in reversed(ticked):  # Oldest first, as they were asked.
        try:
            if decision == "approve":
                approving.approve(actor, TOOLS, proposal_id, digest)
            else:
                approving.decline(actor, TOOLS, proposal_id, declining)
        except Problem:
            failed += 1
    if failed < len(ticked):
        flash(f"{decision.capitalize()}d {len(ticked) - failed}.")
    if failed:
        flash(f"Left {failed} alone: changed since you looked, or not yours to decide.", "warning")
    return see_other(url_for("proposals.index"))


@page(blueprint, "/<proposal_id>/edit")
def edit(actor: Actor, proposal_id: str) -> str:
    actor = take_turn()
    proposal = approving.editable_proposal(actor, TOOLS, proposal_id)
    actor.db.rollback()
    parts = editing.parts_of(proposal)
    names = labels(actor, [TASK(part.task) for part in parts if part.task])
    tasks = {ref.id: name for ref, name in names.items()}
    # A refused form comes back with what was typed, which still belongs to the old revision.
    revision = request.form.get("revision") or revision_of(proposal)
    return render_template(
        "proposals/edit.html", proposal=proposal, parts=parts, tasks=tasks, revision=revision
    )


@action(blueprint, "/<proposal_id>/edit", form_on="proposals.edit")
def save_edit(actor: Actor, proposal_id: str) -> ResponseReturnValue:
    typed = {name: text.replace("\r\n", "\n") for name, text in request.form.items()}
    kept, revision = request.form.getlist("keep"), request.form.get("revision")
    editing.edit_proposal(actor, TOOLS, proposal_id, typed, kept, revision)
    return see_other(url_for("proposals.show", proposal_id=proposal_id))


@page(blueprint, "/always")
def always(actor: Actor) -> str:
    lines, _more = audit_log(actor, LogFilter(unasked=True), limit=10)
    approvals = standing.reviewable(actor)
    return render_template("proposals/always.html", approvals=approvals, lines=lines)


@action(blueprint, "/always/<standing_id>/remove", form_on="proposals.always")
def remove_always(actor: Actor, standing_id: str) -> ResponseReturnValue:
    standing.remove(actor, standing_id)
    flash("Removed. The agent has to ask again.")
    return see_other(url_for("proposals.always"))


def _cards(actor: Actor, proposals: list[Row]) -> list[Card]:
    tried, turn_ends = [], 0.0
    for proposal in proposals:
        if proposal.state == State.WAITING and not actor.db.writing:
            actor, turn_ends = take_turn(), time.monotonic() + _TURN_SECONDS
        tried.append(try_out(actor, TOOLS, proposal))
        if actor.db.writing and (time.monotonic() > turn_ends or proposal is proposals[-1]):
            actor.db.rollback()
    return cards_of(actor, tried)


def _onward(proposal_id: str) -> ResponseReturnValue:
    own_page = url_for("proposals.show", proposal_id=proposal_id)
    return see_other(local_path(request.form.get("next"), own_page))
