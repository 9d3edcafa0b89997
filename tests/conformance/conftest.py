"""The official MCP conformance suite. `make conformance` installs it and runs this folder."""

import http.client
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.server import ROOT

SUITE = ROOT / "build/conformance/node_modules/.bin/conformance"


@pytest.fixture
def conformance(tmp_path):
    def start(*arguments):
        return subprocess.Popen(
            [SUITE, *arguments],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


@pytest.fixture
def signed_in_url(team):
    """The suite cannot send a token, so a proxy adds one and leaves the other headers alone."""
    token = team.token()

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = http.client.HTTPConnection("127.0.0.1", team.server.port)
            headers = {**self.headers, "Authorization": f"Bearer {token}"}
            upstream.request(self.command, self.path, body, headers)
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                self.send_header(name, "close" if name == "Connection" else value)
            self.end_headers()
            self.wfile.write(answer.read())
            upstream.close()

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()
