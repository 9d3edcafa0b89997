import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.apps import App
from tests.support.server import ROOT, free_port
from tests.support.sites import allow_in_browser


def test_the_authorization_scenarios(conformance, team, tab):
    """With a public client: the suite sends no secret to a server that supports `none`."""
    url, port = team.server.url, free_port()
    app = App.registered(team, redirect=f"http://127.0.0.1:{port}/callback")
    options = ["--url", url, "--resource", f"{url}/mcp", "--port", str(port), "--client-id", app.id]
    run = conformance("authorization", *options)
    try:
        found = (re.search(r"http\S+/oauth/authorize\?\S+", line) for line in run.stdout)
        allow_in_browser(tab, team, next(filter(None, found))[0])
        output, _ = run.communicate(timeout=60)
    finally:
        run.kill()
    assert run.returncode == 0, output
    assert re.search(r"[1-9]\d* passed, 0 failed", output), output


@pytest.mark.parametrize("known_by", ["registration", "document"])
def test_the_typescript_client_connects_calls_and_refreshes(open_team, publisher, tab, known_by):
    document = [publisher.publish()] if known_by == "document" else []
    script = Path(__file__).with_name("client.mjs").read_text()
    # Evaluated in the folder where its packages are installed.
    command = ["node", "--input-type=module", "-e", script, "client", f"{open_team.server.url}/mcp"]
    folder = ROOT / "build/conformance"
    with subprocess.Popen([*command, *document], cwd=folder, stdout=subprocess.PIPE) as run:
        try:
            allow_in_browser(tab, open_team, json.loads(run.stdout.readline()))
            seen = json.loads(run.communicate(timeout=60)[0])
        finally:
            run.kill()
    assert seen["names"] == ["Sample Owner"] * 2 and seen["rotated"]
    assert seen["clientId"].startswith(document[0] if document else "ahc_")
