"""Picking a project or a list, among however many. The macros are in `picker.html`.

Where a form cannot offer them all, it has a box named `find.<kind>.<field>` too. `picker.js`
suggests matches for it. Sent filled in, it holds the form back until one has been chosen.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from flask import Blueprint, g, render_template, request
from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.storage.query import Row
from alianhub.web.views import current_actor, page, read_query
from alianhub.work import choices
from alianhub.work.choices import Choices
from alianhub.work.inputs import Input, parse

blueprint = Blueprint("picking", __name__)

_BOX = re.compile(r"find\.(project|list)(s?)\.(\w+)")


class Option(NamedTuple):
    value: str
    label: str


@dataclass(frozen=True)
class _Kind:
    search: Callable[[Actor, str], Choices]
    chosen: Callable[[Actor, Sequence[str]], dict[str, Row]]
    # Given whether there are many, among which a key tells namesakes apart.
    label: Callable[[Row, bool], str]


def _project_label(project: Row, many: bool) -> str:
    return f"{project.name} ({project.key})" if many else project.name


def _list_label(row: Row, many: bool) -> str:
    key, private = f" ({row.key})" if many else "", " (private)" if row.private else ""
    return f"{row.project_name}{key} / {row.name}{private}"


_KINDS = {
    "project": _Kind(choices.search_projects, choices.chosen_projects, _project_label),
    "list": _Kind(choices.search_lists, choices.chosen_lists, _list_label),
}


class _Search(Input):
    query: Annotated[str, Field(max_length=250)] = ""


@blueprint.app_template_global()
def offered_projects() -> Choices:
    if "offered_projects" not in g:
        g.offered_projects = choices.project_choices(current_actor())
    offered: Choices = g.offered_projects
    return offered


@blueprint.app_template_global()
def picker_options(
    kind: str, rows: Iterable[Row], many: bool, chosen: Iterable[str | None] = ()
) -> list[Option]:
    """The rows, after whatever is chosen and not among them. Saving must not change that unseen."""
    label = _KINDS[kind].label
    options = {row.id: label(row, many) for row in rows}
    others = [value for value in dict.fromkeys(chosen) if value and value not in options]
    found = _KINDS[kind].chosen(current_actor(), others) if others else {}
    unknown = f"A {kind} that you cannot open"
    return [
        *(Option(v, label(found[v], many) if v in found else unknown) for v in others),
        *map(Option._make, options.items()),
    ]


@page(blueprint, "/find/<any(project, list):kind>")
def suggest(actor: Actor, kind: Literal["project", "list"]) -> str:
    rows, more = _KINDS[kind].search(actor, read_query(_Search).query)
    options = picker_options(kind, rows, True)
    return render_template("picking/suggestions.html", kind=kind, options=options, more=more)


def ask_which() -> str | None:
    """For a form whose box is filled in: the matches, in a form that sends all the rest again."""
    sent = request.form if request.method == "POST" else request.args
    box = next((m for name in sent if (m := _BOX.fullmatch(name)) and sent[name].strip()), None)
    if box is None:
        return None
    kind, several, name = box.groups()
    query = parse(_Search, {"query": sent[box[0]]}).query
    rows, more = _KINDS[kind].search(current_actor(), query)
    kept = sent.getlist(name) if several else []
    return render_template(
        "picking/which.html",
        kind=kind,
        name=name,
        box=box[0],
        several=several,
        query=query,
        found=bool(rows),
        more=more,
        options=picker_options(kind, rows, True, kept),
        ticked=[*kept, *(row.id for row in rows[:1])],
        carried=[pair for pair in sent.items(multi=True) if pair[0] not in (name, box[0])],
    )
