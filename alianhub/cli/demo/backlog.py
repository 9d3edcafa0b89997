"""Ordinary sample tasks, in any number."""

import random
from collections.abc import Sequence
from datetime import timedelta

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.things import PROJECT
from alianhub.journal import Change, Values
from alianhub.storage.query import Row
from alianhub.storage.types import new_id
from alianhub.work.comments import COMMENT_ROW
from alianhub.work.links import LINK_ROW
from alianhub.work.lists import lists_of
from alianhub.work.people import people_of_list
from alianhub.work.statuses import statuses_of
from alianhub.work.tags import tags_of
from alianhub.work.tasks.changing import in_status, take_numbers
from alianhub.work.tasks.inputs import PRIORITIES
from alianhub.work.tasks.rules import TASK_ROW

_VERBS = ("Fix", "Speed up", "Redesign", "Document", "Test", "Translate", "Simplify", "Measure")
_PARTS = (
    "the checkout form",
    "the search box",
    "password reset",
    "the pricing page",
    "invoice emails",
    "the welcome tour",
    "image uploads",
    "the account menu",
    "order history",
    "the help centre",
    "offline sync",
    "the weekly report",
)
_CASES = ("on small screens", "for new customers", "in dark mode", "on slow networks", "for teams")
_REMARKS = (
    "I can reproduce this on the staging site, about one time in three.",
    "Agreed: we keep the current behaviour for existing accounts, and change it for new ones.",
    "Does this need a line in the release notes?",
    "The first draft is ready, and the tests pass on my machine.",
    "Two more customers wrote in about this during the week.",
    "Decided to ship the small version first, and to measure before doing more.",
)


def add_backlog(owner: Actor, project: Row, count: int, rng: random.Random) -> None:
    """Each has two assignees, three comments and a link."""
    lists = [row for row in lists_of(owner, project.id) if not row.private]
    people = [p.id for p in people_of_list(owner, lists[0].id) if p.role != "guest"]
    states = [in_status(owner, status) for status in statuses_of(owner, project.id)]
    tag_ids = [tag.id for tag in tags_of(owner, project.id)]
    tasks = [
        {
            "id": new_id(),
            "workspace_id": owner.workspace_id,
            "project_id": project.id,
            "list_id": rng.choice(lists).id,
            "number": number,
            "task_type": rng.choice(project.task_types),
            "tag_ids": sorted(rng.sample(tag_ids, rng.choice((0, 0, 1, 2)))),
            **rng.choice(states),
            **_details(owner, people, rng),
        }
        for number in take_numbers(owner, project.id, count)
    ]
    with Change(owner, "demo") as change:
        journal.load(TASK_ROW, tasks)
        journal.load(
            COMMENT_ROW,
            (
                {"task_id": task["id"], "author_id": rng.choice(people), "text": text}
                for task in tasks
                for text in rng.sample(_REMARKS, 3)
            ),
        )
        journal.load(LINK_ROW, map(_pull_request, tasks))
    change.note(PROJECT(project.id), f"Added {count} sample tasks.")
    change.seal(subject=PROJECT(project.id))


def _details(owner: Actor, people: Sequence[str], rng: random.Random) -> Values:
    verb, part, case = rng.choice(_VERBS), rng.choice(_PARTS), rng.choice(_CASES)
    due = owner.today + timedelta(days=rng.randint(-7, 45))
    return {
        "title": f"{verb} {part} {case}",
        "description": f"Goal: make {part} work well {case}.\n\nSupport hears about this most "
        "weeks, and the workaround takes several steps.\n\n## Done when\n\n"
        f"- It works {case}\n- A test covers it\n- The help centre is up to date",
        "priority": rng.choices(PRIORITIES, (1, 3, 6, 2))[0],
        "assignee_ids": rng.sample(people, 2),
        "start_date": due - timedelta(days=rng.randint(1, 10)),
        "due_date": due,
        "estimate_minutes": rng.choice((30, 60, 120, 240, 480)),
        "story_points": rng.choice((None, 1, 2, 3, 5, 8)),
        "created_by": rng.choice(people),
        "created_at": owner.now,
        "updated_at": owner.now,
    }


def _pull_request(task: Values) -> Values:
    return {
        "task_id": task["id"],
        "kind": "pr",
        "url": f"https://example.com/sample/app/pull/{task['number']}",
        "label": f"PR {task['number']}",
        "created_by": task["created_by"],
    }
