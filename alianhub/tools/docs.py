"""Docs."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.tools.registry import tool
from alianhub.work.docs import find_doc
from alianhub.work.inputs import Input, Name

MAX_TEXT = 40_000


class ReadArguments(Input):
    page_id: Name
    offset: Annotated[int, Field(ge=0, le=10_000_000)] = 0


class Doc(TypedDict):
    pageId: str
    title: str
    updatedAt: str
    text: str
    cut: NotRequired[bool]
    nextOffset: NotRequired[int]


@tool(
    "docs.read",
    f"A doc's text, {MAX_TEXT:,} characters at a time; read on from nextOffset. task_get names a "
    "task's docs.",
    scope=Scope.DOCS_READ,
    toolset="core",
)
def docs_read(actor: Actor, args: ReadArguments) -> Doc:
    doc, end = find_doc(actor, args.page_id), args.offset + MAX_TEXT
    answer: Doc = {
        "pageId": doc.id,
        "title": doc.title,
        "updatedAt": actor.local(doc.updated_at),
        "text": doc.text[args.offset : end],
    }
    if len(doc.text) > end:
        answer["cut"], answer["nextOffset"] = True, end
    return answer
