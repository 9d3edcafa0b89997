"""Writing docs."""

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.doc_freshness import require_fresh_doc
from alianhub.agents.tool import Rating, Reach, WriteArguments
from alianhub.tools.docs.reading import OnDoc
from alianhub.tools.registry import MANAGE, tool
from alianhub.work.docs.changing import DocEdits, NewDoc, Placing, add_doc, find_place, update_doc
from alianhub.work.docs.finding import find_doc

ON_A_DOC = Rating(Reach.PROJECT, filed_with=Scope.DOCS_MANAGE)


class CreateArguments(WriteArguments, Placing, NewDoc):
    pass


class Created(TypedDict):
    pageId: str
    title: str
    projectId: str | None
    private: bool
    draft: bool


@tool(
    "page.create",
    "Write a doc in Markdown, a draft until a person approves it. It goes in the project of "
    "projectId, taskId or parentPageId, or else the workspace. Under a private task or doc it is "
    "private.",
    scope=Scope.DOCS_MANAGE,
    settings=(MANAGE,),
    toolset="docs",
    rating=ON_A_DOC,
)
def page_create(actor: Actor, args: CreateArguments) -> Created:
    place = find_place(actor, args)
    private = args.private or place.restricted
    return {
        "pageId": add_doc(actor, place, args.model_copy(update={"private": private})),
        "title": args.title,
        "projectId": place.project.id if place.project else None,
        "private": private,
        "draft": True,
    }


class UpdateArguments(WriteArguments, DocEdits, OnDoc):
    pass


class Updated(TypedDict):
    pageId: str
    changed: list[str]


@tool(
    "page.update",
    "Change a doc, keeping the old version. text replaces all of it; edits changes parts, and "
    "each find must match exactly once.",
    scope=Scope.DOCS_MANAGE,
    settings=(MANAGE,),
    toolset="docs",
    rating=ON_A_DOC,
)
def page_update(actor: Actor, args: UpdateArguments) -> Updated:
    doc = find_doc(actor, args.page_id)
    changed = update_doc(actor, doc, args)
    # Edits touch only what they quote, so they cannot lose what someone else wrote.
    if changed and (args.title is not None or args.text is not None):
        require_fresh_doc(actor, doc)
    return {"pageId": doc.id, "changed": changed}
