"""Finding docs, the tree that they form, and who can read one."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field as Limits
from sqlalchemy import Select, bindparam, select, tuple_

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import PAGE, TASK, labels
from alianhub.storage.docs import pages
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row, contains
from alianhub.storage.types import SortKey, fold
from alianhub.work.inputs import Input, Name
from alianhub.work.people import search_people
from alianhub.work.projects import find_project

_EVERYONE = 100_000
_PROJECT_NAME = projects.c.name.label("project_name")

_FINDER = Finder(
    PAGE,
    "doc",
    select(pages, _PROJECT_NAME, projects.c.overrides)
    .select_from(sql.PAGES)
    .where(sql.PAGE_VISIBLE),
    by_name=pages.c.folded == bindparam("name"),
    describe=lambda page: f"{page.title} in {page.project_name or 'the workspace'}",
    advice="Use the id or exact title of a doc that you can open.",
)
_WITHOUT_TEXT = select(
    *(column for column in pages.c if column.name != "text"), _PROJECT_NAME
).select_from(sql.PAGES)
_LISTED = _WITHOUT_TEXT.where(sql.PAGE_VISIBLE)
# For a narrower start than all the workspace's docs.
_NARROWED = _WITHOUT_TEXT.where(sql.checked(sql.PAGE_VISIBLE))
_order = (pages.c.folded, pages.c.id)


def _titled(rows: Select[Any]) -> Query:
    after = tuple_(*_order) > tuple_(*(bindparam(n, type_=SortKey) for n in ("title", "id")))
    matching = rows.where(contains(pages.c.folded, "text"), after)
    return Query(matching.order_by(*_order).limit(bindparam("limit")))


_TITLED = _titled(_LISTED)
_TITLED_IN_PROJECT = _titled(_NARROWED.where(pages.c.project_id == bindparam("project_id")))
_ONE = Query(_LISTED.where(pages.c.id == bindparam("id")))
_OF_TASK = Query(_NARROWED.where(pages.c.task_id == bindparam("id")).order_by(pages.c.id))
_IN_PROJECT = Query(_NARROWED.where(pages.c.project_id == bindparam("id")).order_by(*_order))
_IN_NO_PROJECT = Query(_LISTED.where(pages.c.project_id.is_(None)).order_by(*_order))
_CHILDREN = Query(_NARROWED.where(pages.c.parent_id == bindparam("id")).order_by(pages.c.id))


class DocFilter(Input):
    query: Annotated[str, Limits(max_length=250)] = ""
    project_id: Name | None = None


def find_doc(actor: Actor, text: str) -> Row:
    return _FINDER.find(actor, text)


def search_docs(
    actor: Actor, wanted: DocFilter, limit: int, after: Sequence[str] | None = None
) -> list[Row]:
    """By title, without their text. `after` is the (folded, id) of the last doc already seen."""
    actor.require(Permission.PROJECT_DETAILS)
    title, doc_id = after or ("", "")
    params = {"text": fold(wanted.query.strip()), "title": title, "id": doc_id, "limit": limit}
    if wanted.project_id:
        project = find_project(actor, wanted.project_id)
        return actor.all(_TITLED_IN_PROJECT, project_id=project.id, **params)
    return actor.all(_TITLED, **params)


def docs_titled(actor: Actor, text: str, limit: int) -> list[str]:
    """The titles that hold `text`."""
    return [row.title for row in search_docs(actor, DocFilter(query=text), limit)]


def docs_of_task(actor: Actor, task: Row) -> list[Row]:
    return actor.all(_OF_TASK, id=task.id)


def children_of(actor: Actor, doc: Row) -> list[Row]:
    return sorted(actor.all(_CHILDREN, id=doc.id), key=lambda child: child.folded)


def as_tree(docs: Sequence[Row]) -> list[tuple[Row, int]]:
    """Each doc after its parent, with its depth. One whose parent is not given is at the top."""
    given, under = {doc.id for doc in docs}, defaultdict(list)
    for doc in reversed(docs):
        under[doc.parent_id if doc.parent_id in given else None].append(doc)
    tree, waiting = [], [(doc, 0) for doc in under[None]]
    while waiting:
        doc, depth = waiting.pop()
        tree.append((doc, depth))
        waiting += [(child, depth + 1) for child in under[doc.id]]
    return tree


def possible_parents(actor: Actor, doc: Row) -> list[tuple[Row, int]]:
    """The tree that the doc is in, without the doc and what is under it."""
    docs = actor.all(_IN_PROJECT if doc.project_id else _IN_NO_PROJECT, id=doc.project_id)
    tree, own = as_tree(docs), {doc.id}
    for row, _depth in tree:
        if row.parent_id in own:
            own.add(row.id)
    return [(row, depth) for row, depth in tree if row.id not in own]


def people_around(actor: Actor, doc: Row) -> list[Row]:
    """Those let into the place where the doc is. `can_read` also asks what their role allows."""
    people = search_people(actor, "", doc.project_id, ("", ""), _EVERYONE)
    if doc.private:
        return [person for person in people if person.id == doc.author_id]
    return [person for person in people if person.opens or not doc.project_id]


def can_read(actor: Actor, user_id: str, doc_id: str) -> bool:
    reader = actor.colleague(user_id)
    return reader is not None and bool(labels(reader, [PAGE(doc_id)]))


class Link(NamedTuple):
    id: str
    name: str


def links_of(actor: Actor, doc: Row) -> tuple[Link | None, Link | None]:
    """Its parent and its task, each only if the actor can open it."""
    parent = actor.one(_ONE, id=doc.parent_id) if doc.parent_id else None
    task = TASK(doc.task_id)
    name = labels(actor, [task]).get(task) if doc.task_id else None
    return (
        Link(parent.id, parent.title) if parent else None,
        Link(task.id, name) if name else None,
    )
