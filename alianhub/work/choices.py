"""The projects, lists or tags to choose from: all if they are few, or else the likeliest."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, Text, bindparam, func, literal, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.reach import WAYS, ways_of
from alianhub.errors import Invalid, NotFound
from alianhub.storage.lookups import with_id
from alianhub.storage.projects import lists, project_members, projects, tags
from alianhub.storage.query import Query, Row, contains, starting_from
from alianhub.storage.types import fold, is_id
from alianhub.work.places import recent_visits
from alianhub.work.projects import find_project, projects_by_name, projects_with_ids

MOST_OFFERED = 50
MOST_FOUND = 20
_MOST_WORDS = 8
# Of the places visited, and of the projects joined.
_MOST_OF_A_KIND = 20

_PROJECT_FOLDED = projects.c.folded.label("project_folded")
_PROJECTS = select(*projects.c["id", "key", "name"]).where(sql.PROJECT_VISIBLE)
_LISTS = (
    select(
        *lists.c["id", "project_id", "name", "private", "kind", "owner_id"],
        projects.c.key,
        projects.c.name.label("project_name"),
        _PROJECT_FOLDED,
    )
    .select_from(sql.LISTS)
    .where(sql.LIST_VISIBLE)
)
_OPEN_LISTS = _LISTS.where(lists.c.archived_at.is_(None), lists.c.completed_at.is_(None))
_LISTS_OF = Query(
    starting_from(_OPEN_LISTS, lists).where(with_id(lists.c.project_id, "ids")).order_by(lists.c.id)
)
_LISTS_WITH_IDS = Query(starting_from(_LISTS, lists).where(with_id(lists.c.id, "ids")))
_JOINED = Query(
    select(project_members.c.project_id)
    .where(project_members.c.user_id == sql.VIEWER)
    .order_by(project_members.c.id.desc())
    .limit(_MOST_OF_A_KIND)
)


class Choices(NamedTuple):
    rows: list[Row]
    # There may be others, which a search finds.
    more: bool


def project_choices(actor: Actor) -> Choices:
    """By name."""
    if not actor.may(Permission.PROJECT_LIST):
        return Choices([], more=False)
    rows, more = _likeliest_projects(actor)
    return Choices(sorted(rows, key=lambda project: (project.folded, project.id)), more)


def list_choices(actor: Actor, near: str | None = None) -> Choices:
    """Lists that take new tasks, by project. Those of the project `near` are the last to be cut."""
    offered, more = _likeliest_projects(actor)
    ids = dict.fromkeys(filter(None, (near, *(project.id for project in offered))))
    rank = {project_id: place for place, project_id in enumerate(ids)}
    rows = sorted(actor.all(_LISTS_OF, ids=ids), key=lambda row: rank[row.project_id])
    kept = sorted(rows[:MOST_OFFERED], key=lambda row: (row.project_folded, row.project_id))
    return Choices(kept, more or len(rows) > MOST_OFFERED)


def tag_choices(actor: Actor, limit: int) -> Choices:
    """By name. Of too many, those of the first projects by name are kept."""
    ways = ways_of(actor) if actor.may(Permission.PROJECT_LIST) else []
    found = [row for way in ways for row in actor.all(_tags_by_project(way), limit=limit + 1)]
    kept = sorted(found, key=lambda tag: (tag.project_folded, tag.project_id))[:limit]
    return Choices(sorted(kept, key=lambda tag: (tag.folded, tag.id)), len(found) > limit)


def chosen_projects(actor: Actor, chosen: Sequence[str]) -> dict[str, Row]:
    """For each id, key or name that stands for one project that the actor can open."""
    found = {row.id: row for row in projects_with_ids(actor, filter(is_id, chosen))}
    for text in chosen[:MOST_OFFERED]:
        if not is_id(text):
            with suppress(NotFound, Invalid):
                found[text] = find_project(actor, text)
    return found


def chosen_lists(actor: Actor, chosen: Sequence[str]) -> dict[str, Row]:
    return {row.id: row for row in actor.all(_LISTS_WITH_IDS, ids=chosen)}


def search_projects(actor: Actor, text: str, limit: int = MOST_FOUND) -> Choices:
    """Those with each word in their key or name. The very key or name, then the shortest."""
    actor.require(Permission.PROJECT_LIST)
    return _search(actor, _projects_matching, text, limit)


def search_lists(actor: Actor, text: str) -> Choices:
    """Those with each word in their name, or in their project's key or name."""
    return _search(actor, _lists_matching, text, MOST_FOUND)


def _likeliest_projects(actor: Actor) -> Choices:
    """Where the person has been, what they have joined, and then the first by name."""
    first = projects_by_name(actor, limit=MOST_OFFERED + 1)
    visits = recent_visits(actor) if actor.may(Permission.PROJECT_LIST) and first[1:] else []
    ids = [visit.place.project_id for visit in visits[:_MOST_OF_A_KIND]]
    known = {project.id: project for project in first}
    if more := len(first) > MOST_OFFERED:
        ids += [row.project_id for row in actor.all(_JOINED)]
        known |= {project.id: project for project in projects_with_ids(actor, ids)}
    ranked = dict.fromkeys((*ids, *known))
    return Choices([known[each] for each in ranked if each in known][:MOST_OFFERED], more)


def _search(actor: Actor, matching: Callable[[int], Query], text: str, limit: int) -> Choices:
    if not (words := fold(text).replace("/", " ").split()[:_MOST_WORDS]):
        return Choices([], more=False)
    each = {f"word{n}": word for n, word in enumerate(words)}
    exact = {"key": words[0].upper(), "name": fold(text.strip())}
    rows = actor.all(matching(len(words)), limit=limit + 1, **exact, **each)
    return Choices(rows[:limit], len(rows) > limit)


@cache
def _tags_by_project(way: str) -> Query:
    columns = (*tags.c["id", "name", "folded", "project_id"], _PROJECT_FOLDED)
    return Query(
        WAYS[way]
        .join(tags, tags.c.project_id == projects.c.id)
        .with_only_columns(*columns)
        .where(projects.c.trashed_at.is_(None), tags.c.trashed_at.is_(None))
        .order_by(projects.c.folded, projects.c.id)
        .limit(bindparam("limit"))
    )


@cache
def _projects_matching(words: int) -> Query:
    return _matching(_PROJECTS, words, [projects.c.folded], [projects.c.id])


@cache
def _lists_matching(words: int) -> Query:
    names = [projects.c.folded, lists.c.folded]
    return _matching(_OPEN_LISTS, words, names, [projects.c.id, lists.c.id])


def _matching(
    rows: Select[Any], words: int, names: Sequence[ColumnElement[str]], ties: Iterable[Any]
) -> Query:
    text: ColumnElement[str] = func.lower(projects.c.key, type_=Text)
    for name in names:
        text = text + literal(" ", Text) + name
    has_key = projects.c.key == bindparam("key")
    exact = [(name == bindparam("name")).desc() for name in names]
    # "Web site" is first a name, and only then the key WEB and a word.
    best = [has_key.desc(), *exact] if words == 1 else [*exact, has_key.desc()]
    return Query(
        rows.where(*(contains(text, f"word{n}") for n in range(words)))
        .order_by(*best, func.length(projects.c.folded), projects.c.folded, *ties)
        .limit(bindparam("limit"))
    )
