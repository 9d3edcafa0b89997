"""Projects: public to the workspace, or private to their people and its admins."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import chain, count
from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import bindparam, or_, select, tuple_, union_all

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.reach import WAYS, ways_of
from alianhub.access.things import PERSON, PROJECT
from alianhub.errors import Conflict
from alianhub.journal import Field, Kind, Values
from alianhub.storage.docs import pages
from alianhub.storage.lookups import with_id
from alianhub.storage.projects import project_members, projects
from alianhub.storage.query import Query, Row, contains
from alianhub.storage.tasks import tasks
from alianhub.storage.types import SortKey, fold
from alianhub.work.imports.uses import import_that_made, worked_on_since
from alianhub.work.inputs import AnyCase, BlankIsNull, Input, Name, NotBlank, OneLine, spell_choice
from alianhub.work.lists import LIST_ROW
from alianhub.work.people import find_person, widens_if_made_public
from alianhub.work.statuses import add_starting_statuses
from alianhub.work.workspaces import spell_weekdays

KEY_PATTERN = "[A-Z][A-Z0-9]{0,9}"
STARTING_TASK_TYPES = ["Task", "Bug", "Feature"]

_PROJECTS = select(projects).where(sql.PROJECT_VISIBLE)
_FINDER = Finder(
    PROJECT,
    "project",
    _PROJECTS,
    by_name=projects.c.folded == bindparam("name"),
    by_key=projects.c.key == bindparam("key"),
    read_key=lambda text: {"key": text.upper()},
    describe=lambda project: f"{project.name} ({project.key})",
    advice="Use the id, key or name of a project that you can open.",
)
_WITH_IDS = Query(
    select(projects)
    .where(with_id(projects.c.id, "ids"), sql.checked(sql.PROJECT_VISIBLE))
    .order_by(projects.c.folded, projects.c.id)
)
_KEY_TAKEN = Query(
    select(projects.c.id).where(
        projects.c.workspace_id == sql.VIEWER_WORKSPACE, projects.c.key == bindparam("key")
    )
)
_TYPES_IN_USE = Query(
    select(tasks.c.task_type)
    .where(tasks.c.project_id == bindparam("id"), tasks.c.trashed_at.is_(None))
    .distinct()
)
_HAS_CONTENT = Query(
    union_all(
        *(
            select(table.c.id).where(
                table.c.project_id == bindparam("id"), table.c.trashed_at.is_(None)
            )
            for table in (tasks, pages)
        )
    ).limit(1)
)


def _in_use(actor: Actor, row: Values) -> str | None:
    if import_id := import_that_made(actor, row["id"]):
        return worked_on_since(actor, row["id"], import_id, anywhere=True)
    return "it holds a task or a doc" if actor.one(_HAS_CONTENT, id=row["id"]) else None


def check_task_types(actor: Actor, project_id: str, types: list[str]) -> None:
    used = {row.task_type for row in actor.all(_TYPES_IN_USE, id=project_id)}
    if missing := sorted(used.difference(types)):
        raise Conflict(f"Tasks still have the type {missing[0]}.", "Give them another type first.")


def _check(actor: Actor, row: Values, replaced: Values) -> None:
    if "task_types" in replaced:
        check_task_types(actor, row["id"], row["task_types"])


def _spell_overrides(overrides: dict[str, dict[str, bool]]) -> str:
    """A count, because the note on the change says which role may do what."""
    return str(sum(map(len, overrides.values())))


PROJECT_ROW = Kind(
    projects,
    "project",
    subject=PROJECT,
    subject_column="id",
    permission=None,
    fields={
        "name": Field("Name"),
        "key": Field("Key"),
        "private": Field("Private"),
        "description": Field("Description", long=True),
        "due_date": Field("Due date"),
        "task_types": Field("Task types"),
        "working_days": Field("Working days", show=spell_weekdays),
        "overrides": Field("Permissions that differ here", show=_spell_overrides),
        "queue_on": Field("Project manager on"),
        "agents_done": Field("Agents close tasks", show=spell_choice),
        "agents_mode": Field("Agents work on", show=spell_choice),
        "agents_paused": Field("Agents paused"),
        "agents_at_once": Field("Agents at once"),
        "agents_brake": Field("Tasks an agent changes in ten minutes"),
    },
    generated=frozenset({"key"}),
    in_use=_in_use,
    check=_check,
    effects=widens_if_made_public,
)
PROJECT_MEMBER_ROW = Kind(
    project_members,
    "person",
    subject=PROJECT,
    subject_column="project_id",
    permission=None,
    fields={"user_id": Field("Person", names=PERSON)},
    undoable=False,
)

ProjectKey = Annotated[str, Limits(pattern=f"^{KEY_PATTERN}$"), AnyCase]

ProjectName = Annotated[str, Limits(min_length=3, max_length=100), NotBlank, OneLine]
ProjectDescription = Annotated[str, Limits(max_length=2000)]


class NewProject(Input):
    name: ProjectName
    key: Annotated[ProjectKey | None, BlankIsNull] = None
    description: ProjectDescription = ""
    private: bool = False
    member_ids: list[Name] = Limits(default=[], max_length=500)


def find_project(actor: Actor, text: str) -> Row:
    return _FINDER.find(actor, text)


def list_projects(
    actor: Actor, query: str = "", after: tuple[str, str] = ("", ""), limit: int = 10_000
) -> list[Row]:
    """By name. `after` is the (folded, id) of the last project already seen."""
    actor.require(Permission.PROJECT_LIST)
    return projects_by_name(actor, query, after, limit)


def projects_by_name(
    actor: Actor, query: str = "", after: tuple[str, str] = ("", ""), limit: int = 10_000
) -> list[Row]:
    """`list_projects`, for a caller that shows the lists in them and so needs no permission."""
    wanted = {"text": fold(query), "key": query.upper(), "limit": limit}
    found = (
        actor.all(_listing(way), **wanted, after_name=after[0], after_id=after[1])
        for way in ways_of(actor)
    )
    return sorted(chain(*found), key=lambda project: (project.folded, project.id))[:limit]


def projects_with_ids(actor: Actor, ids: Iterable[str]) -> list[Row]:
    """Those that the actor can open, by name."""
    return actor.all(_WITH_IDS, ids=ids)


@cache
def _listing(way: str) -> Query:
    order = (projects.c.folded, projects.c.id)
    after = (bindparam("after_name", type_=SortKey), bindparam("after_id", type_=SortKey))
    matches = or_(contains(projects.c.folded, "text"), projects.c.key == bindparam("key"))
    rows = WAYS[way].where(
        projects.c.trashed_at.is_(None), matches, tuple_(*order) > tuple_(*after)
    )
    return Query(rows.order_by(*order).limit(bindparam("limit")))


def create_project(actor: Actor, new: NewProject, *, blank: bool = False) -> Row:
    """With one list, and the workspace's statuses or, if `blank`, three plain ones."""
    actor.require(Permission.PROJECT_CREATE)
    if new.key and actor.one(_KEY_TAKEN, key=new.key):
        raise Conflict(f"The key {new.key} is taken.", "Choose another, or leave it empty.")
    named = [find_person(actor, text).id for text in new.member_ids]
    project_id = journal.insert(
        PROJECT_ROW,
        workspace_id=actor.workspace_id,
        key=new.key or free_key(actor, new.name),
        name=new.name,
        description=new.description,
        private=new.private,
        task_types=STARTING_TASK_TYPES,
        created_by=actor.user_id,
    )
    for user_id in dict.fromkeys((actor.user_id, *named)):
        journal.insert(PROJECT_MEMBER_ROW, project_id=project_id, user_id=user_id)
    add_starting_statuses(actor, project_id, blank=blank)
    journal.insert(LIST_ROW, project_id=project_id, name="Tasks")
    return find_project(actor, project_id)


def free_key(actor: Actor, name: str, wanted: str | None = None) -> str:
    words = re.findall("[A-Z][A-Z0-9]*", fold(name).upper()) or ["P"]
    stem = "".join(word[0] for word in words[:5]) if len(words) > 1 else words[0][:3]
    keys = chain([wanted or stem], (f"{(wanted or stem)[:6]}{n}" for n in count(2)))
    return next(key for key in keys if not actor.one(_KEY_TAKEN, key=key))
