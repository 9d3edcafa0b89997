"""Goals."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.views import action, page, read_form, read_query, see_other
from alianhub.work.choices import list_choices
from alianhub.work.goals import changing, reading, targets
from alianhub.work.inputs import Input, Name
from alianhub.work.people import list_people

blueprint = Blueprint("goals", __name__, url_prefix="/goals")

PAGE_SIZE = 30


class _Shown(Input):
    mine: bool = False
    archived: bool = False
    before: str = AFTER_ALL_IDS


class _Source(Input):
    kind: targets.SourceKind
    source_id: Name


def _back_to(goal: Row) -> ResponseReturnValue:
    return see_other(url_for("goals.show", goal_id=goal.id))


@page(blueprint, "")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    rows = reading.list_goals(actor, **shown.model_dump(), limit=PAGE_SIZE + 1)
    goals, more = reading.with_progress(actor, rows[:PAGE_SIZE]), len(rows) > PAGE_SIZE
    return render_template("goals/index.html", goals=goals, more=more, shown=shown)


@page(blueprint, "/new")
def new(actor: Actor) -> str:
    return render_template("goals/edit.html", goal=None, people=list_people(actor), chosen=())


@action(blueprint, "/new", form_on="goals.new")
def create(actor: Actor) -> ResponseReturnValue:
    return _back_to(changing.create_goal(actor, read_form(changing.GoalDetails)))


@page(blueprint, "/<goal_id>")
def show(actor: Actor, goal_id: str) -> str:
    [goal] = reading.with_progress(actor, [reading.find_goal(actor, goal_id)])
    may_edit = changing.may_edit(actor, goal.row)
    counts_tasks = any(target.row.kind == "tasks" for target in goal.targets)
    lists = list_choices(actor) if may_edit and counts_tasks else None
    return render_template("goals/show.html", goal=goal, may_edit=may_edit, lists=lists)


@page(blueprint, "/<goal_id>/edit")
def edit(actor: Actor, goal_id: str) -> str:
    goal = reading.find_goal(actor, goal_id)
    changing.require_editor(actor, goal)
    chosen = [row.user_id for row in reading.people_of(actor, goal.id)]
    return render_template("goals/edit.html", goal=goal, people=list_people(actor), chosen=chosen)


@action(blueprint, "/<goal_id>/edit", form_on="goals.edit")
def save(actor: Actor, goal_id: str) -> ResponseReturnValue:
    goal = reading.find_goal(actor, goal_id)
    changing.change_goal(actor, goal, read_form(changing.GoalDetails))
    return _back_to(goal)


@action(blueprint, "/<goal_id>/<any(archive, restore):verb>", form_on="goals.show")
def archive(actor: Actor, goal_id: str, verb: str) -> ResponseReturnValue:
    goal = reading.find_goal(actor, goal_id)
    changing.archive_goal(actor, goal, archived=verb == "archive")
    return _back_to(goal)


@action(blueprint, "/<goal_id>/trash", form_on="goals.show")
def trash(actor: Actor, goal_id: str) -> ResponseReturnValue:
    changing.trash_goal(actor, reading.find_goal(actor, goal_id))
    flash("The goal is in the trash.")
    return see_other(url_for("goals.index"))


@action(blueprint, "/<goal_id>/targets", form_on="goals.show")
def add_target(actor: Actor, goal_id: str) -> ResponseReturnValue:
    goal = reading.find_goal(actor, goal_id)
    targets.add_target(actor, goal, read_form(targets.TargetDetails))
    return _back_to(goal)


@action(
    blueprint,
    "/<goal_id>/targets/<target_id>/<any(value, edit, remove, list, task, uncount):verb>",
    form_on="goals.show",
)
def change_target(actor: Actor, goal_id: str, target_id: str, verb: str) -> ResponseReturnValue:
    goal = reading.find_goal(actor, goal_id)
    target = targets.find_target(actor, goal, target_id)
    if verb == "value":
        targets.set_value(actor, goal, target, request.form.get("value"))
    elif verb == "edit":
        targets.change_target(actor, goal, target, read_form(targets.TargetDetails))
    elif verb == "remove":
        targets.remove_target(actor, goal, target)
    else:
        source = read_form(_Source)
        count = targets.remove_source if verb == "uncount" else targets.add_source
        count(actor, goal, target, source.kind, source.source_id)
    return _back_to(goal)
