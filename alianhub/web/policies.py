"""What agents may do, in a project and in the workspace."""

from flask import Blueprint, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.agents import policy_settings as rules
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work.projects import find_project

blueprint = Blueprint("policies", __name__)


@page(blueprint, "/projects/<project_id>/agents")
def project(actor: Actor, project_id: str) -> str:
    found = find_project(actor, project_id)
    actor.require_admin("change what agents may do")
    workspace = rules.workspace_rules(actor)
    return render_template("policies/project.html", project=found, workspace=workspace)


@action(blueprint, "/projects/<project_id>/agents", form_on="policies.project")
def set_project(actor: Actor, project_id: str) -> ResponseReturnValue:
    found = find_project(actor, project_id)
    rules.set_project_rules(actor, found, read_form(rules.ProjectRules))
    flash("Saved. It holds from each agent's next call.")
    return see_other(url_for("policies.project", project_id=found.id))


@page(blueprint, "/settings/agents")
def workspace(actor: Actor) -> str:
    actor.require_admin("change what agents may do")
    return render_template("policies/workspace.html", workspace=rules.workspace_rules(actor))


@action(blueprint, "/settings/agents", form_on="policies.workspace")
def set_workspace(actor: Actor) -> ResponseReturnValue:
    rules.set_workspace_rules(actor, read_form(rules.WorkspaceRules))
    flash("Saved. It holds from each agent's next call.")
    return see_other(url_for("policies.workspace"))
