from io import BytesIO

from alianhub.agents.tokens import NewToken, create_token
from alianhub.work.imports import runs
from alianhub.work.imports.importing import Importing
from alianhub.work.imports.inputs import Choices, new_report
from alianhub.work.imports.runs import State
from alianhub.work.inputs import parse
from alianhub.work.projects import find_project
from alianhub.work.views.inputs import ScreenView
from alianhub.work.views.saving import make_view
from benchmarks.cases import PAGE_CASES, REST_CASES, TOOL_CASES, Case, Samples, Visit

_CSV = "Title,Priority,Due date\n" + "".join(f"Sample {n},High,2030-01-31\n" for n in range(20))


def _previewed(samples: Samples) -> str:
    """An import that waits for its person, as the job that reads the file leaves it."""
    choices = parse(Choices, {"projectId": samples.project})
    with samples.acting() as person:
        Importing(person, choices, report := new_report(), 100).run_csv(
            BytesIO(_CSV.encode()), "a.csv", None
        )
        run_id = runs.open_run(person, "a.csv", choices, State.QUEUED)
        runs.move_run(person.db, run_id, State.QUEUED, State.READY, report=report)
    return f"/import/{run_id}"


def _all_in_reach(samples: Samples) -> Visit:
    """benchmarks/commands.py times a whole workspace's."""
    wanted = {"name": "Exporter", "scopes": ["read"], "projectIds": ["APP"]}
    with samples.acting() as person:
        return Visit("/api/v1/export", token=create_token(person, parse(NewToken, wanted)))


def _view_as_csv(samples: Samples) -> str:
    view = "SELECT id FROM saved_views WHERE name = 'Sample to export'"
    if not samples.workspace.select(view):
        with samples.acting("owner") as owner:
            wanted = parse(ScreenView, {"name": "Sample to export", "shared": True})
            make_view(owner, find_project(owner, "APP"), wanted)
    return f"/views/{samples.any(view)}/tasks.csv"


TOOL_CASES += [
    Case("csv_validate", lambda s: {"projectId": s.project, "csv": _CSV}, "20 rows"),
    Case("csv_import", lambda s: {"projectId": s.project, "csv": _CSV}, "20 rows"),
]
REST_CASES += [
    Case("GET /export", _all_in_reach, "with a token for a small project", unbounded=True),
    Case("GET /views/{id}/tasks.csv", _view_as_csv, "a small project", unbounded=True),
    Case(
        "POST /projects/{id}/imports/preview",
        lambda s: (f"/projects/{s.project}/imports/preview", {"csv": _CSV}),
        "20 rows",
    ),
    Case(
        "POST /projects/{id}/imports", lambda s: ("/projects/APP/imports", {"csv": _CSV}), "20 rows"
    ),
    *(
        Case(
            f"GET /projects/{{id}}/{end}",
            lambda s, end=end: f"/projects/APP/{end}",
            "a small project",
            unbounded=True,
        )
        for end in ("export", "tasks.csv")
    ),
]
PAGE_CASES += [
    Case("Import and export", lambda s: "/import"),
    *(
        Case(
            f"Export as {kind}",
            lambda s, kind=kind: f"/export.{kind}?projectId=APP",
            "a small project",
            unbounded=True,
        )
        for kind in ("json", "csv")
    ),
    Case("An import's preview", _previewed),
]
