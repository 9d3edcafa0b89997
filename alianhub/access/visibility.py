"""Who can open what, as SQL. Every look-up, list, count and history goes through these.

The predicates read their parameters from `Actor.sight`, so run them with `actor.all`, `one`
or `value`. A `…_REACHED` predicate holds for a thing in the trash too; `…_VISIBLE` does not.
"""

from sqlalchemy import (
    ColumnElement,
    Integer,
    Table,
    Text,
    and_,
    bindparam,
    case,
    cast,
    exists,
    false,
    literal_column,
    or_,
    true,
)

from alianhub.storage.connections import connection_projects
from alianhub.storage.docs import pages
from alianhub.storage.imports import TASK_PUBLISHED
from alianhub.storage.lookups import unplanned
from alianhub.storage.projects import list_members, lists, project_members, projects
from alianhub.storage.tasks import tasks
from alianhub.storage.types import SortKey

Predicate = ColumnElement[bool]

VIEWER = bindparam("viewer", type_=SortKey)
VIEWER_WORKSPACE = bindparam("viewer_workspace", type_=SortKey)
_LIMITED_BY = bindparam("viewer_limited_by", type_=SortKey)


def flag(name: str) -> Predicate:
    return bindparam(name, type_=Integer) == literal_column("1")


VIEWER_IS_ADMIN = flag("viewer_is_admin")
VIEWER_IS_UNLIMITED = _LIMITED_BY.is_(None)


def checked(predicate: Predicate) -> Predicate:
    """For rows that are found by their ids: a test of each, and not a place to start from.

    Given the bare predicate, a planner may go through all the workspace's projects instead.
    """
    return case((unplanned(predicate), true()), else_=false())


def _has_row(table: Table, *conditions: Predicate) -> Predicate:
    return exists().where(*conditions).correlate_except(table)


def project_admits(person: ColumnElement[str], is_admin: Predicate) -> Predicate:
    """Whether a member of the workspace is let into the row of `projects`."""
    on_it = _has_row(
        project_members,
        project_members.c.project_id == projects.c.id,
        project_members.c.user_id == person,
    )
    return or_(projects.c.private == false(), is_admin, on_it)


def list_admits(person: ColumnElement[str], is_admin: Predicate) -> Predicate:
    """Whether someone who is let into its project is let into the row of `lists`."""
    on_it = _has_row(
        list_members, list_members.c.list_id == lists.c.id, list_members.c.user_id == person
    )
    shared = and_(lists.c.owner_id.is_(None), or_(lists.c.private == false(), is_admin, on_it))
    return or_(shared, lists.c.owner_id == person)


PROJECT_REACHED = and_(
    projects.c.workspace_id == VIEWER_WORKSPACE,
    project_admits(VIEWER, VIEWER_IS_ADMIN),
    or_(
        VIEWER_IS_UNLIMITED,
        _has_row(
            connection_projects,
            connection_projects.c.connection_id == _LIMITED_BY,
            connection_projects.c.project_id == projects.c.id,
        ),
    ),
)
PROJECT_VISIBLE = and_(PROJECT_REACHED, projects.c.trashed_at.is_(None))

LISTS = lists.join(projects, projects.c.id == lists.c.project_id)
LIST_REACHED = and_(PROJECT_REACHED, list_admits(VIEWER, VIEWER_IS_ADMIN))
LIST_VISIBLE = and_(LIST_REACHED, projects.c.trashed_at.is_(None), lists.c.trashed_at.is_(None))

TASKS = tasks.join(lists, lists.c.id == tasks.c.list_id).join(
    projects, projects.c.id == tasks.c.project_id
)
TASK_REACHED = and_(flag("viewer_sees_tasks"), LIST_REACHED, TASK_PUBLISHED)
TASK_VISIBLE = and_(flag("viewer_sees_tasks"), LIST_VISIBLE, tasks.c.trashed_at.is_(None))
TASK_KEY = projects.c.key + literal_column("'-'", Text) + cast(tasks.c.number, Text)

PAGES = pages.outerjoin(projects, projects.c.id == pages.c.project_id)
PAGE_REACHED = and_(
    flag("viewer_sees_docs"),
    pages.c.workspace_id == VIEWER_WORKSPACE,
    or_(pages.c.private == false(), pages.c.author_id == VIEWER),
    or_(and_(pages.c.project_id.is_(None), VIEWER_IS_UNLIMITED), PROJECT_REACHED),
)
PAGE_VISIBLE = and_(PAGE_REACHED, pages.c.trashed_at.is_(None), projects.c.trashed_at.is_(None))
