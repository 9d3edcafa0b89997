"""GitHub, against a stand-in on loopback."""

from typing import Any

from alianhub.work.links import NewLink, add_link
from alianhub.work.projects import find_project
from alianhub.work.tasks.finding import find_task
from benchmarks import rig
from benchmarks.cases import PAGE_CASES, TOOL_CASES, Case, Samples
from tests.support.github import Repository


def _connect(samples: Samples) -> None:
    repository = Repository(rig.stand_in("github"), "sample/site")
    with samples.acting("owner") as owner:
        repository.link_to(owner, find_project(owner, samples.project))
        url = repository.add_pull(1, files=50, statuses=["success"] * 5)
        add_link(owner, find_task(owner, samples.task), NewLink(url=url))


def _linked(samples: Samples) -> dict[str, Any]:
    if not samples.workspace.select("SELECT 1 FROM github_connections"):
        _connect(samples)
    return {"number": 1}


TOOL_CASES += [
    Case("pull_request_get", _linked, "with four requests to a stand-in", unbounded=True)
]
PAGE_CASES += [Case("App connections", lambda s: "/settings/connections")]
