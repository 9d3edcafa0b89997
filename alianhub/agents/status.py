"""Whether a person's own AI has reached this workspace, and how one could."""

from dataclasses import dataclass
from datetime import datetime

from alianhub.access.actor import Actor
from alianhub.agents.apps.consent import list_apps
from alianhub.agents.tokens import list_tokens
from alianhub.settings import Settings

TOOL_SWITCHES = ("mcp_tools_data", "mcp_tools_manage", "mcp_tools_work")


@dataclass(frozen=True, order=True)
class LastCall:
    at: datetime
    name: str
    # "app" or "token".
    via: str


def last_call(person: Actor) -> LastCall | None:
    """Among the person's connections that still work."""
    apps = list_apps(person) if person.settings.accepts_apps else []
    tokens = list_tokens(person) if person.settings.accepts_tokens else []
    calls = [LastCall(a.last_used_at, a.record.name, "app") for a in apps if a.last_used_at]
    calls += [
        LastCall(t.last_used_at, t.record.name, "token")
        for t in tokens
        if t.last_used_at and not t.expired
    ]
    return max(calls, default=None)


def switched_off(settings: Settings) -> list[str]:
    return [name.upper() for name in TOOL_SWITCHES if not getattr(settings, name)]
