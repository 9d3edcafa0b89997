"""Every tool, route and page, by size of workspace, database and role."""

import argparse
import importlib
import pkgutil
import re
import statistics
import time
from collections.abc import Callable
from contextlib import nullcontext
from itertools import product
from typing import Any

import httpx2
from urllib3 import encode_multipart_formdata

from alianhub.errors import Problem
from alianhub.storage.accounts import users
from alianhub.storage.projects import projects
from alianhub.storage.tasks import tasks
from alianhub.tools.registry import TOOLS
from benchmarks import cases, rig
from benchmarks.budgets import Timings, label, report
from benchmarks.cases import PAGE_CASES, REST_CASES, TOOL_CASES, Case, Samples, Visit
from tests.support.faults import Postgres

RUNS = 15
DATABASES = ("sqlite", "postgresql")
ROLES = ("member", "owner", "guest")
GRANTS = ("tasks:manage", "docs:manage", "chat:read", "attachments")


class NotOpen(Exception):
    pass


class Visitor:
    """A person and an agent, over HTTP."""

    def __init__(self, client: Any, person: dict[str, str], tokens: dict[str | None, str]) -> None:
        self._client, self._person, self._tokens = client, person, tokens
        self._sign_in(person)

    def _sign_in(self, person: dict[str, str]) -> None:
        csrf = re.findall(r'name="csrf_token" value="(.*?)"', self._client.get("/login").text)[0]
        self._client.post("/login", data=person | {"csrf_token": csrf})
        self._signed_in = person

    def prepare(self, case: Case, samples: Samples) -> Callable[[], None]:
        if self._signed_in is not self._person:
            self._sign_in(self._person)
        self._token, samples.call = self._tokens.get(case.role, self._tokens[None]), self._call
        samples.get, samples.sign_in = self._client.get, self._sign_in
        people = samples.workspace.demo["people"]
        samples.role = next(role for role in people if people[role] is self._person)
        try:
            made = case.make(samples)
        except Problem as problem:
            raise NotOpen(problem.message) from None
        if isinstance(made, Visit):
            return lambda: self._visit(made)
        if case in PAGE_CASES:
            return lambda: self._open(made)
        if case in REST_CASES:
            return lambda: self._rest(case.name.split()[0], made)
        for tool, arguments in case.before(made):
            self._call(tool, arguments)
        return lambda: self._call(case.name, made)

    def _open(self, path: str) -> None:
        if (status := self._client.get(path, follow_redirects=True).status_code) != 200:
            raise NotOpen(f"{path} answered {status}")

    def _visit(self, visit: Visit) -> None:
        headers = {"Authorization": f"Bearer {visit.token or self._token}"}
        if (status := self._client.get(visit.path, headers=headers).status_code) != visit.status:
            raise NotOpen(f"{visit.path} answered {status}")

    def _rest(self, method: str, made: Any) -> None:
        path, body = (made, None) if isinstance(made, str) else made
        sent = {"headers": {"Authorization": f"Bearer {self._token}"}}
        if isinstance(body, bytes):
            sent["data"], kind = encode_multipart_formdata({"file": ("sample.bin", body)})
            sent["headers"]["Content-Type"] = kind
        elif body is not None:
            sent["json"] = body
        answer = getattr(self._client, method.lower())(f"/api/v1{path}", **sent)
        if answer.status_code > 299:
            raise NotOpen(f"{method} {path} failed: {answer.text[:400]}")

    def _call(self, tool: str, arguments: Any) -> None:
        params = {"name": TOOLS[tool].listed_as, "arguments": arguments}
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers = {"Authorization": f"Bearer {self._token}"}
        answer = self._client.post(str(TOOLS[tool].endpoint), json=body, headers=headers).text
        if '"isError":false' not in answer:
            raise NotOpen(f"{tool} failed: {answer[:400]}")


