from collections.abc import Callable

from benchmarks.cases import PAGE_CASES, TOOL_CASES, Case, Samples, Visit

_LINE = "SELECT id FROM changes WHERE action = 'task_link'"
_EDITABLE = "SELECT max(id) FROM proposals WHERE state = 'waiting' AND tool = 'task_status_set'"


def _of_waiting(end: str) -> Callable[[Samples], str]:
    return lambda samples: f"/ai/inbox/{samples.any(_EDITABLE)}{end}"


def _batch(samples: Samples, tasks: int, each: int) -> dict[str, object]:
    named = [samples.task for _ in range(tasks)] * each
    calls = ({"taskId": task, "body": "Ready."} for task in named)
    return {"operations": [{"tool": "task_comment", "arguments": call} for call in calls]}


def _own_link(samples: Samples) -> Visit:
    """Only the person whose agent asked may follow it."""
    proposal = samples.proposal
    [(asker,)] = samples.workspace.select(f"SELECT user_id FROM proposals WHERE id = '{proposal}'")
    people = samples.workspace.demo["people"].values()
    samples.sign_in(next(person for person in people if person["userId"] == asker))
    return Visit(f"/ai/inbox/{proposal}/own", 303)


TOOL_CASES += [
    Case("tasks_batch", lambda s: _batch(s, 1, 10), "10 on one task"),
    Case("tasks_batch", lambda s: _batch(s, 10, 1), "10 tasks, which waits"),
    Case("proposals_list", lambda s: {}),
    Case("proposal_withdraw", lambda s: {"proposalId": s.proposal}),
    Case(
        "change_undo",
        lambda s: {"auditId": "last"},
        before=lambda _: [("task_comment", {"taskId": "WEB-1", "body": "Oops"})],
    ),
]
PAGE_CASES += [
    Case(
        "Audit log",
        lambda s: "/ai/audit?query=zebra",
        "search that matches nothing",
        unbounded=True,
    ),
    Case("Audit log", lambda s: f"/ai/audit?project={s.project}&tab=agents", "filtered"),
    Case("A line of the audit log", lambda s: f"/ai/audit/{s.any(_LINE)}"),
    Case("Audit log as CSV", lambda s: "/ai/audit/export.csv", unbounded=True),
    *(Case(f"A proposal{end}", _of_waiting(end)) for end in ("", "/edit")),
    Case("Count of proposals", lambda s: "/ai/inbox/count"),
    Case("Rewind", lambda s: "/ai/rewind"),
    Case("Standing approvals", lambda s: "/ai/inbox/always"),
    Case("An app's link to a proposal", _own_link),
    Case("Audit log", lambda s: "/ai/audit?project=APP", "of a quiet project"),
    Case("Audit log", lambda s: "/ai/audit?tab=refused", "refusals"),
    Case("Audit log", lambda s: "/ai/audit?tab=undone", "undone"),
    Case("Audit log", lambda s: "/ai/audit?tool=sprint_complete", "of a rare tool"),
    Case("Audit log", lambda s: "/ai/audit?lastDay=2020-01-01", "of long ago"),
]
