"""Around every request: its id, its line in the log, and its place in the metrics."""

import logging
import os
import re
import time
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from alianhub.edge.logs import log, request_id
from alianhub.storage.install import Install

# Upper bounds in seconds; one more bucket takes the rest.
BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0)
SLOW_SECONDS = 2.5
# A view may put the name of the tool that it calls under this key of the environment.
TOOL = "alianhub.tool"
# What answers without Flask names its route under this one.
RULE = "alianhub.rule"

_is_request_id = re.compile(r"[\w.-]{8,64}", re.ASCII).fullmatch


def observed(app: WSGIApplication, install: Install) -> WSGIApplication:
    settings, scratch = install.settings, install.scratch

    def observe(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        given = environ.get("HTTP_X_REQUEST_ID", "") if settings.trusted_proxies else ""
        name = given if given and _is_request_id(given) else os.urandom(8).hex()
        request_id.set(name)
        began = time.perf_counter()

        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            seconds, code = time.perf_counter() - began, status[:3]
            # The rule, never the path: an invitation's or a feed's holds its secret.
            rule = environ.get(RULE) or environ["werkzeug.request"].url_rule
            route = f"{environ['REQUEST_METHOD']} {rule}" if rule else "other"
            tool = environ.get(TOOL, "")
            if settings.metrics_token:
                scratch.tally((route, tool, code, bisect_left(BUCKETS, seconds)), seconds)
            if (notable := code >= "500" or seconds > SLOW_SECONDS) or settings.log_requests:
                facts = {
                    "tool": tool or None,
                    "status": int(code),
                    "ms": round(seconds * 1000, 1),
                    "address": environ.get("REMOTE_ADDR"),
                }
                log.log(logging.WARNING if notable else logging.INFO, route, extra={"facts": facts})
            headers.append(("X-Request-Id", name))
            return start_response(status, headers, *error)

        return app(environ, start)

    return observe
