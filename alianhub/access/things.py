"""The kinds of thing that can be opened or named, so that history can treat them all alike."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Table,
    Text,
    bindparam,
    case,
    false,
    literal,
    literal_column,
    null,
    select,
)

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.storage.accounts import users
from alianhub.storage.database import Transaction
from alianhub.storage.docs import pages
from alianhub.storage.lookups import unplanned, with_id
from alianhub.storage.projects import folders, lists, projects, statuses, tags
from alianhub.storage.query import Query
from alianhub.storage.tasks import tasks
from alianhub.storage.workspaces import members, workspaces

Expression = ColumnElement[Any]


class Ref(NamedTuple):
    kind: str
    id: str


class Whereabouts(NamedTuple):
    project_id: str | None
    # The one person who can open it, if it is that private.
    private_to: str | None
    container: Ref | None


THINGS: dict[str, "Thing"] = {}


@dataclass(eq=False)
class Thing:
    kind: str
    table: Table
    source: FromClause
    reached: sql.Predicate
    label: Expression
    # The address of its page, with {} for the id.
    path: str | None = None
    project_id: Expression = field(default_factory=null)
    private_to: Expression = field(default_factory=null)
    # What it is made in. Until it exists, whoever can open that may see it being proposed.
    container_kind: Expression = field(default_factory=null)
    container_id: Expression = field(default_factory=null)

    def __post_init__(self) -> None:
        THINGS[self.kind] = self

    def __call__(self, thing_id: str) -> Ref:
        return Ref(self.kind, thing_id)

    @cached_property
    def labels_query(self) -> Query:
        return Query(
            select(self.table.c.id, self.label.label("label"))
            .select_from(self.source)
            .where(with_id(self.table.c.id, "ids"), sql.checked(self.reached))
        )

    @cached_property
    def whereabouts_query(self) -> Query:
        columns = (self.project_id, self.private_to, self.container_kind, self.container_id)
        return Query(
            select(*(column.label(f"c{n}") for n, column in enumerate(columns)))
            .select_from(self.source)
            .where(self.table.c.id == bindparam("id"))
        )


WORKSPACE = Thing(
    "workspace", workspaces, workspaces, workspaces.c.id == sql.VIEWER_WORKSPACE, workspaces.c.name
)
PERSON = Thing(
    "person",
    users,
    users.join(members, members.c.user_id == users.c.id),
    members.c.workspace_id == sql.VIEWER_WORKSPACE,
    users.c.name,
)
PROJECT = Thing(
    "project",
    projects,
    projects,
    sql.PROJECT_REACHED,
    projects.c.name,
    path="/projects/{}",
    project_id=projects.c.id,
    container_kind=literal("workspace"),
    container_id=projects.c.workspace_id,
)


def _part_of_project(kind: str, table: Table) -> Thing:
    source = table.join(projects, projects.c.id == table.c.project_id)
    return Thing(kind, table, source, sql.PROJECT_REACHED, table.c.name, project_id=projects.c.id)


STATUS = _part_of_project("status", statuses)
TAG = _part_of_project("tag", tags)
FOLDER = _part_of_project("folder", folders)
LIST = Thing(
    "list",
    lists,
    sql.LISTS,
    sql.LIST_REACHED,
    lists.c.name,
    path="/lists/{}",
    project_id=projects.c.id,
    private_to=lists.c.owner_id,
    container_kind=literal("project"),
    container_id=projects.c.id,
)
TASK = Thing(
    "task",
    tasks,
    sql.TASKS,
    sql.TASK_REACHED,
    sql.TASK_KEY + literal(" ", Text) + tasks.c.title,
    path="/tasks/{}",
    project_id=projects.c.id,
    private_to=lists.c.owner_id,
    container_kind=literal("list"),
    container_id=lists.c.id,
)
PAGE = Thing(
    "page",
    pages,
    sql.PAGES,
    sql.PAGE_REACHED,
    pages.c.title,
    path="/docs/{}",
    project_id=pages.c.project_id,
    private_to=case((pages.c.private, pages.c.author_id)),
    container_kind=case((pages.c.project_id.is_(None), "workspace"), else_="project"),
    container_id=case((pages.c.project_id.is_(None), pages.c.workspace_id), else_=projects.c.id),
)


def opens(kind: Expression, thing_id: Expression, among: Iterable[Thing] = ()) -> sql.Predicate:
    """Whether the viewer can open the thing that two columns name. Build it lazily.

    With `among`, it is false of every other kind, and much quicker to plan and to start.
    """
    return case(
        *(
            (
                kind == thing.kind,
                select(thing.table.c.id)
                .select_from(thing.source)
                .where(thing.table.c.id == thing_id, unplanned(thing.reached))
                .correlate_except(thing.source)
                # Or PostgreSQL may read every such thing into a hash, to look up a few.
                .offset(literal_column("0"))
                .exists(),
            )
            for thing in among or THINGS.values()
        ),
        else_=false(),
    )


def labels(actor: Actor, refs: Iterable[Ref]) -> dict[Ref, str]:
    """The names of those things that the actor can open: one query for each kind."""
    ids = defaultdict(set)
    for ref in refs:
        ids[ref.kind].add(ref.id)
    return {
        Ref(kind, row.id): row.label
        for kind, wanted in ids.items()
        for row in actor.all(THINGS[kind].labels_query, ids=wanted)
    }


def locate(db: Transaction, ref: Ref) -> Whereabouts | None:
    row = db.one(THINGS[ref.kind].whereabouts_query, {"id": ref.id})
    if row is None:
        return None
    project_id, private_to, container_kind, container_id = row
    container = Ref(container_kind, container_id) if container_id else None
    return Whereabouts(project_id, private_to, container)


def path_of(ref: Ref) -> str | None:
    path = THINGS[ref.kind].path
    return path.format(ref.id) if path else None
