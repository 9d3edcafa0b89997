"""What each method answers, in either era."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson

from alianhub import __version__
from alianhub.mcp import prompts, protocol, resources
from alianhub.mcp.call import Call, Result
from alianhub.mcp.calling import call_tool
from alianhub.mcp.protocol import INVALID_PARAMS, META, Message, RpcError
from alianhub.tools.instructions import instructions_for
from alianhub.tools.listing import Audience

SERVER_INFO = {"name": "alianhub", "title": "AlianHub", "version": __version__}
CAPABILITIES: Result = {"tools": {}, "resources": {}, "prompts": {}, "completions": {}}
LISTEN = "subscriptions/listen"

_COMPLETE = {"resultType": "complete", "_meta": {META + "serverInfo": SERVER_INFO}}
# Private, because what is listed depends on the token.
_CACHEABLE = {**_COMPLETE, "ttlMs": 60_000, "cacheScope": "private"}


@dataclass(frozen=True)
class Method:
    answer: Callable[[Call], Result]
    legacy: bool = True
    # What the modern era adds to the result. None: that era does not have the method.
    modern: Result | None = None


def answer(call: Call) -> Result:
    message = call.message
    method = _METHODS.get(message.method)
    if method is None or not (method.modern if message.modern else method.legacy):
        status = 404 if message.modern else 200
        raise RpcError(protocol.UNKNOWN_METHOD, f"Unknown method: {message.method[:100]}", status)
    extras = method.modern if message.modern and method.modern else {}
    return {"jsonrpc": "2.0", "id": message.id, "result": {**extras, **method.answer(call)}}


def acknowledgement(message: Message) -> Result:
    """What precedes the answer to a listen: we agree to send no notifications."""
    params = {"notifications": {}, "_meta": {META + "subscriptionId": message.id}}
    return {
        "jsonrpc": "2.0",
        "method": "notifications/subscriptions/acknowledged",
        "params": params,
    }


def _initialize(call: Call) -> Result:
    asked = call.message.params.get("protocolVersion")
    served = protocol.LEGACY_VERSIONS
    return {
        "protocolVersion": asked if asked in served else served[0],
        "capabilities": CAPABILITIES,
        "serverInfo": SERVER_INFO,
        "instructions": instructions_for(call.audience),
    }


def _discover(call: Call) -> Result:
    return {
        "supportedVersions": protocol.VERSIONS,
        "capabilities": CAPABILITIES,
        "instructions": instructions_for(call.audience),
    }


def _listen(call: Call) -> Result:
    return {"_meta": {META + "serverInfo": SERVER_INFO, META + "subscriptionId": call.message.id}}


def _whole_list(key: str, items: Callable[[Call], Any]) -> Method:
    """A list in one page, since some clients never ask for a second."""

    def answer_list(call: Call) -> Result:
        if call.message.params.get("cursor") not in (None, ""):
            raise RpcError(INVALID_PARAMS, "Unknown cursor: this list has one page.")
        return {key: items(call)}

    return Method(answer_list, modern=_CACHEABLE)


@lru_cache(maxsize=128)
def encoded_tools(audience: Audience) -> orjson.Fragment:
    return orjson.Fragment(orjson.dumps([audience.describe(tool) for tool in audience.tools()]))


def _complete(call: Call) -> Result:
    match call.message.params:
        case {"ref": {"type": "ref/prompt"}}:
            return prompts.complete(call)
    return resources.complete(call)


_METHODS = {
    "initialize": Method(_initialize),
    "ping": Method(lambda _call: {}),
    "server/discover": Method(_discover, legacy=False, modern=_CACHEABLE),
    LISTEN: Method(_listen, legacy=False, modern=_COMPLETE),
    "tools/list": _whole_list("tools", lambda call: encoded_tools(call.audience)),
    "tools/call": Method(call_tool, modern=_COMPLETE),
    "resources/list": _whole_list("resources", resources.listed),
    "resources/templates/list": _whole_list("resourceTemplates", resources.templates),
    "resources/read": Method(resources.read, modern={**_CACHEABLE, "ttlMs": 0}),
    "completion/complete": Method(_complete, modern=_COMPLETE),
    "prompts/list": _whole_list("prompts", prompts.listed),
    "prompts/get": Method(prompts.get, modern=_COMPLETE),
}
