"""Lists: shared, private to some people, or personal."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field as Limits
from sqlalchemy import bindparam, exists, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import FOLDER, LIST, PERSON
from alianhub.errors import Conflict, Invalid
from alianhub.journal import Field, Kind, Values
from alianhub.storage.projects import list_members, lists, projects
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.tasks import added_lists, tasks
from alianhub.work.folders import find_folder
from alianhub.work.inputs import BlankIsNull, Day, Input, Name, OptionalName, ShortName
from alianhub.work.people import find_person, set_people, widens_if_made_public

_LISTS = (
    select(
        lists,
        projects.c.name.label("project_name"),
        projects.c.overrides,
        exists().where(added_lists.c.list_id == lists.c.id).label("has_added_tasks"),
    )
    .select_from(sql.LISTS)
    .where(sql.LIST_VISIBLE)
)
_IN_PROJECT = _LISTS.where(lists.c.project_id == bindparam("project_id"))
_OLDEST_FIRST = Query(_IN_PROJECT.where(lists.c.archived_at.is_(None)).order_by(lists.c.id))
_EVERY = Query(_IN_PROJECT.order_by(lists.c.id))
_MEMBERS = Query(select(list_members).where(one_of(list_members.c.list_id, "ids")))
_HAS_TASK = Query(
    select(tasks.c.id)
    .where(tasks.c.list_id == bindparam("id"), tasks.c.trashed_at.is_(None))
    .limit(1)
)
_ANYWHERE, _WITHIN_PROJECT = (
    Finder(
        LIST,
        "list",
        rows,
        by_name=lists.c.folded == bindparam("name"),
        describe=lambda row: f"{row.name} in {row.project_name}",
        advice="Use the id or the name of a list of that project.",
    )
    for rows in (_LISTS, _IN_PROJECT)
)


def _in_use(actor: Actor, row: Values) -> str | None:
    return "it holds a task" if actor.one(_HAS_TASK, id=row["id"]) else None


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    if row["trashed_at"]:
        return
    if row["folder_id"]:
        find_folder(actor, row["project_id"], row["folder_id"])
    _check_dates(row["start_date"], row["end_date"])
    if row["state"] == "active":
        require_no_other_sprint(actor, row["project_id"], row["id"])


LIST_ROW = Kind(
    lists,
    "list",
    subject=LIST,
    subject_column="id",
    permission=Permission.LIST_CREATE,
    fields={
        "name": Field("Name", Permission.LIST_RENAME),
        "private": Field("Private", Permission.LIST_SHARING),
        "owner_id": Field("Personal list of", names=PERSON),
        "folder_id": Field("Folder", Permission.LIST_RENAME, names=FOLDER),
        "state": Field("Sprint", show=str.capitalize),
        "start_date": Field("Starts", Permission.LIST_RENAME),
        "end_date": Field("Ends", Permission.LIST_RENAME),
    },
    coupled=(frozenset({"state", "committed_points", "completed_points", "completed_at"}),),
    in_use=_in_use,
    check=_check,
    effects=widens_if_made_public,
)
LIST_MEMBER_ROW = Kind(
    list_members,
    "person",
    subject=LIST,
    subject_column="list_id",
    permission=Permission.LIST_CREATE,
    fields={"user_id": Field("Person", names=PERSON)},
    undoable=False,
)


class Sharing(Input):
    sharing: Literal["project", "private", "personal"] = "project"
    member_ids: list[Name] = Limits(default=[], max_length=200)


class SprintDates(Input):
    start_date: Annotated[Day | None, BlankIsNull] = None
    end_date: Annotated[Day | None, BlankIsNull] = None


class ListDetails(SprintDates):
    name: ShortName
    folder_id: OptionalName = None


class NewList(ListDetails, Sharing):
    kind: Literal["list", "sprint", "backlog"] = "list"


def find_list(actor: Actor, text: str, project_id: str | None = None) -> Row:
    if project_id is None:
        return _ANYWHERE.find(actor, text)
    return _WITHIN_PROJECT.find(actor, text, project_id=project_id)


def lists_of(actor: Actor, project_id: str, *, with_archived: bool = False) -> list[Row]:
    return actor.all(_EVERY if with_archived else _OLDEST_FIRST, project_id=project_id)


def members_of(actor: Actor, found: list[Row]) -> list[Row]:
    """Who is on each of these lists, which the actor has opened."""
    return actor.all(_MEMBERS, ids=[row.id for row in found])


def list_for_new_task(actor: Actor, project_id: str, text: str | None) -> Row:
    """The list named, or else the oldest. A personal list is used only when it is named."""
    if text is None:
        shared = [
            row for row in lists_of(actor, project_id) if not (row.owner_id or row.completed_at)
        ]
        if not shared:
            raise Invalid("The project has no shared list to put a task in.", "Name a list.")
        text = shared[0].id
    found = find_list(actor, text, project_id)
    require_open(found)
    return found


def require_open(found: Row) -> None:
    if found.archived_at or found.completed_at:
        how = "archived" if found.archived_at else "a completed sprint"
        raise Invalid(f"That list is {how}, so it takes no new tasks.")


def create_list(actor: Actor, project: Row, new: NewList) -> str:
    personal = new.sharing == "personal"
    actor.require(Permission.TASK_CREATE if personal else Permission.LIST_CREATE, project.overrides)
    if personal and new.kind != "list":
        raise Invalid("A sprint or a backlog cannot be personal.")
    if new.kind == "backlog" and any(row.kind == "backlog" for row in lists_of(actor, project.id)):
        raise Conflict("The project has a backlog already.")
    sprint: Values = {}
    if new.kind == "sprint":
        _check_dates(new.start_date, new.end_date)
        sprint = {"state": "planned", "start_date": new.start_date, "end_date": new.end_date}
    list_id = journal.insert(
        LIST_ROW,
        project_id=project.id,
        name=new.name,
        private=new.sharing != "project",
        owner_id=actor.user_id if personal else None,
        folder_id=new.folder_id and find_folder(actor, project.id, new.folder_id).id,
        kind=new.kind,
        **sprint,
    )
    if new.sharing == "private":
        _set_members(actor, list_id, new.member_ids)
    return list_id


def require_no_other_sprint(actor: Actor, project_id: str, sprint_id: str) -> None:
    for other in lists_of(actor, project_id):
        if other.state == "active" and other.id != sprint_id:
            raise Conflict(f"{other.name} is still running.", "Complete it first.")


def permission_to_keep(found: Row) -> Permission:
    """What it takes to make a list like this one, and so to archive or trash it."""
    return Permission.TASK_CREATE if found.owner_id else Permission.LIST_CREATE


def rename_list(actor: Actor, found: Row, name: str) -> bool:
    actor.require(Permission.LIST_RENAME, found.overrides)
    _require_unarchived(found)
    return bool(journal.update(LIST_ROW, found.id, name=name))


def move_list(actor: Actor, found: Row, folder: str | None) -> bool:
    """Into a folder of its own project, or with None to the top level."""
    ways = (Permission.LIST_RENAME, Permission.LIST_SHARING, Permission.LIST_CREATE)
    actor.require_any(ways, found.overrides)
    _require_unarchived(found)
    folder_id = folder and find_folder(actor, found.project_id, folder).id
    return bool(journal.update(LIST_ROW, found.id, folder_id=folder_id))


def schedule_sprint(actor: Actor, sprint: Row, dates: SprintDates) -> None:
    actor.require(Permission.LIST_RENAME, sprint.overrides)
    _check_dates(dates.start_date, dates.end_date)
    journal.update(LIST_ROW, sprint.id, start_date=dates.start_date, end_date=dates.end_date)


def share_list(actor: Actor, found: Row, wanted: Sharing) -> None:
    actor.require(Permission.LIST_SHARING, found.overrides)
    if found.owner_id or wanted.sharing == "personal":
        raise Invalid("A list is personal from the start, or never.", "Move the tasks instead.")
    journal.update(LIST_ROW, found.id, private=wanted.sharing == "private")
    if wanted.sharing == "private":
        _set_members(actor, found.id, wanted.member_ids)


def archive_list(actor: Actor, found: Row, *, archived: bool) -> None:
    actor.require(permission_to_keep(found), found.overrides)
    if archived and found.state == "active":
        raise Conflict("The sprint is still running.", "Complete it first.")
    at = (found.archived_at or actor.now) if archived else None
    journal.update(LIST_ROW, found.id, archived_at=at)


def _set_members(actor: Actor, list_id: str, names: list[str]) -> None:
    """Whoever sets them stays on the list, so that nobody locks themselves out."""
    wanted = (actor.user_id, *(find_person(actor, text).id for text in names))
    set_people(LIST_MEMBER_ROW, list_id, actor.all(_MEMBERS, ids=[list_id]), wanted)


def _require_unarchived(found: Row) -> None:
    if found.archived_at:
        raise Invalid("That list is archived.", "A person can bring it back first.")


def _check_dates(start: date | None, end: date | None) -> None:
    if start and end and start > end:
        raise Invalid("A sprint cannot end before it starts.")
