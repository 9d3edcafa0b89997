"""Many agents at once, and clients too slow to serve."""

import re
import time
from pathlib import Path

import pytest

from alianhub.cli.client_socket import PATIENCE_SECONDS
from tests.conftest import UNLIMITED
from tests.stress.workload import SHORT, Workload
from tests.support.faults import stalled, workers_of
from tests.support.server import ALIANHUB, Server, fresh_storage
from tests.support.team import Team

SECONDS = PATIENCE_SECONDS if SHORT else 600


def megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


@pytest.fixture
def server(tmp_path):
    """Not forked from the tests' own process, whose imports would count as its memory."""
    with (
        fresh_storage(tmp_path) as kept,
        Server(tmp_path, kept | UNLIMITED, 2, ALIANHUB) as running,
    ):
        yield running


def test_64_agents_meet_no_error_and_lose_no_update(server):
    load, sizes = Workload(Team(server), agents=64), []
    slow = stalled(server, b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
    with slow, load.running():
        for _ in range(5):
            time.sleep(SECONDS / 5)
            sizes.append(round(max(map(megabytes, workers_of(server)))))
        assert re.match(rb"HTTP/1.1 408.*too slowly", slow.recv(1000), re.DOTALL)
    load.check()
    print(f"The larger worker, in MB, after each fifth: {sizes}")
    assert '"level":"error"' not in server.log.read_text()
    assert max(sizes) < 150
    assert SHORT or sizes[-1] <= sizes[1] + 3
