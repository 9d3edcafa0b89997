"""Lists: shared, private to some people, or personal."""

from typing import Literal

from pydantic import Field as Limits
from sqlalchemy import bindparam, exists, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import LIST, PERSON
from alianhub.errors import Invalid
from alianhub.journal import Field, Kind, Values
from alianhub.storage.projects import list_members, lists, projects
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import added_lists, tasks
from alianhub.work.inputs import Input, Name, ShortName
from alianhub.work.people import find_person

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
    },
    in_use=_in_use,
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


class NewList(Input):
    name: ShortName
    sharing: Literal["project", "private", "personal"] = "project"
    member_ids: list[Name] = Limits(default=[], max_length=200)


def find_list(actor: Actor, text: str, project_id: str | None = None) -> Row:
    if project_id is None:
        return _ANYWHERE.find(actor, text)
    return _WITHIN_PROJECT.find(actor, text, project_id=project_id)


def lists_of(actor: Actor, project_id: str) -> list[Row]:
    return actor.all(_OLDEST_FIRST, project_id=project_id)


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
    list_id = journal.insert(
        LIST_ROW,
        project_id=project.id,
        name=new.name,
        private=new.sharing != "project",
        owner_id=actor.user_id if personal else None,
    )
    if new.sharing == "private":
        named = (find_person(actor, text).id for text in new.member_ids)
        for user_id in dict.fromkeys((actor.user_id, *named)):
            journal.insert(LIST_MEMBER_ROW, list_id=list_id, user_id=user_id)
    return list_id
