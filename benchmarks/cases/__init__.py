"""What the sweep times, one module for each area. A tool with no case stops the sweep."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from alianhub import journal
from alianhub.access.actor import Actor, load_person
from benchmarks.rig import Workspace

rng = random.Random(11)


class Samples:
    """Random things from the workspace's largest project."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.project: str = workspace.demo["projects"][0]["projectId"]
        # Of the agent that makes the calls.
        self.connection = ""
        # Makes an untimed call as that agent.
        self.call: Callable[[str, Any], None]
        # The role of the person in the browser.
        self.role = "owner"
        # Makes an untimed GET in that browser, and follows no redirect.
        self.get: Callable[[str], Any]
        # Signs the browser in with another email and password, until the next case.
        self.sign_in: Callable[[dict[str, str]], None]
        self._found: dict[str, list[str]] = {}

    @contextmanager
    def acting(self, role: str | None = None) -> Iterator[Actor]:
        """Arrange something as that person, or as the one in the browser."""
        install, demo = self.workspace.install, self.workspace.demo
        with install.database.transaction() as db:
            db.start_writing(demo["workspaceId"])
            user_id = demo["people"][role or self.role]["userId"]
            person = load_person(install, db, demo["workspaceId"], user_id)
            with journal.recording(person, "benchmark"):
                yield person

    def any(self, sql: str) -> str:
        if not self._found.get(sql):
            self._found[sql] = [row[0] for row in self.workspace.select(sql)]
            rng.shuffle(self._found[sql])
        return self._found[sql].pop()

    @property
    def proposal(self) -> str:
        """A new one of the calling agent's."""
        self.call(
            "task_create",
            {"projectId": self.project, "title": f"Sample {rng.random()}", "status": "Done"},
        )
        return self.workspace.select("SELECT max(id) FROM proposals")[0][0]

    @property
    def task(self) -> str:
        """A different open, top-level task each time."""
        return self.any(
            "SELECT t.id FROM tasks t JOIN lists l ON l.id = t.list_id WHERE NOT l.private AND"
            f" l.project_id = '{self.project}' AND t.parent_id IS NULL AND t.closed_at IS NULL"
            " AND t.archived_at IS NULL AND t.trashed_at IS NULL"
        )


@dataclass
class Visit:
    """A GET that needs more than its path. Its redirect, if it has one, is not followed."""

    path: str
    status: int = 200
    token: str | None = None


@dataclass
class Case:
    """A tool's name with its arguments, a page's with its address, or a REST route's.

    For a route, `make` gives the path under /api/v1 and, for a write, its JSON body or its file.
    For a route or a page, it may give a `Visit` instead.
    """

    name: str
    make: Callable[[Samples], Any]
    # What the table says of it, where one name has several cases.
    detail: str = ""
    # Untimed calls that must come first, given the arguments.
    before: Callable[[Any], list[tuple[str, Any]]] = field(default=lambda _arguments: [])
    # Whose agent calls it, where a member's may not.
    role: str | None = None
    # Text search, an outside call, a file, or a report over a whole project: it has no budget.
    unbounded: bool = False


TOOL_CASES: list[Case] = []
REST_CASES: list[Case] = []
PAGE_CASES: list[Case] = []
