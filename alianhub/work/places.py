"""Where a person has been in the web app, so that their agent knows what "here" means."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import null, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import Ref
from alianhub.storage.lookups import with_id
from alianhub.storage.projects import lists, projects
from alianhub.storage.query import Query, Row
from alianhub.storage.tasks import tasks

_VISITS_READ = 30

_project = (projects.c.id.label("project_id"), projects.c.name.label("project_name"))
_list = (lists.c.id.label("list_id"), lists.c.name.label("list_name"))
_PLACES = {
    "project": Query(
        select(projects.c.id, *_project, null().label("list_id")).where(
            with_id(projects.c.id, "ids"), sql.checked(sql.PROJECT_VISIBLE)
        )
    ),
    "list": Query(
        select(lists.c.id, *_project, *_list)
        .select_from(sql.LISTS)
        .where(with_id(lists.c.id, "ids"), sql.checked(sql.LIST_VISIBLE))
    ),
    "task": Query(
        select(tasks.c.id, *_project, *_list, tasks.c.title)
        .select_from(sql.TASKS)
        .where(with_id(tasks.c.id, "ids"), sql.checked(sql.TASK_VISIBLE))
    ),
}


class Visit(NamedTuple):
    kind: str
    place: Row
    at: datetime


def record_visit(actor: Actor, ref: Ref) -> None:
    """Note that the person opened a project, a list or a task. It takes no write lock."""
    actor.install.scratch.visit(_visitor(actor), f"{ref.kind}:{ref.id}")


def recent_visits(actor: Actor) -> list[Visit]:
    """Newest first, without the places that the actor cannot open now."""
    actor.require(Permission.PROJECT_LIST)
    noted = actor.install.scratch.visits(_visitor(actor), _VISITS_READ)
    visits = [(Ref(*place.split(":")), at) for place, at in noted]
    places = {
        Ref(kind, row.id): row
        for kind, query in _PLACES.items()
        if (ids := [ref.id for ref, _ in visits if ref.kind == kind])
        for row in actor.all(query, ids=ids)
    }
    return [Visit(ref.kind, places[ref], at) for ref, at in visits if ref in places]


def _visitor(actor: Actor) -> str:
    return f"{actor.workspace_id}:{actor.user_id}"
