"""Setting up, signing in and signing out."""

from flask import Blueprint, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user, logout_user

from alianhub.access.actor import Actor
from alianhub.edge.context import current_install
from alianhub.web.views import Visitor, local_path, open_action, read_form, request_db, see_other
from alianhub.work import accounts

blueprint = Blueprint("accounts", __name__)


@blueprint.get("/setup/<code>")
def setup(code: str) -> str:
    accounts.check_setup_code(current_install(), request_db(), code)
    return render_template("accounts/setup.html", time_zones=accounts.time_zones())


@open_action(blueprint, "/setup/<code>", form_on="accounts.setup")
def submit_setup(code: str) -> ResponseReturnValue:
    accounts.check_setup_code(current_install(), request_db(), code)
    start_session(accounts.set_up(current_install(), request_db(), code, read_form(accounts.SetUp)))
    return see_other(url_for("connect.index"))


@blueprint.get("/login")
def login() -> str:
    return render_template("accounts/login.html")


@open_action(blueprint, "/login", form_on="accounts.login")
def submit_login() -> ResponseReturnValue:
    credentials, address = read_form(accounts.Credentials), str(request.remote_addr)
    start_session(accounts.check_credentials(current_install(), request_db(), credentials, address))
    return see_other(local_path(request.args.get("next"), "/"))


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    if current_user.is_authenticated:
        accounts.sign_out(request_db(), current_user.id)
        request_db().commit()
    logout_user()
    session.clear()
    return see_other(url_for("accounts.login"))


def start_session(person: Actor) -> None:
    secret = accounts.sign_in(person)
    person.db.commit()
    session.clear()
    session.permanent = True
    login_user(Visitor(secret, person))
