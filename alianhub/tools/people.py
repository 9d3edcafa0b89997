"""People."""

from datetime import date
from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission, Scope
from alianhub.storage.query import Row
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import DATA, MANAGE, tool
from alianhub.tools.tasks.rows import WEEKDAYS
from alianhub.work.inputs import Input, Name
from alianhub.work.people import search_people
from alianhub.work.projects import find_project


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


class MembersArguments(Paged):
    query: Annotated[str, Field(max_length=100)] | None = None
    project_id: Name | None = None


class Member(TypedDict):
    userId: str
    name: str
    role: str
    opensProject: NotRequired[bool]


class Members(More):
    members: list[Member]


@tool(
    "members.list",
    "Active members by name. With projectId, each says whether they can open that project.",
    scope=Scope.TASKS_MANAGE,
    settings=(MANAGE,),
    toolset="core",
)
def members_list(actor: Actor, args: MembersArguments) -> Members:
    project_id = args.project_id and find_project(actor, args.project_id).id

    def fetch(after: tuple[str, str] | None, limit: int) -> list[Row]:
        return search_people(actor, args.query or "", project_id, after or ("", ""), limit)

    rows, more = page(actor, args, fetch, lambda person: (person.folded, person.id))
    members: list[Member] = [{"userId": p.id, "name": p.name, "role": p.role} for p in rows]
    if project_id:
        for member, row in zip(members, rows, strict=True):
            member["opensProject"] = row.opens
    return {"members": members, **more}
