"""Instance settings."""

from flask import Blueprint, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work import instance

blueprint = Blueprint("instance", __name__, url_prefix="/settings/instance")
blueprint.add_app_template_global(instance.owns_instance)


@page(blueprint, "")
def index(actor: Actor) -> str:
    instance.require_instance_owner(actor)
    return render_template(
        "instance/index.html",
        settings=actor.settings,
        fields=instance.Choices.model_fields,
        is_locked=actor.install.is_locked,
        spell=instance.spell,
    )


@action(blueprint, "", form_on="instance.index")
def save(actor: Actor) -> ResponseReturnValue:
    instance.choose(actor, read_form(instance.Choices))
    flash("Saved. It holds from the next call.")
    return see_other(url_for("instance.index"))
