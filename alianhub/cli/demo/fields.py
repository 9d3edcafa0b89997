"""Sample custom fields and saved views."""

import random

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.storage.query import Row
from alianhub.work.fields.defining import make_field
from alianhub.work.fields.inputs import FieldSpec
from alianhub.work.fields.values import set_value
from alianhub.work.inputs import parse
from alianhub.work.tasks.listing import search_tasks
from alianhub.work.tasks.selecting import TaskFilter
from alianhub.work.views.inputs import ScreenView
from alianhub.work.views.saving import make_view

_AREAS = ["Content", "Design", "Platform"]
_FIELDS = (
    {"name": "Area", "type": "dropdown", "options": _AREAS},
    {"name": "Budget", "type": "money", "description": "What we mean to spend."},
    {"name": "Cost", "type": "money"},
    {"name": "Confidence", "type": "rating"},
    {"name": "Left", "type": "formula", "expression": "{Budget} - {Cost}"},
    {"name": "Subtask cost", "type": "rollup", "function": "sum", "source": "Cost"},
)
_VIEWS = (
    {"name": "Spend by area", "kind": "table", "groupBy": "Area"}
    | {"showFieldIds": ["Budget", "Cost", "Left"], "sortBy": "Cost", "sortDirection": "desc"},
    {"name": "My open work", "kind": "board", "groupBy": "priority", "mine": True, "open": True},
    {"name": "Due this week", "due": "this_week", "groupBy": "due_date"},
)


def add_fields(owner: Actor, project: Row) -> None:
    rng = random.Random(0)
    with journal.recording(owner, "demo"):
        area, budget, cost, confidence, *_ = (
            make_field(owner, project, parse(FieldSpec, spec))[0] for spec in _FIELDS
        )
        for view in _VIEWS:
            make_view(owner, project, parse(ScreenView, {"shared": True, **view}))
    with journal.recording(owner, "demo"):
        for task in search_tasks(owner, parse(TaskFilter, {"projectId": project.id}), None, 30):
            set_value(owner, task, area, rng.choice(_AREAS))
            set_value(owner, task, budget, rng.randrange(200, 3000, 100))
            set_value(owner, task, cost, rng.randrange(100, 4000, 25) / 2)
            set_value(owner, task, confidence, rng.randint(2, 5))
