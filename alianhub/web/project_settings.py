"""A project's settings: details, task types, people and permissions."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.access.permissions import OVERRIDABLE, Permission
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work import project_settings as settings
from alianhub.work.people import list_people
from alianhub.work.projects import find_project
from alianhub.work.roles import adjustable_roles
from alianhub.work.workspaces import spell_weekdays, workspace_of

blueprint = Blueprint("project_settings", __name__, url_prefix="/projects/<project_id>/settings")

_OVERRIDABLE = [permission for permission in Permission if permission in OVERRIDABLE]
_ANSWERS = {"yes": True, "no": False}


@page(blueprint, "")
def details(actor: Actor, project_id: str) -> str:
    project = find_project(actor, project_id)
    actor.require(Permission.PROJECT_DETAILS)
    usual_days = spell_weekdays(workspace_of(actor).working_days)
    return render_template(
        "settings/project.html",
        project=project,
        usual_days=usual_days,
        version=settings.details_version(project),
    )


@action(blueprint, "", form_on="project_settings.details")
def save(actor: Actor, project_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    seen = request.form.get("version")
    settings.update_project(actor, project, read_form(settings.ProjectDetails), seen)
    return _back("details", project.id)


@action(blueprint, "/task-types", form_on="project_settings.details")
def set_task_types(actor: Actor, project_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    settings.set_task_types(actor, project, read_form(settings.TaskTypes))
    return _back("details", project.id)


@action(blueprint, "/trash", form_on="project_settings.details")
def trash(actor: Actor, project_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    settings.trash_project(actor, project)
    flash(f"{project.name} is in the Trash, where you can restore it.")
    return see_other(url_for("projects.index"))


@page(blueprint, "/members")
def people(actor: Actor, project_id: str) -> str:
    project = find_project(actor, project_id)
    actor.require(Permission.PROJECT_DETAILS)
    on_it = settings.people_on(actor, project)
    taken = {person.id for person in on_it}
    others = [person for person in list_people(actor) if person.id not in taken]
    return render_template("settings/people.html", project=project, on_it=on_it, others=others)


@action(blueprint, "/privacy", form_on="project_settings.people")
def set_privacy(actor: Actor, project_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    settings.set_privacy(actor, project, read_form(settings.Privacy))
    return _back("people", project.id)


@action(blueprint, "/members", form_on="project_settings.people")
def add_person(actor: Actor, project_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    settings.add_to_project(actor, project, request.form.get("userId", ""))
    return _back("people", project.id)


@action(blueprint, "/members/<user_id>/remove", form_on="project_settings.people")
def remove_person(actor: Actor, project_id: str, user_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    settings.remove_from_project(actor, project, user_id)
    return _back("people", project.id)


@page(blueprint, "/permissions")
def permissions(actor: Actor, project_id: str) -> str:
    project, roles = find_project(actor, project_id), adjustable_roles(actor)
    return render_template(
        "settings/overrides.html", project=project, roles=roles, overridable=_OVERRIDABLE
    )


@action(blueprint, "/permissions/<role_id>", form_on="project_settings.permissions")
def set_overrides(actor: Actor, project_id: str, role_id: str) -> ResponseReturnValue:
    project, form = find_project(actor, project_id), request.form
    here = {key: _ANSWERS[form[key]] for key in Permission if form.get(key) in _ANSWERS}
    settings.set_overrides(actor, project, role_id, here)
    return _back("permissions", project.id)


def _back(view: str, project_id: str) -> ResponseReturnValue:
    flash("Saved.")
    return see_other(url_for(f"project_settings.{view}", project_id=project_id))
