"""The Automations page: rules, their editor and the run log."""

from typing import Any

from flask import Blueprint, flash, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.agents.cards import Card
from alianhub.agents.proposals import filed_entries
from alianhub.errors import Problem
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.automation_form import Draft, choices_for
from alianhub.web.views import action, current_actor, page, read_query, see_other
from alianhub.work.automations import catalogue, rules
from alianhub.work.automations.matches import Matches, recent_matches
from alianhub.work.automations.running import run_log
from alianhub.work.automations.wording import RuleWording
from alianhub.work.inputs import Input, Name
from alianhub.work.projects import find_project

blueprint = Blueprint("automations", __name__, url_prefix="/automations")

PAGE_SIZE = 30


class _Shown(Input):
    project: Name | None = None
    after: str = ""
    before: str = AFTER_ALL_IDS


@blueprint.app_template_global()
def matches_on_card(card: Card) -> list[tuple[str, Matches]]:
    """For an owner or admin: each rule that a waiting proposal would make, with its matches."""
    viewer = current_actor()
    if not viewer.is_admin or card.state != "waiting" or not card.whole:
        return []
    made = (
        e.values for e in filed_entries(card.proposal) if e.kind is rules.RULE_ROW and not e.old
    )
    return [(rule["name"], recent_matches(viewer, rule)) for rule in made]


@page(blueprint, "")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    project = find_project(actor, shown.project) if shown.project else None
    found = rules.list_rules(actor, project and project.id, shown.after, PAGE_SIZE + 1)
    listed = [rule._asdict() for rule in found[:PAGE_SIZE]]
    return render_template(
        "automations/index.html",
        rules=listed,
        more=len(found) > PAGE_SIZE,
        wording=RuleWording(actor, listed),
        project=project,
    )


@page(blueprint, "/runs")
def runs(actor: Actor) -> str:
    return render_template("automations/runs.html", **_log(actor, None))


@page(blueprint, "/<rule_id>")
def show(actor: Actor, rule_id: str) -> str:
    rule = rules.find_rule(actor, rule_id)
    try:
        rules.drafted(actor, find_project(actor, rule.project_id), Draft.of(rule).parts())
        fault = None
    except Problem as problem:
        fault = problem.message
    return render_template(
        "automations/show.html",
        rule=rule._asdict(),
        fault=fault,
        wording=RuleWording(actor, [rule._asdict()]),
        matches=recent_matches(actor, rule._asdict()),
        **_log(actor, rule.id),
    )


@page(blueprint, "/new")
def new(actor: Actor) -> str:
    return _editor(actor, _chosen_project(actor), None)


@action(blueprint, "/new", form_on="automations.new")
def create(actor: Actor) -> ResponseReturnValue:
    draft = Draft.posted(request.form)
    switches = {"enabled": draft.enabled, "reacts": draft.reacts}
    return _back_to(rules.create_rule(actor, _chosen_project(actor), draft.parts(), **switches))


@page(blueprint, "/<rule_id>/edit")
def edit(actor: Actor, rule_id: str) -> str:
    rule = rules.find_rule(actor, rule_id)
    return _editor(actor, find_project(actor, rule.project_id), rule)


@action(blueprint, "/<rule_id>/edit", form_on="automations.edit")
def save(actor: Actor, rule_id: str) -> ResponseReturnValue:
    rule, draft = rules.find_rule(actor, rule_id), Draft.posted(request.form)
    project, seen = find_project(actor, rule.project_id), request.form.get("revision")
    rules.change_rule(actor, project, rule, draft.parts(), reacts=draft.reacts, seen=seen)
    rules.switch_rule(actor, rule, on=draft.enabled)
    return _back_to(rule.id)


@blueprint.post("/new/draft")
@blueprint.post("/<rule_id>/draft")
def redraw(rule_id: str | None = None) -> str:
    """The editor's buttons that add a part, remove one or try the rule. Nothing is saved."""
    return str(edit(current_actor(), rule_id) if rule_id else new(current_actor()))


@action(blueprint, "/<rule_id>/<any(on, off):switch>", form_on="automations.show")
def turn(actor: Actor, rule_id: str, switch: str) -> ResponseReturnValue:
    rules.switch_rule(actor, rules.find_rule(actor, rule_id), on=switch == "on")
    flash(f"The rule is {switch}.")
    return _back_to(rule_id)


@action(blueprint, "/<rule_id>/delete", form_on="automations.show")
def delete(actor: Actor, rule_id: str) -> ResponseReturnValue:
    rules.delete_rule(actor, rules.find_rule(actor, rule_id))
    flash("The rule is deleted. Undo in the audit log brings it back.")
    return see_other(url_for("automations.index"))


def _back_to(rule_id: str) -> ResponseReturnValue:
    return see_other(url_for("automations.show", rule_id=rule_id))


def _chosen_project(actor: Actor) -> Row:
    rules.require_keeper(actor)
    return find_project(actor, request.values.get("project", ""))


def _log(actor: Actor, rule_id: str | None) -> dict[str, Any]:
    found = run_log(actor, rule_id, read_query(_Shown).before, PAGE_SIZE + 1)
    return {"runs": found[:PAGE_SIZE], "more": len(found) > PAGE_SIZE}


def _editor(actor: Actor, project: Row, rule: Row | None) -> str:
    draft = Draft.posted(request.form) if request.form else Draft.of(rule) if rule else Draft()
    revision = rule and rules.revision_of(rule)
    if "problem" not in g or g.problem.status != 409:
        revision = request.form.get("revision", revision)
    draft.press(request.form)
    trial = None
    if "try" in request.form:
        try:
            values = rules.drafted(actor, project, draft.parts()) | {"project_id": project.id}
            trial = (values["sentence"], recent_matches(actor, values))
        except Problem as problem:
            g.problem = problem
    return render_template(
        "automations/edit.html",
        project=project,
        rule=rule,
        draft=draft,
        revision=revision,
        trial=trial,
        catalogue=catalogue,
        choices=choices_for(actor, project),
    )
