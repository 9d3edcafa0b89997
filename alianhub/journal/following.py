"""What has changed after a sequence number, among the things that a viewer can open."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import BigInteger, Select, bindparam, literal_column, or_, select, text, union

from alianhub.access.actor import Actor
from alianhub.access.reach import few_projects
from alianhub.access.things import LIST, PAGE, PROJECT, TASK, opens
from alianhub.access.visibility import VIEWER, VIEWER_WORKSPACE, Predicate
from alianhub.journal.audit import CHANGES, AuditLine, changes_with_ids, lines_of
from alianhub.storage.docs import pages
from alianhub.storage.journal import CHANGES_PROJECT, changes, entries
from alianhub.storage.lookups import with_id
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row
from alianhub.storage.types import SortKey

_seq = bindparam("seq", type_=BigInteger)
_SHOWN = (
    with_id(entries.c.subject_kind, "kinds"),
    or_(entries.c.private_to.is_(None), entries.c.private_to == VIEWER),
    opens(entries.c.subject_kind, entries.c.subject_id, (TASK, LIST, PROJECT, PAGE)),
)


def _has_entry(*conditions: Predicate) -> Predicate:
    # Without the offset, PostgreSQL may read every entry, to join them with a few rows.
    return select(entries.c.seq).where(*conditions).offset(literal_column("0")).exists()


def _next_changes(place: Predicate) -> Query:
    order = (entries.c.seq, entries.c.change_id)
    rows: Select[Any] = select(*order).where(place, entries.c.seq > _seq, *_SHOWN).distinct()
    return Query(rows.order_by(*order).limit(bindparam("limit")))


_ANYWHERE = Query(
    CHANGES.where(changes.c.seq > _seq, _has_entry(entries.c.change_id == changes.c.id, *_SHOWN))
    .order_by(changes.c.seq)
    .limit(bindparam("limit"))
)
_IN_PROJECT = _next_changes(entries.c.project_id == bindparam("project_id", type_=SortKey))
_OF_SUBJECTS = _next_changes(with_id(entries.c.subject_id, "ids"))
_CHANGED_PROJECTS = Query(
    select(projects.c.id).where(
        with_id(projects.c.id, "ids"),
        _has_entry(entries.c.project_id == projects.c.id, entries.c.seq > _seq),
    )
)
# What has entries outside these projects: a doc of the whole workspace, and whatever has moved in.
_STRAYS = Query(
    union(
        select(pages.c.id).where(
            pages.c.workspace_id == VIEWER_WORKSPACE, pages.c.project_id.is_(None)
        ),
        select(entries.c.subject_id).where(
            with_id(entries.c.project_id, "ids"), entries.c.seq > _seq, text(CHANGES_PROJECT)
        ),
    )
)


def changes_after(
    viewer: Actor, seq: int, kinds: Collection[str], project_id: str | None, limit: int
) -> list[AuditLine]:
    """Changes to those kinds of thing, oldest first. They are tasks, lists, projects or docs."""
    wanted = {"seq": seq, "kinds": kinds, "limit": limit}
    if project_id:
        found = viewer.all(_IN_PROJECT, project_id=project_id, **wanted)
    elif (few := few_projects(viewer)) is not None:
        found = _in_each(viewer, few, wanted)
    else:
        return lines_of(viewer, viewer.all(_ANYWHERE, **wanted))
    first = sorted(set(found))[:limit]
    return lines_of(viewer, changes_with_ids(viewer, [row.change_id for row in first]))


def _in_each(viewer: Actor, project_ids: list[str], wanted: dict[str, Any]) -> list[Row]:
    """For someone from whom nearly all of the workspace's changes may be hidden."""
    strays = [row.id for row in viewer.all(_STRAYS, ids=project_ids, **wanted)]
    found = viewer.all(_OF_SUBJECTS, ids=strays, **wanted) if strays else []
    for project in viewer.all(_CHANGED_PROJECTS, ids=project_ids, **wanted):
        found += viewer.all(_IN_PROJECT, project_id=project.id, **wanted)
    return found
