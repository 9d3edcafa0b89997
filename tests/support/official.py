"""The official MCP client."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from mcp import Client
from mcp.client.oauth import BearerAuth

ERAS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


def with_client(url, token, mode, work):
    """Runs `await work(client)` in a thread, since Playwright owns this one's event loop."""

    async def session():
        async with Client(url, auth=BearerAuth(token), mode=mode) as client:
            assert client.protocol_version == ERAS[mode]
            return await work(client)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, session()).result()


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content