def measure(
    workspace: rig.Workspace, port: int, role: str, wanted: list[Case]
) -> list[float | None]:
    """Each case's median in milliseconds, or None where it is not open to this person."""
    samples, medians = Samples(workspace), []
    tokens = {
        each: workspace.token(each, *GRANTS) for each in ("owner", "admin") if role == "member"
    }
    tokens[None] = workspace.token(role, *GRANTS)
    [(samples.connection,)] = workspace.select("SELECT max(id) FROM connections")
    # Some pages are for admins, so the member's round opens them as one.
    person = workspace.demo["people"]["owner" if role == "member" else role]
    with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client:
        visitor = Visitor(client, person, tokens)
        for case in wanted:
            try:
                medians.append(_median(visitor, case, samples))
            except (NotOpen, IndexError) as error:
                if role == "member":
                    print(f"{label(case)} could not be timed: {error}")
                medians.append(None)
    return medians


def _median(visitor: Visitor, case: Case, samples: Samples) -> float:
    times: list[float] = []
    while len(times) < RUNS and (len(times) < 5 or sum(times) < 0.3):
        run = visitor.prepare(case, samples)
        started = time.perf_counter()
        run()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def hide_most(workspace: rig.Workspace) -> None:
    """Leave the guest a small project, and the oldest and newest few tasks of the large one."""
    workspace.write(projects.update().where(projects.c.key.startswith("P")).values(private=True))
    [(private, project)] = workspace.select(
        "SELECT id, project_id FROM lists WHERE name = 'Launch budget'"
    )
    [(last,)] = workspace.select(f"SELECT max(number) FROM tasks WHERE project_id = '{project}'")
    moved = tasks.c.project_id == project, tasks.c.number.between(100, last - 30)
    workspace.write(tasks.update().where(*moved).values(list_id=private))
    if workspace.install.database.dialect.name == "postgresql":
        workspace.select("VACUUM ANALYZE")


def never_called(workspace: rig.Workspace) -> list[str]:
    """The tools, REST routes and pages that the server's own counts do not name."""
    called = {
        name
        for (route, tool, *_), *_ in workspace.install.scratch.tallies()
        for name in (route, tool)
    }
    offered = {tool.listed_as for tool in TOOLS.values() if tool.endpoint}
    for rule in workspace.app.url_map.iter_rules():
        timed = {"GET", "POST", "PUT", "PATCH", "DELETE"} if "/api/v1/" in rule.rule else {"GET"}
        offered |= {f"{method} {rule.rule}" for method in timed & (rule.methods or set())}
    return sorted(offered - called)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--roles", nargs="+", choices=ROLES, default=ROLES)
    parser.add_argument("--only", default="", help="A pattern for the names to time.")
    options = parser.parse_args()
    for module in pkgutil.iter_modules(cases.__path__, f"{cases.__name__}."):
        importlib.import_module(module.name)
    every = TOOL_CASES + REST_CASES + PAGE_CASES
    wanted = [c for c in every if c.name == "task_get" or re.search(options.only, label(c))]

    found: Timings = {}
    for database, size in product(options.databases, options.tasks):
        with Postgres() if database == "postgresql" else nullcontext() as postgres:
            workspace = rig.new_workspace(size, postgres and postgres.url)
            workspace.more_settings["METRICS_TOKEN"] = "m" * 32
            owner = users.c.id == workspace.demo["people"]["owner"]["userId"]
            workspace.write(users.update().where(owner).values(owns_instance=True))
            with workspace.served() as port, rig.on_client_core():
                for role in sorted(options.roles, key=ROLES.index):
                    if role == "guest":
                        hide_most(workspace)
                    found[database, size, role] = measure(workspace, port, role, wanted)
                    print(f"Timed {size:,} tasks on {database} as {role}", flush=True)
                peak, own = (rig.worker_megabytes(port, each) for each in ("VmHWM", "Pss"))
                print(f"The worker's peak is {peak:.0f} MB resident; its own share is {own:.0f}")
            if not options.only and (database, size) == (options.databases[0], options.tasks[0]):
                print("No case calls:", ", ".join(never_called(workspace)) or "nothing")
            workspace.install.disconnect()
    report(wanted, found)


if __name__ == "__main__":
    main()
