"""Indexes, tallies and sorting are ways to one answer, which is worked out here by hand."""

import random
from datetime import timedelta

import pytest

from alianhub import journal
from alianhub.storage.projects import statuses
from alianhub.storage.tasks import tasks
from alianhub.web import overview
from alianhub.work.fields.defining import make_field
from alianhub.work.fields.inputs import FieldSpec
from alianhub.work.fields.values import set_value
from alianhub.work.inputs import parse
from alianhub.work.lists import find_list
from alianhub.work.overview.shown import Shown
from alianhub.work.tags import NewTag, create_tag
from alianhub.work.tasks import listing
from alianhub.work.tasks.added_lists import add_to_list
from alianhub.work.tasks.changing import create_task
from alianhub.work.tasks.inputs import PRIORITIES, NewTask
from alianhub.work.tasks.rules import TASK_ROW

PAGE = 4
ROLES = ("admin", "member", "owner")
VALUES = {
    "dropdown": ["B", "A", "C"],
    "number": [2, 10, -1],
    "text": ["x", "y"],
    "checkbox": [True],
}


class Sample:
    def __init__(self, team, rng):
        self.team, self.values = team, {kind: {} for kind in VALUES}
        app, self.later = team.project("APP"), team.list("Later")
        with team.acting() as actor:
            self.today, self.fields = actor.today, {}
            for kind, values in VALUES.items():
                spec = {"name": kind, "type": kind, "options": values * (kind == "dropdown")}
                self.fields[kind] = make_field(actor, team.web, parse(FieldSpec, spec))[0]
            self.tags = {p.id: create_tag(actor, p, NewTag(name="Hot"))[0] for p in (team.web, app)}
            for _ in range(110):
                self._add(actor, rng.choice([team.web] * 4 + [app]), rng)
            self.added = create_task(actor, app, None, NewTask(title="Added"))
            add_to_list(actor, self.added, find_list(actor, self.later))
        self.tasks = team.rows(tasks, workspace_id=team.workspace_id)
        self.statuses = {s.id: s for p in self.tags for s in team.rows(statuses, project_id=p)}
        self.names = {team.ids[role]: role for role in ROLES}

    def _add(self, actor, project, rng):
        def often(*choices):
            return rng.choices(choices, [3**-n for n in range(len(choices))])[0]

        here = project is self.team.web
        new = {
            "title": often("b", "a", "c", "d"),
            "priority": often(*reversed(PRIORITIES)),
            "status": often("To Do", "Done", "In Progress", "In Review"),
            "assigneeIds": [self.team.ids[role] for role in ROLES[: often(1, 0, 2, 3)]][::-1],
        }
        task = create_task(
            actor, project, often(None, "Later") if here else None, parse(NewTask, new)
        )
        due = often(self.today + timedelta(rng.randint(-2, 9)), None)
        more = {
            "due_date": due,
            "start_date": rng.choice([None, (due or self.today) - timedelta(rng.choice([1, 30]))]),
            "story_points": often(None, 1, 3),
            "estimate_minutes": often(30, None, 60),
            "tag_ids": often([], [self.tags[project.id]]),
            "archived_at": actor.now if rng.random() < 0.1 else None,
        }
        journal.update(TASK_ROW, task.id, **more)
        for kind, values in VALUES.items():
            if here and not more["archived_at"] and (value := often(*values, None, None)):
                set_value(actor, task, self.fields[kind], value)
                self.values[kind][task.id] = value

    def filters(self):
        web = self.team.web.id
        soon = self.today + timedelta(1)
        return [
            ({"mine": True}, lambda t: self.team.ids["owner"] in t.assignee_ids),
            ({"assigneeIds": [self.team.ids["admin"]]}, lambda t: t.assignee_ids),
            ({"open": True}, lambda t: not t.closed_at),
            ({"tag": "hot"}, lambda t: t.tag_ids),
            ({"tag": self.tags[web]}, lambda t: t.tag_ids == [self.tags[web]]),
            ({"priorities": ["LOW", "HIGH"]}, lambda t: t.priority in ("LOW", "HIGH")),
            ({"status": "To Do"}, lambda t: self.statuses[t.status_id].name == "To Do"),
            ({"dueFrom": str(soon)}, lambda t: t.due_date and t.due_date >= soon),
            ({"query": "b"}, lambda t: t.title == "b"),
            (
                {"sprintId": self.later},
                lambda t: t.list_id == self.later or t.id == self.added.id,
            ),
            (
                {"fieldId": self.fields["text"].id, "fieldEquals": "y"},
                lambda t: t.project_id == web and self.values["text"].get(t.id) == "y",
            ),
        ]

    def orders(self, in_project):
        by_field = {
            "dropdown": lambda t: {"B": 0, "A": 1, "C": 2}.get(self.values["dropdown"].get(t.id)),
            "number": lambda t: self.values["number"].get(t.id),
            "text": lambda t: self.values["text"].get(t.id),
            "checkbox": lambda t: t.id in self.values["checkbox"],
        }
        return {
            "updated": lambda t: t.version,
            "created": lambda t: t.id,
            "due": lambda t: t.due_date,
            "priority": lambda t: PRIORITIES.index(t.priority),
            "name": lambda t: t.folded,
            "status": lambda t: self.statuses[t.status_id].position,
            "assignee": lambda t: min((self.names[p] for p in t.assignee_ids), default=None),
            "points": lambda t: t.story_points,
            "estimate": lambda t: t.estimate_minutes,
        } | {self.fields[kind].id: key for kind, key in by_field.items() if in_project}

    def groupings(self, in_project):
        def due(task):
            days = task.due_date and (task.due_date - self.today).days
            near = {None: "No due date", 0: "Today", 1: "Tomorrow"}.get(days)
            return [near or ("Past" if days < 0 else "Later" if days > 6 else "Within a week")]

        by_field = {
            "dropdown": lambda t: [self.values["dropdown"].get(t.id, "No value")],
            "checkbox": lambda t: ["Yes" if t.id in self.values["checkbox"] else "No"],
        }
        return {
            "none": lambda t: ["all"],
            "assignee": lambda t: (
                [f"Sample {self.names[p].title()}" for p in t.assignee_ids] or ["Unassigned"]
            ),
            "priority": lambda t: [t.priority.title()],
            "due_date": due,
        } | {self.fields[kind].id: key for kind, key in by_field.items() if in_project}


