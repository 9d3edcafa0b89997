"""Creating, sharing and archiving a goal, and who may."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field as Limits
from sqlalchemy import bindparam, func, or_, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.goals import GOAL
from alianhub.access.permissions import Permission, RoleKind
from alianhub.access.things import PERSON, Ref, locate
from alianhub.errors import Invalid, Refused
from alianhub.journal import Entry, Field, Kind
from alianhub.storage.goals import goal_people, goals
from alianhub.storage.projects import lists, projects
from alianhub.storage.query import Query, Row, one_of
from alianhub.work.goals.reading import find_goal, people_of, source_ref, sources_of, targets_of
from alianhub.work.inputs import Input, Name, ShortName
from alianhub.work.people import admitted_to_list, find_person, set_people
from alianhub.work.tasks.inputs import OptionalDay

SHARING = {"private": "Only its owner", "people": "Named people", "workspace": "Every member"}

_GOAL = Query(select(goals).where(goals.c.id == bindparam("id")))
_RESTRICTED = Query(
    select(func.count().label("lists"))
    .select_from(sql.LISTS)
    .where(one_of(lists.c.id, "ids"), or_(lists.c.private, projects.c.private))
)


def may_edit(actor: Actor, goal: Row) -> bool:
    return goal.owner_id == actor.user_id or (actor.is_admin and goal.sharing == "workspace")


def require_editor(actor: Actor, goal: Row) -> None:
    if actor.connection and actor.connection.limited:
        raise Refused("A connection that is kept to some projects changes no goal.")
    if not may_edit(actor, goal):
        raise Refused("Only a goal's owner may change it, or an admin if every member reads it.")


def guard(actor: Actor, entry: Entry) -> None:
    require_editor(actor, actor.all(_GOAL, id=entry.subject.id)[0])


GOAL_ROW = Kind(
    goals,
    "goal",
    subject=GOAL,
    subject_column="id",
    permission=Permission.TASK_LIST,
    fields={
        "name": Field("Name"),
        "sharing": Field("Read by", show=SHARING.__getitem__),
        "due_date": Field("Due date"),
        "description": Field("Description", long=True),
    },
    guard=guard,
    check=lambda actor, row, _replaced: _require_sources_shared(actor, row["id"]),
)
GOAL_PERSON_ROW = Kind(
    goal_people,
    "person",
    subject=GOAL,
    subject_column="goal_id",
    permission=Permission.TASK_LIST,
    fields={"user_id": Field("Person", names=PERSON)},
    guard=guard,
    check=lambda actor, row, _replaced: _require_sources_shared(actor, row["goal_id"]),
)


class GoalDetails(Input):
    name: ShortName
    description: Annotated[str, Limits(max_length=2000)] = ""
    due_date: OptionalDay = None
    sharing: Literal["private", "people", "workspace"] = "private"
    member_ids: list[Name] = Limits(default=[], max_length=200)


def create_goal(actor: Actor, details: GoalDetails) -> Row:
    actor.require(Permission.TASK_LIST)
    if actor.role == RoleKind.GUEST:
        raise Refused("A guest reads the goals shared with them, but creates none.")
    own = {"workspace_id": actor.workspace_id, "owner_id": actor.user_id}
    goal_id = journal.insert(GOAL_ROW, **own, **details.model_dump(exclude={"member_ids"}))
    _set_people(actor, goal_id, details)
    return find_goal(actor, goal_id)


def change_goal(actor: Actor, goal: Row, details: GoalDetails) -> None:
    require_editor(actor, goal)
    if details.sharing != goal.sharing and goal.owner_id != actor.user_id:
        raise Refused("Only a goal's owner may change who reads it.")
    # A goal closes before its text is written and opens after, so private text stays its owner's.
    if details.sharing == "private":
        journal.update(GOAL_ROW, goal.id, sharing=details.sharing)
    journal.update(GOAL_ROW, goal.id, **details.model_dump(exclude={"member_ids", "sharing"}))
    journal.update(GOAL_ROW, goal.id, sharing=details.sharing)
    gained = _set_people(actor, goal.id, details)
    if gained or details.sharing != goal.sharing:
        _require_sources_shared(actor, goal.id)


def archive_goal(actor: Actor, goal: Row, *, archived: bool) -> None:
    require_editor(actor, goal)
    journal.update(
        GOAL_ROW, goal.id, archived_at=(goal.archived_at or actor.now) if archived else None
    )


def trash_goal(actor: Actor, goal: Row) -> None:
    require_editor(actor, goal)
    journal.update(GOAL_ROW, goal.id, trashed_at=actor.now)


def require_shared(actor: Actor, goal: Row, sources: Iterable[Ref]) -> None:
    """Everyone who reads a goal must be able to open what it counts, as its numbers tell of it."""
    list_ids = {ref.id if ref.kind == "list" else _list_of(actor, ref) for ref in sources}
    if goal.sharing == "workspace":
        closed = actor.value(_RESTRICTED, ids=list_ids)
    else:
        named = (row.user_id for row in people_of(actor, goal.id))
        readers = {user_id for user_id in (goal.owner_id, *named) if actor.colleague(user_id)}
        closed = any(readers - admitted_to_list(actor, list_id, readers) for list_id in list_ids)
    if closed:
        raise Invalid(
            "source_not_shared: not everyone who reads the goal can open what it would count.",
            code="source_not_shared",
        )


def _require_sources_shared(actor: Actor, goal_id: str) -> None:
    goal = actor.all(_GOAL, id=goal_id)[0]
    live = {target.id for target in targets_of(actor, goal)}
    if not goal.trashed_at:
        require_shared(
            actor, goal, [source_ref(s) for s in sources_of(actor, goal) if s.target_id in live]
        )


def _list_of(actor: Actor, task: Ref) -> str:
    place = locate(actor.db, task)
    return place.container.id if place and place.container else ""


def _set_people(actor: Actor, goal_id: str, details: GoalDetails) -> list[str]:
    """Returns who was added."""
    named = [] if details.sharing == "private" else details.member_ids
    wanted = [find_person(actor, text).id for text in named]
    return set_people(GOAL_PERSON_ROW, goal_id, people_of(actor, goal_id), wanted)
