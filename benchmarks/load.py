"""A small HTTP load generator for MCP calls, which checks every answer."""

import selectors
import socket
import time
from collections.abc import Callable
from typing import Any

import httptools
import orjson

MODERN, LEGACY = "2026-07-28", "2025-11-25"
Check = Callable[[Any], bool]
# A tool's name (None for tools/list), its arguments, and what its answer must satisfy.
Call = tuple[str | None, dict[str, Any], Check]


def encode(port: int, token: str, version: str, tool: str | None, arguments: Any) -> bytes:
    method = "tools/call" if tool else "tools/list"
    params: dict[str, Any] = {"name": tool, "arguments": arguments} if tool else {}
    headers = {
        "Host": f"127.0.0.1:{port}",
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": version,
    }
    if version == MODERN:
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": version,
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        headers |= {"Mcp-Method": method} | ({"Mcp-Name": tool} if tool else {})
    body = orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST /mcp HTTP/1.1\r\n{lines}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Client:
    """One kept-alive connection with one call under way."""

    def __init__(self, port: int, token: str, version: str) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._address = (port, token, version)
        self._parser = httptools.HttpResponseParser(self)

    def send(self, call: Call) -> None:
        self._call, self._body, self._done = call, b"", False
        self.socket.sendall(encode(*self._address, *call[:2]))

    def receive(self) -> bool:
        """Whether the whole answer has come. Stops the benchmark if it is wrong."""
        if not (data := self.socket.recv(1 << 18)):
            raise SystemExit("The server closed the connection")
        self._parser.feed_data(data)
        if self._done:
            tool, _, check = self._call
            result = orjson.loads(self._body).get("result", {"isError": True})
            failed = result.get("isError")
            if failed or not check(orjson.loads(result["content"][0]["text"]) if tool else result):
                raise SystemExit(f"Wrong answer to {self._call[:2]}: {self._body[:500]!r}")
        return self._done

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        self._done = True


def requests_per_second(
    clients: list[Client], next_call: Callable[[], Call], seconds: float
) -> float:
    selector, answered, started = selectors.DefaultSelector(), 0, time.perf_counter()
    for client in clients:
        selector.register(client.socket, selectors.EVENT_READ, client)
        client.send(next_call())
    while selector.get_map():
        if not (ready := selector.select(30)):
            raise SystemExit("No answer in 30 seconds")
        for key, _ in ready:
            if key.data.receive():
                answered += 1
                if time.perf_counter() - started < seconds:
                    key.data.send(next_call())
                else:
                    selector.unregister(key.fileobj)
                    key.data.socket.close()
    return answered / (time.perf_counter() - started)
