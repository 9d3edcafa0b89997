from tests.registry.scene import example

example("timelog_create", lambda s: {"taskId": s.task, "minutes": 30, "date": "2026-03-02"})
example("timesheet_read", lambda s: {"projectId": s.project})
example("timesheet_week", lambda s: {})
example("timesheet_week_submit", lambda s: {"weekOf": "2026-03-02"})
example(
    "performance_read", lambda s: {"projectId": s.project, "from": "2026-03-02", "to": "2026-03-08"}
)
