"""The search page."""

from typing import Annotated

from flask import Blueprint, render_template
from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.access.things import path_of
from alianhub.web.views import page, read_query
from alianhub.work.inputs import Input
from alianhub.work.search import START, SearchText, search

blueprint = Blueprint("search", __name__)

PAGE_SIZE = 25


class _Shown(Input):
    q: SearchText = ""
    titles: bool = START[0]
    before: Annotated[int, Field(ge=0, le=START[1])] = START[1]


@page(blueprint, "/search")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    hits = search(actor, shown.q, PAGE_SIZE + 1, (shown.titles, shown.before))
    return render_template(
        "search/index.html",
        query=shown.q,
        hits=hits[:PAGE_SIZE],
        more=len(hits) > PAGE_SIZE,
        path_of=path_of,
    )
