"""The answer to a request that gunicorn gives up reading, before any app sees it.

Its path is not known by then, so every client gets the RFC 9457 problem that REST promises.
"""

import json
from http import HTTPStatus
from typing import Any

from gunicorn.http.errors import LimitRequestHeaders, LimitRequestLine


def refusal_of(error: BaseException, cfg: Any) -> bytes | None:
    if isinstance(error, LimitRequestLine):
        status = HTTPStatus.REQUEST_URI_TOO_LONG
        detail = f"The method and the address may take at most {cfg.limit_request_line:,} bytes."
    elif isinstance(error, LimitRequestHeaders):
        status = HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE
        each = f"{cfg.limit_request_field_size:,} bytes"
        detail = f"A request has at most {cfg.limit_request_fields} headers, of {each} each."
    else:
        return None
    problem = {"type": "about:blank", "title": status.phrase, "status": status, "detail": detail}
    body = json.dumps(problem)
    return (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nConnection: close\r\n"
        f"Content-Type: application/problem+json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()
