"""Docs: of a project or of the whole workspace, shared or their author's alone."""

from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import PAGE, PROJECT, TASK
from alianhub.journal import Field, Kind
from alianhub.storage.docs import pages
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row, contains
from alianhub.storage.types import fold
from alianhub.work.inputs import Input, NotBlank, OneLine

_FINDER = Finder(
    PAGE,
    "doc",
    select(pages, projects.c.name.label("project_name"), projects.c.overrides)
    .select_from(sql.PAGES)
    .where(sql.PAGE_VISIBLE),
    by_name=pages.c.folded == bindparam("name"),
    describe=lambda page: f"{page.title} in {page.project_name or 'the workspace'}",
    advice="Use the id or exact title of a doc that you can open.",
)
_OF_TASK = Query(
    select(pages.c.id, pages.c.title)
    .select_from(sql.PAGES)
    .where(pages.c.task_id == bindparam("id"), sql.PAGE_VISIBLE)
    .order_by(pages.c.id)
)
_TITLES = Query(
    select(pages.c.title)
    .select_from(sql.PAGES)
    .where(contains(pages.c.folded, "text"), sql.PAGE_VISIBLE)
    .order_by(pages.c.folded)
    .limit(bindparam("limit"))
)

PAGE_ROW = Kind(
    pages,
    "doc",
    subject=PAGE,
    subject_column="id",
    permission=Permission.DOC_WRITE,
    fields={
        "title": Field("Title"),
        "project_id": Field("Project", names=PROJECT),
        "task_id": Field("Task", names=TASK),
        "private": Field("Private"),
        "text": Field("Text", long=True),
    },
    revises=True,
)


class DocText(Input):
    title: Annotated[str, Limits(max_length=250), NotBlank, OneLine]
    text: Annotated[str, Limits(max_length=400_000)] = ""


class NewDoc(DocText):
    private: bool = False


def find_doc(actor: Actor, text: str) -> Row:
    return _FINDER.find(actor, text)


def docs_titled(actor: Actor, text: str, limit: int) -> list[str]:
    """The titles that hold `text`."""
    return [row.title for row in actor.all(_TITLES, text=fold(text), limit=limit)]


def docs_of_task(actor: Actor, task: Row) -> list[Row]:
    return actor.all(_OF_TASK, id=task.id)


def create_doc(actor: Actor, task: Row, new: NewDoc) -> str:
    """A doc in the task's project, linked from the task."""
    actor.require(Permission.DOC_WRITE, task.overrides)
    return journal.insert(
        PAGE_ROW,
        workspace_id=actor.workspace_id,
        project_id=task.project_id,
        task_id=task.id,
        author_id=actor.user_id,
        title=new.title,
        text=new.text,
        private=new.private,
    )


def update_doc(actor: Actor, doc: Row, edits: DocText) -> None:
    actor.require(Permission.DOC_WRITE, doc.overrides)
    journal.update(PAGE_ROW, doc.id, title=edits.title, text=edits.text)
