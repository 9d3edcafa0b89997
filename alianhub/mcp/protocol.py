"""One JSON-RPC message, and which revision of the protocol it speaks."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

MODERN_VERSION = "2026-07-28"
LEGACY_VERSIONS = ("2025-11-25", "2025-06-18")
VERSIONS = (MODERN_VERSION, *LEGACY_VERSIONS)

META = "io.modelcontextprotocol/"
VERSION_KEY = META + "protocolVersion"
CAPABILITIES_KEY = META + "clientCapabilities"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
UNKNOWN_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
UNAUTHORIZED = -32001
LEGACY_UNKNOWN_RESOURCE = -32002
WRONG_WORKSPACE = -32003
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

# The parameter that Mcp-Name repeats, for the methods that have one.
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}

RequestId = str | int


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 200, data: Any = None) -> None:
        super().__init__(message)
        self.code, self.message, self.status, self.data = code, message, status, data

    def answer(self, request_id: RequestId | None) -> dict[str, Any]:
        error = {"code": self.code, "message": self.message}
        if self.data is not None:
            error["data"] = self.data
        # MCP leaves out an id that it could not read, where plain JSON-RPC sends null.
        known = {} if request_id is None else {"id": request_id}
        return {"jsonrpc": "2.0", **known, "error": error}


@dataclass(frozen=True, slots=True)
class Message:
    id: RequestId
    method: str
    params: dict[str, Any]
    modern: bool


def readable_id(document: Any) -> RequestId | None:
    found = document.get("id") if isinstance(document, dict) else None
    return found if type(found) in (str, int) else None


def read_message(document: Any, environ: Mapping[str, Any]) -> Message | None:
    """None for a notification, which needs no answer."""
    if not isinstance(document, dict):
        raise _invalid("Send one JSON-RPC request as an object; batches are not supported.")
    method, request_id = document.get("method"), readable_id(document)
    if document.get("jsonrpc") != "2.0" or not isinstance(method, str):
        raise _invalid('A request needs "jsonrpc": "2.0" and a method.')
    if "id" not in document:
        return None
    if request_id is None:
        raise _invalid("The id must be a string or an integer.")

    given = document.get("params")
    params = given if isinstance(given, dict) else {}
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    header = _header(environ, "MCP_PROTOCOL_VERSION")
    modern = _is_modern(method, meta, header)
    if modern:
        _check_modern(method, params, meta, environ)
    if given is not None and given is not params:
        raise RpcError(INVALID_PARAMS, "params must be an object.")
    return Message(request_id, method, params, modern)


def _is_modern(method: str, meta: dict[str, Any], header: str | None) -> bool:
    if VERSION_KEY in meta and meta[VERSION_KEY] not in LEGACY_VERSIONS:
        return True
    if method == "initialize" or header is None or header in LEGACY_VERSIONS:
        return False
    if header != MODERN_VERSION:
        raise _unsupported(header)
    return True


def _check_modern(
    method: str, params: dict[str, Any], meta: dict[str, Any], environ: Mapping[str, Any]
) -> None:
    for key, kind in ((VERSION_KEY, str), (CAPABILITIES_KEY, dict)):
        if not isinstance(meta.get(key), kind):
            raise RpcError(INVALID_PARAMS, f"params._meta needs {key}.", 400)
    _require_header("MCP-Protocol-Version", environ, meta[VERSION_KEY])
    _require_header("Mcp-Method", environ, method)
    if method in _NAMED_BY and isinstance(name := params.get(_NAMED_BY[method]), str):
        _require_header("Mcp-Name", environ, name)
    if meta[VERSION_KEY] != MODERN_VERSION:
        raise _unsupported(meta[VERSION_KEY])


def _header(environ: Mapping[str, Any], name: str) -> str | None:
    value = environ.get("HTTP_" + name)
    return None if value is None else str(value).strip()


def _require_header(name: str, environ: Mapping[str, Any], expected: str) -> None:
    value = _header(environ, name.upper().replace("-", "_"))
    if name == "Mcp-Name" and value and value.startswith("=?base64?") and value.endswith("?="):
        try:
            value = base64.b64decode(value[9:-2], validate=True).decode()
        except ValueError:
            value = None
    if value != expected:
        raise RpcError(HEADER_MISMATCH, f"The {name} header must be sent, equal to the body.", 400)


def _invalid(message: str) -> RpcError:
    return RpcError(INVALID_REQUEST, message, 400)


def _unsupported(version: str) -> RpcError:
    data = {"supported": VERSIONS, "requested": version}
    return RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version.", 400, data)