def in_order(rows, key, descending):
    def ordered(these, by):
        return [task.id for task in sorted(these, key=by, reverse=descending)]

    valued = ordered([t for t in rows if key(t) is not None], lambda t: (key(t), t.id))
    return valued + ordered([t for t in rows if key(t) is None], lambda t: t.id)


@pytest.fixture
def sample(team, monkeypatch):
    monkeypatch.setattr(listing, "SMALL", 0)
    monkeypatch.setattr(overview, "PAGE_SIZE", PAGE)
    monkeypatch.setattr(overview, "GROUP_SIZE", PAGE)
    return Sample(team, random.Random(1))


def test_every_way_to_a_view_gives_the_same_tasks_and_totals(sample):
    team, rng = sample.team, random.Random(2)
    cost = sample.fields["number"].id
    with team.acting() as actor:
        for project in [team.web] * 3 + [None]:
            for sort_by, key in sample.orders(project).items():
                group_by, groups_of = rng.choice(list(sample.groupings(project).items()))
                filters = rng.sample(sample.filters(), rng.choice([0, 0, 1, 2]))
                asked = {name: value for given, _ in filters for name, value in given.items()}
                filters = [
                    (given, test) for given, test in filters if given.items() <= asked.items()
                ]
                descending, archived = rng.random() < 0.5, rng.random() < 0.1
                asked |= {"view": "table", "sortBy": sort_by, "groupBy": group_by}
                asked |= {"sortDirection": "desc" if descending else "asc", "archived": archived}
                asked |= {"projectId": project.id, "showFieldIds": [cost]} if project else {}
                passing = [
                    task
                    for task in sample.tasks
                    if bool(task.archived_at) == archived
                    and (not project or "sprintId" in asked or task.project_id == project.id)
                    and all(passes(task) for _, passes in filters)
                ]

                def shown(**more):
                    view = overview.Overview(actor, parse(Shown, asked | more), project)  # noqa: B023
                    return view.context()["groups"]

                found = shown()
                assert {g.name for g in found} == {n for t in passing for n in groups_of(t)}, asked
                for group in found:
                    own = [task for task in passing if group.name in groups_of(task)]
                    wanted = in_order(own, key, descending)
                    assert [task.id for task in group.tasks] == wanted[:PAGE], asked
                    assert group.count == len(own), asked
                    assert group.minutes == sum(task.estimate_minutes or 0 for task in own), asked
                    costs = sum(sample.values["number"].get(task.id, 0) for task in own)
                    assert group.sums.get(cost, 0) == (costs if project else 0), asked
                if found:
                    group = max(found, key=lambda group: group.count)
                    own, seen = [t for t in passing if group.name in groups_of(t)], group.tasks
                    while group.more and len(seen) <= len(own):
                        last = {"after": str(seen[-1].sort_value), "afterId": seen[-1].id}
                        [group] = shown(group=group.value, **last)
                        seen += group.tasks
                    assert [task.id for task in seen] == in_order(own, key, descending), asked

        for weeks in (-7, -1, 1):
            day = sample.today + timedelta(weeks=weeks)
            asked, seen, more = (
                {"projectId": team.web.id, "view": "gantt", "day": str(day)},
                [],
                True,
            )
            while more and len(seen) < len(sample.tasks):
                view = overview.Overview(actor, parse(Shown, asked), team.web)
                days, bars, _, more = view.context()["timeline"]
                seen += [bar.task for bar in bars]
                asked |= {"after": str(seen[-1].sort_value), "afterId": seen[-1].id} if more else {}
            own = [
                task
                for task in sample.tasks
                if (dates := list(filter(None, (task.start_date, task.due_date))))
                and (task.project_id, task.archived_at) == (team.web.id, None)
                and dates[0] <= days[-1]
                and dates[-1] >= days[0]
            ]
            starts = in_order(own, lambda task: task.start_date or task.due_date, descending=False)
            assert [task.id for task in seen] == starts
