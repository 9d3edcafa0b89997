"""Every order, grouping and filter of a list of tasks, with values both common and rare."""

from alianhub.work.tasks.orders import ORDERS
from benchmarks.cases import PAGE_CASES, REST_CASES, TOOL_CASES, Case, Samples

_FILTERS = {
    "mine and open": "mine=1&open=1",
    "a tag": "tag=Design",
    "a tag that nobody has": "tag=Unheard",
    "archived": "archived=1",
    "due long ago": "dueTo=2020-01-01",
}
_SEARCHES = {
    "a status that nobody has": {"status": "Unheard"},
    "a tag that nobody has": {"tag": "Unheard"},
    "a person with few tasks": {"assigneeId": "Sample Guest"},
    "due long ago": {"dueTo": "2020-01-01"},
    "archived": {"archived": True},
}


def _field(samples: Samples, name: str) -> str:
    return str(samples.any(f"SELECT id FROM custom_fields WHERE name = '{name}'"))


def _view(name: str, query: str, *, report: bool = False) -> Case:
    return Case(f"View: {name}", lambda s: f"/projects/{s.project}?{query}", unbounded=report)


PAGE_CASES += [
    *(_view(f"sorted by {by}", f"sortBy={by}") for by in ORDERS),
    *(_view(f"sorted by {by}, descending", f"sortBy={by}&sortDirection=desc") for by in ORDERS),
    *(
        _view(f"grouped by {by}", f"groupBy={by}")
        for by in ("priority", "type", "list", "due_date")
    ),
    *(_view(name, f"groupBy=none&sortBy=due&{query}") for name, query in _FILTERS.items()),
    _view("with totals of a tag", "tag=Design", report=True),
    *(
        Case(
            f"View: sorted by {name}",
            lambda s, n=name: f"/projects/{s.project}?sortBy={_field(s, n)}",
        )
        for name in ("Area", "Cost", "Left")
    ),
    *(Case(f"Everything, by {by}", lambda s, by=by: f"/everything?sortBy={by}") for by in ORDERS),
    *(Case(f"Everything, {n}", lambda s, q=q: f"/everything?{q}") for n, q in _FILTERS.items()),
]
TOOL_CASES += [Case("tasks_search", lambda s, a=a: a, name) for name, a in _SEARCHES.items()]
REST_CASES += [
    Case(
        "GET /tasks", lambda s, state=state: f"/tasks?state={state}&tag=Design", f"{state}, tagged"
    )
    for state in ("open", "closed")
]
