"""SIGKILL under mixed writes, approvals and imports."""

import os
import random
import signal
import time

from sqlalchemy import select

from alianhub.storage.comments import comments
from alianhub.storage.outbox import outbox
from alianhub.work.webhooks.events import TOPICS
from tests.conftest import UNLIMITED
from tests.stress.workload import SHORT, Workload
from tests.support.server import ALIANHUB, Server, fresh_storage
from tests.support.sites import running_site
from tests.support.team import Team
from tests.support.waiting import eventually

KILLS = 4 if SHORT else 200


class Mortal(Server):
    def arguments(self):
        return ["setsid", *super().arguments()]

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def test_nothing_acknowledged_is_lost_and_nothing_is_half_done(tmp_path):
    rng, given = random.Random(3), UNLIMITED | {"WEBHOOKS_ALLOW_PRIVATE": "on"}
    with (
        running_site() as site,
        fresh_storage(tmp_path) as storage,
        Mortal(tmp_path, storage | given, 2, ALIANHUB) as server,
    ):
        team = Team(server)
        team.person().submit("/settings/webhooks", name="Sample", url=site.url, topics=[*TOPICS])
        load = Workload(team, agents=6)
        load.outages_expected = True
        for _ in range(KILLS):
            with load.running():
                enough = load.calls + rng.randint(10, 150)
                eventually(lambda: load.calls > enough)  # noqa: B023
                time.sleep(rng.random() / 50)
                server.kill()
            server.__enter__()
        with load.running():
            eventually(lambda: load.approved)
        load.check()

        def unsent():
            with team.install.database.transaction() as db:
                return db.all(select(outbox).where(outbox.c.job.startswith("webhook")).limit(1))

        eventually(lambda: not unsent(), seconds=900)
        delivered = " ".join(each.body.decode() for each in site.received).split('"')
        assert {row.id for row in team.rows(comments)} <= set(delivered)
        events = {each.headers["webhook-id"] for each in site.received}
        print(f"{KILLS} kills; {len(events):,} events in {len(site.received):,} deliveries")
        assert "Traceback" not in server.log.read_text()
