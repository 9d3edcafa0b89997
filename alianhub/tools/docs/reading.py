"""Finding and reading docs and their versions."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.freshness import stamp_read
from alianhub.storage.query import Row
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import DATA, tool
from alianhub.work.docs.finding import DocFilter, find_doc, links_of, search_docs
from alianhub.work.docs.versions import find_version, versions_of
from alianhub.work.inputs import Input, Name

MAX_TEXT = 40_000
_IN_PARTS = f"{MAX_TEXT:,} characters at a time; read on from nextOffset."


class OnDoc(Input):
    page_id: Name


class ReadArguments(OnDoc):
    offset: Annotated[int, Field(ge=0, le=10_000_000)] = 0


class Part(TypedDict):
    text: str
    cut: NotRequired[bool]
    nextOffset: NotRequired[int]


def _part(text: str, offset: int) -> Part:
    end = offset + MAX_TEXT
    if len(text) > end:
        return {"text": text[offset:end], "cut": True, "nextOffset": end}
    return {"text": text[offset:]}


def _read(actor: Actor, args: ReadArguments) -> tuple[Row, Part]:
    doc = find_doc(actor, args.page_id)
    # A later part says nothing of what has changed in the earlier ones.
    if args.offset == 0:
        stamp_read(actor, doc)
    return doc, _part(doc.text, args.offset)


class Doc(Part):
    pageId: str
    title: str
    updatedAt: str


@tool(
    "docs.read",
    f"A doc's text, {_IN_PARTS} task_get names a task's docs.",
    scope=Scope.DOCS_READ,
    toolset="core",
)
def docs_read(actor: Actor, args: ReadArguments) -> Doc:
    doc, part = _read(actor, args)
    return {"pageId": doc.id, "title": doc.title, "updatedAt": actor.local(doc.updated_at), **part}


class PageRow(TypedDict):
    pageId: str
    title: str
    projectId: str | None
    project: str | None
    private: bool
    draft: bool
    updatedAt: str


def _row(actor: Actor, doc: Row) -> PageRow:
    return {
        "pageId": doc.id,
        "title": doc.title,
        "projectId": doc.project_id,
        "project": doc.project_name,
        "private": doc.private,
        "draft": doc.draft,
        "updatedAt": actor.local(doc.updated_at),
    }


class SearchArguments(Paged, DocFilter):
    pass


class Pages(More):
    pages: list[PageRow]


@tool(
    "pages.search",
    "Docs whose title holds query, in order of title.",
    scope=Scope.DOCS_READ,
    settings=(DATA,),
    toolset="docs",
)
def pages_search(actor: Actor, args: SearchArguments) -> Pages:
    rows, more = page(
        actor,
        args,
        lambda after, limit: search_docs(actor, args, limit, after),
        lambda doc: (doc.folded, doc.id),
    )
    return {"pages": [_row(actor, doc) for doc in rows], **more}


class WholePage(PageRow, Part):
    parentPageId: str | None
    taskId: str | None


@tool(
    "page.get",
    f"A doc, where it is, and its text: {_IN_PARTS}",
    scope=Scope.DOCS_READ,
    settings=(DATA,),
    toolset="docs",
)
def page_get(actor: Actor, args: ReadArguments) -> WholePage:
    doc, part = _read(actor, args)
    parent, task = links_of(actor, doc)
    return {
        **_row(actor, doc),
        "parentPageId": parent.id if parent else None,
        "taskId": task.id if task else None,
        **part,
    }


class VersionRow(TypedDict):
    versionId: str
    title: str
    savedById: str
    savedBy: str
    agent: str | None
    savedAt: str


def _version(actor: Actor, version: Row) -> VersionRow:
    return {
        "versionId": version.id,
        "title": version.title,
        "savedById": version.saved_by,
        "savedBy": version.person,
        "agent": version.agent_name,
        "savedAt": actor.local(version.created_at),
    }


class VersionsArguments(Paged, OnDoc):
    pass


class Versions(More):
    versions: list[VersionRow]


@tool(
    "page.versions.list",
    "A doc's earlier versions, newest first. Each is the doc just before savedBy changed it.",
    scope=Scope.DOCS_READ,
    settings=(DATA,),
    toolset="docs",
)
def page_versions_list(actor: Actor, args: VersionsArguments) -> Versions:
    doc = find_doc(actor, args.page_id)
    rows, more = page(
        actor, args, lambda before, limit: versions_of(actor, doc, limit, before), lambda v: v.id
    )
    return {"versions": [_version(actor, row) for row in rows], **more}


class VersionArguments(ReadArguments):
    version_id: Name


class WholeVersion(VersionRow, Part):
    pageId: str


@tool(
    "page.version.get",
    f"An earlier version's text, {_IN_PARTS} The person restores one in AlianHub.",
    scope=Scope.DOCS_READ,
    settings=(DATA,),
    toolset="docs",
)
def page_version_get(actor: Actor, args: VersionArguments) -> WholeVersion:
    doc = find_doc(actor, args.page_id)
    version = find_version(actor, doc, args.version_id)
    return {"pageId": doc.id, **_version(actor, version), **_part(version.text, args.offset)}
