from tests.registry.scene import example


def operations(*tasks):
    return [
        {"tool": tool, "arguments": {"taskId": task, **arguments}}
        for task in tasks
        for tool, arguments in (
            ("task_update", {"priority": "LOW"}),
            ("task.comment", {"body": "A"}),
        )
    ]


example("proposals_list", lambda s: {})
example("proposal_withdraw", lambda s: {"proposalId": s.proposal})
example("tasks_batch", lambda s: {"operations": operations(s.task)})
example("tasks_batch", lambda s: {"operations": operations(s.task, s.other_task)})
example(
    "change_undo",
    lambda s: {"auditId": "last"},
    before=lambda s: [("task_update", {"taskId": s.task, "title": "Renamed"})],
)
