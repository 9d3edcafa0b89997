"""Writing docs."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field as Limits

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.errors import Conflict, Invalid, Refused
from alianhub.storage.query import Row
from alianhub.work.docs.finding import find_doc
from alianhub.work.docs.rules import PAGE_ROW, VERSION_ROW, require_author, require_no_ring
from alianhub.work.inputs import Input, NotBlank, OneLine, OptionalName
from alianhub.work.lists import find_list
from alianhub.work.projects import find_project
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import TextEdit
from alianhub.work.text_edits import edited

MAX_LENGTH = 400_000

Title = Annotated[str, Limits(max_length=250), NotBlank, OneLine]
Text = Annotated[str, Limits(max_length=MAX_LENGTH)]


class NewDoc(Input):
    title: Title
    text: Text = ""
    private: bool = False


class DocEdits(Input):
    title: Title | None = None
    text: Text | None = None
    edits: Annotated[list[TextEdit], Limits(max_length=20)] | None = None


class Placing(Input):
    project_id: OptionalName = None
    task_id: OptionalName = None
    parent_page_id: OptionalName = None


@dataclass(frozen=True)
class Place:
    """Where a new doc goes. With no project, it belongs to the whole workspace."""

    project: Row | None = None
    task: Row | None = None
    parent: Row | None = None
    # Its task or its parent is closed to some of those who would be able to open the doc.
    restricted: bool = False


def find_place(actor: Actor, wanted: Placing) -> Place:
    project = find_project(actor, wanted.project_id) if wanted.project_id else None
    task = find_task(actor, wanted.task_id) if wanted.task_id else None
    parent = find_doc(actor, wanted.parent_page_id) if wanted.parent_page_id else None
    homes = {row.project_id for row in (task, parent) if row} | ({project.id} if project else set())
    if len(homes) > 1:
        raise Invalid("A doc, its task and its parent must all be in the same project.")
    if project is None and any(homes):
        project = find_project(actor, homes.pop())
    restricted = (parent and parent.private) or (task and find_list(actor, task.list_id).private)
    return Place(project, task, parent, bool(restricted))


def add_doc(actor: Actor, place: Place, new: NewDoc) -> str:
    actor.require(Permission.PROJECT_DETAILS)
    actor.require(Permission.DOC_WRITE, place.project.overrides if place.project else None)
    if place.project is None and actor.connection and actor.connection.limited:
        raise Refused(
            "This connection is kept to some projects, so it cannot write a workspace doc.",
            "Name one of its projects.",
        )
    return journal.insert(
        PAGE_ROW,
        workspace_id=actor.workspace_id,
        project_id=place.project and place.project.id,
        task_id=place.task and place.task.id,
        parent_id=place.parent and place.parent.id,
        author_id=actor.user_id,
        agent_name=actor.agent_name,
        draft=actor.connection is not None,
        title=new.title,
        text=new.text,
        private=new.private,
    )


def create_doc(actor: Actor, task: Row, new: NewDoc) -> str:
    """A doc in the task's project, linked from the task."""
    return add_doc(actor, Place(find_project(actor, task.project_id), task), new)


def update_doc(actor: Actor, doc: Row, wanted: DocEdits) -> list[str]:
    """Keeps what it replaces as a version, and returns the columns that changed."""
    actor.require(Permission.DOC_WRITE, doc.overrides)
    if wanted.title is None and wanted.text is None and not wanted.edits:
        raise Invalid("Send a title, a text or edits.")
    title, text = wanted.title or doc.title, doc.text if wanted.text is None else wanted.text
    if wanted.edits:
        if wanted.text is not None:
            raise Invalid("Send text or edits, not both.")
        text = edited(text, wanted.edits, "doc", MAX_LENGTH)
    if (title, text) == (doc.title, doc.text):
        return []
    journal.insert(
        VERSION_ROW,
        page_id=doc.id,
        saved_by=actor.user_id,
        agent_name=actor.agent_name,
        private=doc.private,
        title=doc.title,
        text=doc.text,
    )
    return journal.update(PAGE_ROW, doc.id, title=title, text=text)


def approve_draft(actor: Actor, doc: Row, version_read: int | None) -> None:
    actor.require(Permission.DOC_WRITE, doc.overrides)
    if actor.connection:
        raise Refused("Only a person approves a draft.")
    if version_read != doc.version:
        raise Conflict("The draft changed while you were reading it.", "Read it again first.")
    journal.update(PAGE_ROW, doc.id, draft=False)


def set_private(actor: Actor, doc: Row, private: bool) -> None:
    actor.require(Permission.DOC_WRITE, doc.overrides)
    require_author(actor, doc.author_id)
    journal.update(PAGE_ROW, doc.id, private=private)


def move_doc(actor: Actor, doc: Row, parent: Row | None) -> None:
    actor.require(Permission.DOC_WRITE, doc.overrides)
    if parent and parent.project_id != doc.project_id:
        raise Invalid("A doc and its parent must be in the same project.")
    journal.update(PAGE_ROW, doc.id, parent_id=parent and parent.id)
    require_no_ring(actor, doc.id)


def trash_doc(actor: Actor, doc: Row) -> None:
    """Its sub-pages stay, at the top of the tree until it comes back."""
    actor.require(Permission.DOC_WRITE, doc.overrides)
    journal.update(PAGE_ROW, doc.id, trashed_at=actor.now)
