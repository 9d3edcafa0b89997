"""Custom fields and saved views."""

from benchmarks.cases import PAGE_CASES, TOOL_CASES, Case, Samples, rng

_VIEW = "SELECT id FROM saved_views WHERE project_id = '{}'"
_FIELD = "SELECT id FROM custom_fields WHERE name = '{}'"


def _by_fields(samples: Samples) -> str:
    area, cost, left = (samples.any(_FIELD.format(name)) for name in ("Area", "Cost", "Left"))
    return (
        f"/projects/{samples.project}?view=table&savedView={samples.any(_VIEW.format(samples.project))}&groupBy={area}"
        f"&sortBy={cost}&showFieldIds={cost}&showFieldIds={left}"
    )


TOOL_CASES += [
    Case("fields_list", lambda s: {"projectId": s.project}),
    Case("task_fields_list", lambda s: {"taskId": s.task}),
    Case(
        "task_field_set",
        lambda s: {"taskId": s.task, "fieldId": "Cost", "value": rng.randrange(1000)},
        "read by a formula and a rollup",
    ),
    Case("tasks_search", lambda s: {"field": {"fieldId": "Area", "equals": "Design"}}, "by field"),
    Case(
        "fields_create",
        lambda s: {"projectId": s.project, "fields": [{"name": s.task, "type": "number"}]},
    ),
    Case("views_list", lambda s: {"projectId": s.project}),
    Case("view_create", lambda s: {"projectId": s.project, "name": s.task, "mine": True}),
]
PAGE_CASES += [
    Case("Settings of a project's fields", lambda s: f"/projects/{s.project}/settings/fields"),
    Case("A field", lambda s: f"/fields/{s.any(_FIELD.format('Left'))}"),
    Case("View: dashboard", lambda s: f"/projects/{s.project}?view=dashboard", unbounded=True),
    Case("A saved view", _by_fields, "grouped, sorted and totalled by field", unbounded=True),
    Case("A saved view", lambda s: f"/views/{s.any(_VIEW.format(s.project))}"),
    Case(
        "View: list",
        lambda s: (
            f"/projects/{s.project}?fieldId={s.any(_FIELD.format('Area'))}&fieldEquals=Design"
        ),
        "filtered by a field",
    ),
]
