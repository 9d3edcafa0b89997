"""Rewinding an agent's changes, with a person's edit after every tenth."""

import re
import time
from datetime import UTC, datetime

import httpx2

from benchmarks import rig
from benchmarks.cases import Samples

SIZES = (250, 1000, 4000)
TASKS_CHANGED = 100


def field(page: httpx2.Response, name: str) -> str:
    return re.findall(rf'name="{name}" value="(.*?)"', page.text)[0]


def measure(workspace: rig.Workspace, client: httpx2.Client, size: int) -> str:
    samples, token = Samples(workspace), workspace.token("member", "tasks:manage")
    tasks = [samples.task for _ in range(TASKS_CHANGED)]
    [(connection,)] = workspace.select("SELECT max(id) FROM connections")
    path = f"/ai/rewind?agent={connection}&since={datetime.now(UTC):%Y-%m-%dT%H:%M:%S}"
    form = {"csrf_token": field(client.get("/ai/inbox"), "csrf_token")}
    for n in range(size):
        task = tasks[n % TASKS_CHANGED]
        params = {
            "name": "task_update",
            "arguments": {"taskId": task, "title": f"Agent {size} {n}"},
        }
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        answer = client.post("/mcp", json=body, headers={"Authorization": f"Bearer {token}"})
        edited = (
            n % 10
            or client.post(f"/tasks/{task}/edit", data=form | {"title": f"Person {n}"}).is_redirect
        )
        if not (edited and answer.json()["result"]["structuredContent"]["undoable"]):
            raise SystemExit(f"Change {n} was not made")

    started = time.perf_counter()
    digest = field(client.get(path), "digest")
    previewed = time.perf_counter()
    client.post(path, data=form | {"digest": digest})
    done = time.perf_counter()
    titles = [
        title
        for (title,) in workspace.select(f"SELECT title FROM tasks WHERE id IN {tuple(tasks)}")
    ]
    if (
        any(t.startswith("Agent") for t in titles)
        or sum(t.startswith("Person") for t in titles) < 10
    ):
        raise SystemExit("The rewind left an agent's title, or lost a person's")
    return f"| {size:,} | {previewed - started:.2f} | {done - previewed:.2f} |"


def main() -> None:
    workspace = rig.new_workspace(100_000)
    with (
        workspace.served() as port,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client,
    ):
        csrf = {"csrf_token": field(client.get("/login"), "csrf_token")}
        client.post("/login", data=workspace.demo["people"]["member"] | csrf)
        print("\n| Changes | Preview, s | Rewind, s |\n|--:|--:|--:|")
        for size in SIZES:
            print(measure(workspace, client, size))


if __name__ == "__main__":
    main()
