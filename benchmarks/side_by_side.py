"""AlianHub against the official Python SDK over SQLAlchemy, on 100,000 tasks."""

import argparse
import os
import random
import statistics
import sys
from collections.abc import Callable

from benchmarks import peer_sdk, rig
from benchmarks.load import LEGACY, MODERN, Call, Client, requests_per_second

Calls = dict[str, Callable[[], Call]]

COMMENT = "The change is ready for review, and the tests pass."
rng = random.Random(7)


def our_calls(workspace: rig.Workspace) -> Calls:
    """As a member, on any task of a public project."""
    tasks = workspace.select(
        "SELECT t.id FROM tasks t JOIN projects p ON p.id = t.project_id"
        " JOIN lists l ON l.id = t.list_id WHERE NOT p.private AND NOT l.private"
    )
    projects = [p["projectId"] for p in workspace.demo["projects"] if not p["private"]]

    def get() -> Call:
        [task] = rng.choice(tasks)
        return "task_get", {"taskId": task}, lambda answer: answer["taskId"] == task

    def search() -> Call:
        status = rng.choice(("To Do", "In Progress", "In Review", "Done"))
        wanted = {"projectId": rng.choice(projects), "status": status, "limit": 25}
        return "tasks_search", wanted, lambda a: [t["status"] for t in a["tasks"]] == [status] * 25

    def comment() -> Call:
        wanted = {"taskId": rng.choice(tasks)[0], "body": COMMENT, "reason": "Progress"}
        return "task_comment", wanted, lambda answer: answer["result"]["commentId"]

    return {
        "task_get": get,
        "tasks_search": search,
        "task_comment": comment,
        "tools/list": _listing,
    }


def peer_calls() -> Calls:
    tasks = [t for t in range(1, peer_sdk.TASKS + 1) if (t % peer_sdk.PROJECTS + 1) % 8 != 4]
    projects = [p for p in range(1, peer_sdk.PROJECTS + 1) if p % 8 != 4]

    def get() -> Call:
        task = rng.choice(tasks)
        return "task.get", {"taskId": task}, lambda answer: answer["id"] == task

    def search() -> Call:
        status = rng.choice(peer_sdk.STATUSES)
        wanted = {"projectId": rng.choice(projects), "status": status, "limit": 25}
        return "tasks.search", wanted, lambda a: [t["status"] for t in a["tasks"]] == [status] * 25

    def comment() -> Call:
        wanted = {"taskId": rng.choice(tasks), "body": COMMENT, "reason": "Progress"}
        return "task.comment", wanted, lambda answer: answer["commentId"]

    return {
        "task_get": get,
        "tasks_search": search,
        "task_comment": comment,
        "tools/list": _listing,
    }


def _listing() -> Call:
    return None, {}, lambda result: len(result["tools"]) > 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variant", choices=("orm", "raw"), default="orm")
    parser.add_argument("--connections", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    workspace = rig.new_workspace(peer_sdk.TASKS)
    peer_file = rig.FOLDER / "peer.db"
    for old in rig.FOLDER.glob("peer.db*"):
        old.unlink()
    peer = [sys.executable, peer_sdk.__file__, "--variant", options.variant, "--db", str(peer_file)]
    ours, theirs = our_calls(workspace), peer_calls()

    with workspace.served() as our_port, rig.serving(peer) as peer_port:
        os.sched_setaffinity(0, {rig.CLIENT_CORE})
        print(f"\n| Call | Revision | AlianHub | SDK, {options.variant} | Ratio |")
        print("|---|---|--:|--:|--:|")
        for name in ours:
            # A new token each time: one that has read a task may be refused as stale.
            token = workspace.token("member")
            sides = ((our_port, token, ours[name]), (peer_port, "bench-token-1", theirs[name]))
            for version in (MODERN, LEGACY):
                rates: list[list[float]] = [[], []]
                for seconds in (0.3, *[options.seconds] * options.rounds):
                    for found, (port, secret, calls) in zip(rates, sides, strict=True):
                        clients = [
                            Client(port, secret, version) for _ in range(options.connections)
                        ]
                        found.append(requests_per_second(clients, calls, seconds))
                we, they = (statistics.median(found[1:]) for found in rates)
                print(f"| `{name}` | {version} | {we:,.0f} | {they:,.0f} | {we / they:.2f}x |")


if __name__ == "__main__":
    main()
