"""My account, with its personal tokens and connected apps."""

from flask import Blueprint, flash, render_template, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.access.permissions import SCOPE_GROUPS
from alianhub.agents import tokens
from alianhub.agents.apps import consent
from alianhub.agents.connections import offered_grants
from alianhub.web.views import action, page, read_form, see_other

blueprint = Blueprint("tokens", __name__, url_prefix="/ai/accounts")


@page(blueprint, "")
def index(actor: Actor) -> str:
    return render_template(
        "tokens/index.html",
        tokens=tokens.list_tokens(actor),
        grants=offered_grants(actor.settings),
        scope_groups=SCOPE_GROUPS,
    )


@action(blueprint, "/tokens", form_on="tokens.index")
def create(actor: Actor) -> str:
    # Shown in the answer itself, so that the token never rests in a cookie or an address.
    token = tokens.create_token(actor, read_form(tokens.NewToken))
    return render_template("tokens/shown_once.html", token=token)


@action(blueprint, "/tokens/<connection_id>/rotate", form_on="tokens.index")
def rotate(actor: Actor, connection_id: str) -> str:
    token = tokens.rotate_token(actor, connection_id)
    return render_template("tokens/shown_once.html", token=token)


@action(blueprint, "/tokens/<connection_id>/revoke", form_on="tokens.index")
def revoke(actor: Actor, connection_id: str) -> ResponseReturnValue:
    tokens.revoke_token(actor, connection_id)
    flash("The token no longer works.")
    return see_other(url_for("tokens.index"))


@page(blueprint, "/apps")
def apps(actor: Actor) -> str:
    live, ended = consent.list_apps(actor), consent.list_ended_by_others(actor)
    return render_template("apps/connected.html", apps=live, ended=ended)


@action(blueprint, "/apps/<connection_id>/withdraw", form_on="tokens.apps")
def withdraw(actor: Actor, connection_id: str) -> ResponseReturnValue:
    consent.withdraw(actor, connection_id, read_form(consent.Withdrawal).scope)
    flash("The app no longer has that permission.")
    return see_other(url_for("tokens.apps"))


@action(blueprint, "/apps/<connection_id>/revoke", form_on="tokens.apps")
def disconnect(actor: Actor, connection_id: str) -> ResponseReturnValue:
    consent.disconnect(actor, connection_id)
    flash("The app can no longer act for you.")
    return see_other(url_for("tokens.apps"))
