"""Pruning, and what the log hides."""

import logging

import pytest

from alianhub.edge.logs import JsonLines
from alianhub.jobs.outbox import JOBS
from alianhub.storage.accounts import sign_ins
from alianhub.storage.types import now
from tests.support.clients import http


def test_expired_sign_ins_are_pruned_and_live_ones_stay(team):
    team.person("owner"), team.person("member")
    team.force(sign_ins, {"user_id": team.ids["member"]}, expires_at=now())
    JOBS["prune_expired"].run(team.install, {})
    left = team.rows(sign_ins, workspace_id=team.workspace_id)
    assert [row.user_id for row in left] == [team.ids["owner"]]


def test_there_are_no_metrics_without_a_token(server):
    assert http(server.url).get("/metrics", headers={"Authorization": "Bearer"}).status_code == 404


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://hub:SECRET@db/hub",
        "Authorization: Bearer SECRET",
        "https://example.com/cb?state=1&code=SECRET",
        "https://example.com/bot12:SECRET/sendMessage",
        "/join/" + "5ec2e7" * 8,
    ],
)
def test_a_secret_that_a_library_quotes_is_hidden(text):
    error = (ValueError, ValueError(text), None)
    line = JsonLines().format(
        logging.makeLogRecord({"msg": text, "levelname": "", "exc_info": error})
    )
    assert line.count("[hidden]") == 2 and "SECRET" not in line and "5ec2e7" not in line
