"""People."""

from datetime import date

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.tools.registry import DATA, tool
from alianhub.tools.tasks.rows import WEEKDAYS
from alianhub.work.inputs import Input


class Me(TypedDict):
    userId: str
    name: str
    role: str
    workspace: str
    timeZone: str | None
    today: date
    todayWeekday: str
    note: str


@tool(
    "person.me",
    "Who you act for: their id, name, role and time zone, and today's date there.",
    scope=Scope.PROJECTS_READ,
    settings=(DATA,),
    toolset="core",
)
def person_me(actor: Actor, args: Input) -> Me:
    actor.require(Permission.PROJECT_LIST)
    return {
        "userId": actor.user_id,
        "name": actor.name,
        "role": actor.role,
        "workspace": actor.workspace_name,
        "timeZone": actor.time_zone,
        "today": actor.today,
        "todayWeekday": WEEKDAYS[actor.today.weekday()],
        "note": "Count days such as tomorrow from today."
        if actor.time_zone
        else "This person has set no time zone, so today is the day in UTC.",
    }
