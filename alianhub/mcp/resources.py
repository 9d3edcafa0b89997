"""Projects, tasks and docs as resources, and completion of their names."""

import re
from contextlib import suppress
from urllib.parse import unquote

from alianhub.errors import Problem
from alianhub.mcp.call import Call, Result
from alianhub.mcp.protocol import INVALID_PARAMS, LEGACY_UNKNOWN_RESOURCE, RpcError
from alianhub.tools.search import stamp_if_doc
from alianhub.work.documents import SOURCES
from alianhub.work.projects import list_projects

MAX_VALUES = 100
MARKDOWN = "text/markdown"

_ADDRESS = re.compile(rf"alianhub://({'|'.join(SOURCES)})/([^/]+)")
_TEMPLATES = {f"alianhub://{name}/{{{name}}}": name for name in SOURCES}
_is_text = re.compile(r"[^\0]{0,250}").fullmatch


def _readable(call: Call, name: str) -> bool:
    offered = name != "project" or call.actor.settings.mcp_tools_data
    return offered and call.actor.holds(SOURCES[name].scope)


def templates(call: Call) -> list[Result]:
    return [
        {
            "uriTemplate": template,
            "name": name,
            "description": f"A {name} as Markdown, by its id, key or exact name.",
            "mimeType": MARKDOWN,
        }
        for template, name in _TEMPLATES.items()
        if _readable(call, name)
    ]


def listed(call: Call) -> list[Result]:
    """The projects. Tasks and docs are too many, so they are reached through their templates."""
    projects = []
    with suppress(Problem):
        projects = list_projects(call.actor) if _readable(call, "project") else []
    return [
        {"uri": f"alianhub://project/{p.key}", "name": p.key, "title": p.name, "mimeType": MARKDOWN}
        for p in projects
    ]


def read(call: Call) -> Result:
    uri = call.text("uri")
    match = _ADDRESS.fullmatch(uri)
    if match and _readable(call, match[1]) and _is_text(wanted := unquote(match[2])):
        with suppress(Problem):
            document = SOURCES[match[1]].read(call.actor, wanted)
            stamp_if_doc(call.actor, document.ref)
            return {"contents": [{"uri": uri, "mimeType": MARKDOWN, "text": document.text}]}
    code = INVALID_PARAMS if call.message.modern else LEGACY_UNKNOWN_RESOURCE
    raise RpcError(code, "Resource not found", data={"uri": uri})


def complete(call: Call) -> Result:
    match call.message.params:
        case {
            "ref": {"type": "ref/resource", "uri": str(uri)},
            "argument": {"name": str(argument), "value": str(typed)},
        } if uri in _TEMPLATES:
            name, values = _TEMPLATES[uri], []
        case _:
            raise RpcError(INVALID_PARAMS, "Send a resource template as ref, and an argument.")
    if argument == name and _readable(call, name) and _is_text(typed):
        with suppress(Problem):
            values = SOURCES[name].suggest(call.actor, typed.strip(), MAX_VALUES + 1)
    return {"completion": {"values": values[:MAX_VALUES], "hasMore": len(values) > MAX_VALUES}}
