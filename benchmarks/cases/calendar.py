from datetime import date, timedelta

from alianhub.work.calendar.preferences import renew_feed
from benchmarks.cases import PAGE_CASES, TOOL_CASES, Case, Samples, rng


def _start() -> str:
    return f"{date(2030, 1, 1) + timedelta(rng.randrange(365))}T{rng.randrange(9, 17):02}:00:00Z"


def _series(samples: Samples, role: str) -> str:
    person = samples.workspace.demo["people"][role]["userId"]
    return samples.any(
        f"SELECT id FROM calendar_events WHERE user_id = '{person}' AND recurrence IS NOT NULL"
    )


def _feed(samples: Samples) -> str:
    with samples.acting() as person:
        return f"/planner/feed/{renew_feed(person)}.ics"


TOOL_CASES += [
    Case("list_agenda", lambda s: {}),
    Case("suggest_time", lambda s: {"durationMinutes": 60}),
    Case("get_event", lambda s: {"eventId": _series(s, "owner")}, role="owner"),
    Case("save_event", lambda s: {"title": "Sample event", "start": _start()}),
    Case(
        "delete_event", lambda s: {"eventId": _series(s, "owner"), "scope": "SERIES"}, role="owner"
    ),
    Case("save_task", lambda s: {"taskId": s.task, "blockStart": _start()}, "a block"),
]
PAGE_CASES += [
    Case("Planner", lambda s: "/planner"),
    Case("New event", lambda s: "/planner/events/new"),
    Case("An event", lambda s: f"/planner/events/{_series(s, 'owner')}"),
    Case("Planner settings", lambda s: "/planner/settings"),
    Case("The calendar feed", _feed),
]
