"""tools/call."""

import orjson

from alianhub.agents import gate
from alianhub.agents.connections import connection_of
from alianhub.agents.tool import MissingScope
from alianhub.mcp.call import Call, Result
from alianhub.mcp.protocol import INVALID_PARAMS, RpcError
from alianhub.tools.registry import find_tool


def call_tool(call: Call) -> Result:
    name, arguments = call.text("name"), call.message.params.get("arguments")
    tool = find_tool(name)
    if not (tool and tool.is_offered(call.actor.settings) and call.narrowing.keeps(tool)):
        raise RpcError(INVALID_PARAMS, f"Unknown tool: {name[:100]}")
    if not isinstance(arguments, dict | None):
        raise RpcError(INVALID_PARAMS, "params.arguments must be an object.")
    body, problem = gate.call(call.actor, tool, arguments or {})
    if isinstance(problem, MissingScope) and connection_of(call.actor).is_app:
        # An app can ask its person for more, so it gets a challenge. The refusal stays recorded.
        call.actor.db.commit()
        raise problem
    encoded = orjson.dumps(body)
    content = [{"type": "text", "text": encoded.decode()}]
    if problem:
        return {"content": content, "isError": True}
    return {"content": content, "structuredContent": orjson.Fragment(encoded), "isError": False}
