from tests.registry.scene import example

DETAILS = {
    "description": "Text",
    "priority": "HIGH",
    "assigneeIds": ["me"],
    "dueDate": "2027-03-01",
    "status": "In Review",
    "links": [{"url": "https://example.com/a"}],
}

example("person_me", lambda s: {})
example("projects_list", lambda s: {})
example("proposal_get", lambda s: {"proposalId": s.proposal})
example("docs_read", lambda s: {"pageId": s.doc})
example("tasks_next", lambda s: {"projectId": s.project})
example("tasks_search", lambda s: {"query": s.task_key})
example("tasks_search", lambda s: {"projectId": s.project, "query": s.task_title})
example("tasks_search", lambda s: {"sprintId": s.list})
example("task_get", lambda s: {"taskId": s.task})
example("task_get", lambda s: {"taskId": s.task_key})
example("task_get", lambda s: {"taskId": s.task_title})
example("comments_list", lambda s: {"taskId": s.task})
example("task_comment", lambda s: {"taskId": s.task, "body": "Hello"})
example("task_link", lambda s: {"taskId": s.task, "url": "https://example.com/pull/1"})
example("task_status_set", lambda s: {"taskId": s.task, "status": "In Progress"})
example("task_status_set", lambda s: {"taskId": s.task, "status": "Done"})
example(
    "task_create", lambda s: {"projectId": s.project, "sprintId": s.list, "title": "N", **DETAILS}
)
example("subtask_create", lambda s: {"taskId": s.task, "title": "N", **DETAILS})
example(
    "task_update",
    lambda s: {"taskId": s.task, "title": "N", "description": "", "dueDate": "2027-01-01"},
)
example("timelog_start", lambda s: {"taskId": s.task})
example(
    "timelog_stop",
    lambda s: {"taskId": s.task, "note": "Done"},
    before=lambda s: [("timelog_start", {"taskId": s.task})],
)
