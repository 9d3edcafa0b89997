"""How a view is declared, so that each gets its actor, its transaction and its error handling."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast
from urllib.parse import urlsplit

from flask import Blueprint, current_app, g, make_response, redirect, request
from flask.typing import ResponseReturnValue
from flask_login import UserMixin, current_user
from werkzeug import Response

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.edge.context import current_install
from alianhub.edge.files import REST_OF_FORM
from alianhub.errors import Conflict, Problem, SignedOut, TooLarge, TooMany
from alianhub.storage.database import Transaction
from alianhub.storage.query import Row
from alianhub.work.inputs import InputT, parse, shapes_of
from alianhub.work.signin.browsers import signed_in_person

View = Callable[..., ResponseReturnValue]


class Visitor(UserMixin):  # type: ignore[misc]
    """Flask-Login's user. Its id is the secret of a sign-in, which the server can end."""

    def __init__(self, secret: str, actor: Actor) -> None:
        self.id, self.actor = secret, actor


def request_db() -> Transaction:
    """This request's transaction. Whatever has not been committed by its end is rolled back."""
    if "db" not in g:
        g.db = current_install().database.transaction()
    return cast(Transaction, g.db)


def current_actor() -> Actor:
    if not current_user.is_authenticated:
        raise SignedOut("Sign in to go on.")
    return cast(Actor, current_user.actor)


def take_turn() -> Actor:
    """Take the workspace's write lock, and load the actor again under it."""
    request_db().start_writing(current_actor().workspace_id)
    current_user.actor = signed_in_person(current_install(), request_db(), current_user.id)
    return current_actor()


def takes_file(blueprint: Blueprint, view: str, size: int, refusal: TooLarge) -> None:
    """Let one view's form be larger than any other, by a file of that size."""

    # This runs before the form is read for its CSRF token.
    @blueprint.url_value_preprocessor
    def make_room(endpoint: str | None, _parts: object) -> None:
        if endpoint == f"{blueprint.name}.{view}":
            request.max_content_length = size + REST_OF_FORM
            g.too_large = refusal


def page(blueprint: Blueprint, rule: str) -> Callable[[View], View]:
    """A GET for a signed-in person: `view(actor, **address_parts)`."""

    def declare(view: View) -> View:
        @wraps(view)
        def show(**parts: Any) -> ResponseReturnValue:
            return view(current_actor(), **parts)

        blueprint.get(rule)(show)
        return view

    return declare


def action(blueprint: Blueprint, rule: str, *, form_on: str) -> Callable[[View], View]:
    """A POST, recorded as one change and committed once.

    If it raises a Problem, nothing is kept, and the page at endpoint `form_on` is shown again
    with the message and with what was typed.
    """

    def declare(view: View) -> View:
        @wraps(view)
        def submit(**parts: Any) -> ResponseReturnValue:
            actor = take_turn()
            try:
                with journal.recording(actor, f"{blueprint.name}.{view.__name__}"):
                    response = view(actor, **parts)
                actor.db.commit()
            except Problem as problem:
                actor.db.rollback()
                return show_again(form_on, problem, parts)
            return response

        blueprint.post(rule)(submit)
        return view

    return declare


def open_action(blueprint: Blueprint, rule: str, *, form_on: str) -> Callable[[View], View]:
    """Like `action`, for a POST that needs no sign-in or hashes a password.

    The view gets no actor, and what it calls takes the write lock when it is ready to.
    """

    def declare(view: View) -> View:
        @wraps(view)
        def submit(**parts: Any) -> ResponseReturnValue:
            try:
                response = view(**parts)
                request_db().commit()
            except Problem as problem:
                request_db().rollback()
                again = show_again(form_on, problem, parts)
                if isinstance(problem, TooMany):
                    again.headers["Retry-After"] = str(problem.retry_after)
                return again
            return response

        blueprint.post(rule)(submit)
        return view

    return declare


def show_again(endpoint: str, problem: Problem, parts: dict[str, Any]) -> Response:
    g.problem = problem
    takes = next(current_app.url_map.iter_rules(endpoint)).arguments
    view = current_app.view_functions[endpoint]
    response = make_response(view(**{name: parts[name] for name in takes}))
    response.status_code = problem.status
    return response


def read_form(model: type[InputT], **fixed: Any) -> InputT:
    """The posted fields that the model knows. Browsers send every line break as CRLF."""
    values: dict[str, Any] = {}
    for name, shape in shapes_of(model).items():
        if sent := [text.replace("\r\n", "\n") for text in request.form.getlist(name)]:
            values[name] = [text for text in sent if text] if shape is list else sent[-1]
    return parse(model, values | fixed)


def read_query(model: type[InputT], **fixed: Any) -> InputT:
    """The address's filled-in parameters that the model knows."""
    sent = {
        name: request.args.getlist(name) if shape is list else request.args[name]
        for name, shape in shapes_of(model).items()
        if request.args.get(name)
    }
    return parse(model, sent | fixed)


def require_unchanged(thing: Row) -> None:
    """Refuse a form that was filled in over an older version, which would undo a newer edit."""
    if request.form.get("version", str(thing.version)) != str(thing.version):
        raise Conflict(
            "Someone changed this while you were editing, so nothing was saved.",
            "Their version is shown, and yours is still in the form: save again to replace theirs.",
        )


def fragment(html: str) -> Response:
    """Part of a page, which `stream.js` asks for again and again."""
    response = make_response(html)
    response.add_etag()
    return response.make_conditional(request)


def see_other(location: str) -> Response:
    return redirect(location, 303)


def local_path(wanted: str | None, otherwise: str) -> str:
    """`wanted` if it is a path on this site. Anything else would be an open redirect."""
    plain = wanted and wanted.isprintable() and "\\" not in wanted
    local = plain and wanted and wanted.startswith("/") and not wanted.startswith("//")
    return wanted if wanted and local and not urlsplit(wanted).netloc else otherwise
