"""Files over HTTP: taking one out of a form, and sending one so that no browser runs it."""

import unicodedata
from urllib.parse import quote

from flask import Request, Response
from werkzeug.datastructures import ContentRange, FileStorage
from werkzeug.exceptions import RequestEntityTooLarge

from alianhub.edge.problems import problem_response
from alianhub.errors import TooLarge
from alianhub.settings import Settings
from alianhub.work.attachments.files import MAX_BYTES, TOO_LARGE, Content

# What a form may hold besides its file.
REST_OF_FORM = 64 * 1024
_SHOWN_INLINE = ("image/jpeg", "image/png", "image/gif", "image/webp", "image/avif")
_HEADERS = {
    "Accept-Ranges": "bytes",
    "Cache-Control": "private, no-cache",
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def sent_file(request: Request) -> FileStorage | None:
    """The form's part `file`, if it has exactly one, with a name."""
    request.max_content_length = MAX_BYTES + REST_OF_FORM
    try:
        parts = request.files.getlist("file")
    except RequestEntityTooLarge:
        raise TooLarge(TOO_LARGE) from None
    return parts[0] if len(parts) == 1 and parts[0].filename else None


def file_response(settings: Settings, request: Request, content: Content, name: str) -> Response:
    response = Response(headers=_HEADERS, mimetype=content.media_type, direct_passthrough=True)
    response.set_etag(content.tag)
    response.headers.set(
        "Content-Disposition",
        "inline" if content.media_type in _SHOWN_INLINE else "attachment",
        filename=unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode(),
        **{"filename*": f"UTF-8''{quote(name, safe='')}"},
    )
    if request.if_none_match.contains_weak(content.tag):
        response.status_code = 304
        return response
    start, stop = 0, content.size
    if span := _asked_span(request, content):
        start, stop = span
        if start >= content.size:
            whole = {"Content-Range": f"bytes */{content.size}"}
            return problem_response(416, f"The file has {content.size} bytes.", whole)
        response.status_code = 206
        response.content_range = ContentRange("bytes", start, stop, content.size)
    if request.method != "HEAD":
        response.response = content.read(settings, start, stop)
    response.content_length = stop - start
    return response


def _asked_span(request: Request, content: Content) -> tuple[int, int] | None:
    """Several ranges, or one of another version, get the whole file, as RFC 9110 allows.

    Werkzeug's own handling refuses those, and a suffix that is longer than the file.
    """
    asked = request.range
    same = request.headers.get("If-Range") in (None, f'"{content.tag}"')
    if not (asked and same and asked.units == "bytes" and len(asked.ranges) == 1):
        return None
    start, stop, _ = slice(*asked.ranges[0]).indices(content.size)
    return start, stop
