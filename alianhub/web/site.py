"""What holds for every page: cookies, CSRF, headers, the rate limit and error pages."""

from collections.abc import Iterable
from typing import Any

from flask import Blueprint, Flask, Request, Response, g, render_template, request, url_for
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, current_user
from flask_wtf.csrf import CSRFError, CSRFProtect
from werkzeug.exceptions import HTTPException

from alianhub.edge import guards
from alianhub.edge.context import current_install
from alianhub.edge.logs import report
from alianhub.edge.problems import problem_response
from alianhub.errors import Invalid, NotFound, Problem, SignedOut, TooLarge, TooMany
from alianhub.settings import Settings
from alianhub.web.picking import ask_which
from alianhub.web.templating import add_template_helpers
from alianhub.web.views import Visitor, request_db, see_other
from alianhub.work.accounts import workspaces_of
from alianhub.work.signin.browsers import SIGN_IN_LASTS, signed_in_person

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "media-src 'self'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# Programs call these, with a token or with nothing; a cookie means nothing there.
_COOKIELESS = (
    "/mcp",
    "/api/mcp",
    "/api/v1/",
    "/api/openapi.json",
    "/static/",
    "/healthz",
    "/metrics",
    "/hooks/",
    "/.well-known/",
    "/oauth/token",
    "/oauth/revoke",
    "/oauth/register",
)
_CONSENT = "/oauth/authorize"
_WRITTEN = ("title", "description", "text", "lines")
_SIGNING_IN = (
    "accounts.login",
    "accounts.submit_login",
    "accounts.ask_for_code",
    "accounts.submit_code",
)


class _PageSessions(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        if request.path.startswith(_COOKIELESS):
            return None
        return super().open_session(app, request)


def add_pages(app: Flask, settings: Settings, blueprints: Iterable[Blueprint]) -> None:
    https = settings.web_address.startswith("https:")
    app.config.update(
        SESSION_COOKIE_NAME="__Host-alianhub" if https else "alianhub",
        SESSION_COOKIE_SECURE=https,
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=SIGN_IN_LASTS,
        SEND_FILE_MAX_AGE_DEFAULT=365 * 86_400,
        # A form left open overnight still works. The token alone decides, not the Referer too.
        WTF_CSRF_TIME_LIMIT=None,
        WTF_CSRF_SSL_STRICT=False,
    )
    app.session_interface = _PageSessions()
    logins, csrf = LoginManager(app), CSRFProtect(app)
    logins.session_protection = None
    logins.user_loader(_load_visitor)
    # Both extensions hook every request. Only pages need them, and pages ask for them below.
    app.before_request_funcs[None].clear()
    app.after_request_funcs[None].clear()

    def admit() -> str | None:
        install = current_install()
        guards.require_own_host(install.settings, request.environ.get("HTTP_HOST", ""))
        if request.method == "POST":
            request.form  # noqa: B018 - read before a transaction begins, as senders can be slow.
        signed_in = current_user.is_authenticated
        guards.spend_allowance(
            install, current_user.actor.user_id if signed_in else str(request.remote_addr)
        )
        if "\0" in request.path or any("\0" in "".join(v) for v in request.values.listvalues()):
            raise Invalid("Text may not contain a NUL character.")
        csrf.protect()
        return ask_which()

    for blueprint in blueprints:
        app.register_blueprint(blueprint)
        app.before_request_funcs[blueprint.name].insert(0, admit)
        app.after_request_funcs[blueprint.name].append(_secure)
        app.teardown_request_funcs[blueprint.name].append(_end_transaction)
    app.register_error_handler(Exception, _failure_page)
    app.register_error_handler(Problem, _problem_page)
    app.register_error_handler(HTTPException, _http_error_page)
    add_template_helpers(app)


def _load_visitor(secret: str) -> Visitor | None:
    try:
        return Visitor(secret, signed_in_person(current_install(), request_db(), secret))
    except SignedOut:
        return None


def _secure(response: Response) -> Response:
    # Chromium holds every redirect after a form to form-action, and these forms end at an app.
    onward = request.args.get("next", "") if request.endpoint in _SIGNING_IN else ""
    if request.path == _CONSENT or onward.startswith(f"{_CONSENT}?"):
        response.headers["Content-Security-Policy"] = POLICY
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _end_transaction(_error: BaseException | None = None) -> None:
    if db := g.pop("db", None):
        db.rollback()


def _problem_page(problem: Problem) -> ResponseReturnValue:
    if isinstance(problem, SignedOut):
        wanted = request.full_path.removesuffix("?") if request.method == "GET" else None
        return see_other(url_for("accounts.login", next=None if wanted == "/" else wanted))
    if isinstance(problem, TooMany) and "text/html" not in request.headers.get("Accept", ""):
        return guards.busy_response(problem)
    headers = {"Retry-After": str(problem.retry_after)} if isinstance(problem, TooMany) else {}
    offers = _ways_on() if isinstance(problem, NotFound) else {}
    return _error_page(problem.status, problem.message, problem.advice, headers, **offers)


def _failure_page(error: Exception) -> Response:
    problem = report(error)
    if request.path.startswith(_COOKIELESS):
        return problem_response(problem.status, problem.sentence)
    return _error_page(problem.status, problem.message, problem.advice, {}, unsaved=_unsaved())


def _unsaved() -> str:
    return "\n\n".join(filter(None, map(request.form.get, _WRITTEN)))


def _ways_on() -> dict[str, Any]:
    """For a dead end: the text that a form brought, or the other workspaces that a link may be in.

    They are not searched, so the page is the same whether the thing is hidden or missing.
    """
    visitor = g.get("_login_user")
    if not isinstance(visitor, Visitor):
        return {}
    if request.method == "POST":
        return {"unsaved": _unsaved()}
    seats = workspaces_of(request_db(), visitor.actor.user_id)
    return {"elsewhere": [seat for seat in seats if seat.id != visitor.actor.workspace_id]}


def _http_error_page(error: HTTPException) -> ResponseReturnValue:
    allow = {name: value for name, value in error.get_headers() if name == "Allow"}
    if request.path.startswith("/api/"):
        return problem_response(error.code or 500, error.description or error.name, allow)
    if error.code == 413:
        return _problem_page(g.get("too_large", TooLarge("A request may be at most 2 MiB.")))
    if error.code == 404:
        return _problem_page(NotFound("Page"))
    if isinstance(error, CSRFError):
        advice = "Go back, copy what you typed, reload the page and send it again."
        return _error_page(400, "This form has expired", advice, {})
    return _error_page(error.code or 500, error.name, error.description, allow)


def _error_page(
    status: int, title: str, advice: str | None, headers: dict[str, Any], **offers: Any
) -> Response:
    # The page may be about a broken database, so it reads nothing, not even who is signed in.
    _end_transaction()
    g._login_user = None
    html = render_template("error.html", status=status, title=title, advice=advice, **offers)
    return _secure(Response(html, status, headers))
