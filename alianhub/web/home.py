"""Where a person lands."""

from flask import Blueprint, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.web.views import page, see_other

blueprint = Blueprint("home", __name__)


@page(blueprint, "/")
def index(_actor: Actor) -> ResponseReturnValue:
    return see_other(url_for("projects.index"))
