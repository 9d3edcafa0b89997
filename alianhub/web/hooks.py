"""Where outside services call in. They have no cookie and no CSRF token, only their own proof."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from flask import Blueprint, Response, request

from alianhub.edge import guards
from alianhub.edge.context import current_install
from alianhub.errors import Problem, TooMany

Receiver = Callable[..., dict[str, Any]]

hooks = Blueprint("hooks", __name__)


def hook(rule: str, on: Blueprint = hooks) -> Callable[[Receiver], Receiver]:
    """A POST under /hooks/ that is answered in JSON: `receiver(install, body, **address_parts)`."""

    def declare(receiver: Receiver) -> Receiver:
        @wraps(receiver)
        def answer(**parts: str) -> Response:
            install = current_install()
            try:
                guards.require_own_host(install.settings, request.environ.get("HTTP_HOST", ""))
                guards.spend_allowance(install, str(request.remote_addr))
                return guards.json_response(
                    receiver(install, guards.read_body(request.environ), **parts)
                )
            except TooMany as problem:
                return guards.busy_response(problem)
            except Problem as problem:
                return guards.json_response({"error": problem.message}, problem.status)

        on.post(rule)(answer)
        return receiver

    return declare
