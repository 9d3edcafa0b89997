"""Full-text search, in the shape that research features of AI apps look for."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.access.things import PAGE, Ref, path_of
from alianhub.agents.freshness import stamp_read
from alianhub.agents.tool import MissingScope
from alianhub.tools.docs import MAX_TEXT
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import DATA, tool
from alianhub.work import search as index
from alianhub.work.docs import find_doc
from alianhub.work.documents import SOURCES
from alianhub.work.inputs import Input, Name

_SOURCE_OF_PREFIX = {"page": "doc", "project": "project"}


class SearchArguments(Paged):
    query: index.SearchText
    limit: Annotated[int, Field(ge=1, le=100)] = 20


class Found(TypedDict):
    id: str
    title: str
    url: str
    text: str


class Results(More):
    results: list[Found]


def _found(actor: Actor, ref: Ref, title: str, text: str) -> Found:
    url = f"{actor.settings.web_address}{path_of(ref)}"
    return {"id": ":".join(ref), "title": title, "url": url, "text": text}


@tool(
    "search",
    "Find the tasks, comments and docs that hold all the words. Read a result with fetch.",
    scope=Scope.TASKS_READ,
    settings=(DATA,),
    toolset="core",
)
def search(actor: Actor, args: SearchArguments) -> Results:
    def hits_after(after: index.Position | None, limit: int) -> list[index.Hit]:
        return index.search(actor, args.query, limit, after or index.START)

    hits, more = page(actor, args, hits_after, lambda hit: hit.position)
    results: dict[Ref, Found] = {}
    for hit in hits:
        results.setdefault(hit.subject, _found(actor, hit.subject, hit.title, hit.excerpt))
    return {"results": list(results.values()), **more}


def stamp_if_doc(actor: Actor, ref: Ref) -> None:
    """A task's text leaves out some of its fields, so only a doc counts as read from its text."""
    if ref.kind == PAGE.kind:
        stamp_read(actor, find_doc(actor, ref.id))


class FetchArguments(Input):
    id: Name
    offset: Annotated[int, Field(ge=0, le=10_000_000)] = 0


class Fetched(Found):
    nextOffset: int | None


@tool(
    "fetch",
    "The whole text of a task or doc, by an id from search. Read on from nextOffset.",
    scope=Scope.TASKS_READ,
    settings=(DATA,),
    toolset="core",
)
def fetch(actor: Actor, args: FetchArguments) -> Fetched:
    source = SOURCES[_SOURCE_OF_PREFIX.get(args.id.partition(":")[0], "task")]
    if not actor.holds(source.scope):
        raise MissingScope(frozenset([source.scope]), "Fetching that")
    document, end = source.read(actor, args.id), args.offset + MAX_TEXT
    if args.offset == 0:
        stamp_if_doc(actor, document.ref)
    found = _found(actor, document.ref, document.title, document.text[args.offset : end])
    return {**found, "nextOffset": end if len(document.text) > end else None}
