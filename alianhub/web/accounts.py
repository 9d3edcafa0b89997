"""Setting up, signing in and signing out."""

from flask import Blueprint, flash, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user, logout_user

from alianhub.edge.context import current_install
from alianhub.web.views import Visitor, local_path, open_action, read_form, request_db, see_other
from alianhub.work import accounts
from alianhub.work.signin import arriving, browsers, by_password, codes

blueprint = Blueprint("accounts", __name__)


@blueprint.get("/setup/<code>")
def setup(code: str) -> str:
    accounts.check_setup_code(current_install(), request_db(), code)
    return render_template("accounts/setup.html", time_zones=accounts.time_zones())


@open_action(blueprint, "/setup/<code>", form_on="accounts.setup")
def submit_setup(code: str) -> ResponseReturnValue:
    accounts.check_setup_code(current_install(), request_db(), code)
    owner = accounts.set_up(current_install(), request_db(), code, read_form(accounts.SetUp))
    return arrive(arriving.arrival_of(owner), url_for("connect.index"))


@blueprint.get("/login")
def login() -> str:
    return render_template("accounts/login.html")


@open_action(blueprint, "/login", form_on="accounts.login")
def submit_login() -> ResponseReturnValue:
    credentials, address = read_form(by_password.Credentials), str(request.remote_addr)
    account = by_password.prove_account(current_install(), request_db(), credentials, address)
    return arrive(arriving.arrival_of(account), _onward())


@blueprint.get("/login/code")
def ask_for_code() -> ResponseReturnValue:
    if "arrival" not in session:
        return see_other(url_for("accounts.login", next=request.args.get("next")))
    return render_template("signin/code.html")


@open_action(blueprint, "/login/code", form_on="accounts.ask_for_code")
def submit_code() -> ResponseReturnValue:
    if "arrival" not in session:
        return ask_for_code()
    return arrive(arriving.Arrival(*session["arrival"]), _onward(), read_form(codes.Code).code)


@blueprint.post("/logout")
def logout() -> ResponseReturnValue:
    if current_user.is_authenticated:
        browsers.sign_out(request_db(), current_user.id)
        request_db().commit()
    logout_user()
    session.clear()
    return see_other(url_for("accounts.login"))


def arrive(arrival: arriving.Arrival, onward: str, code: str | None = None) -> ResponseReturnValue:
    """Sign the browser in and send it on, or first to the second step."""
    admitted = arriving.admit(current_install(), request_db(), arrival, code)
    request_db().commit()
    session.clear()
    if admitted is None:
        session["arrival"] = list(arrival)
        return see_other(url_for("accounts.ask_for_code", next=None if onward == "/" else onward))
    session.permanent = True
    login_user(Visitor(admitted.secret, admitted.person))
    for notice in admitted.notices:
        flash(notice)
    return see_other(onward)


def _onward() -> str:
    return local_path(request.args.get("next"), "/")
