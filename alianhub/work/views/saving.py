"""Saving, sharing, changing and removing views."""

from collections.abc import Sequence

from sqlalchemy import bindparam, select

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.fields import FIELD
from alianhub.access.permissions import Permission
from alianhub.access.things import PERSON, PROJECT, STATUS, TAG
from alianhub.access.views import VIEW
from alianhub.errors import Conflict, Invalid, Refused
from alianhub.journal import Entry, Field, Kind, Values
from alianhub.journal.describe import spell_day
from alianhub.storage.query import Query, Row
from alianhub.storage.types import fold
from alianhub.storage.views import saved_views
from alianhub.work.fields.columns import sought_value
from alianhub.work.fields.finding import fields_of, find_field, named_among
from alianhub.work.inputs import spell_choice
from alianhub.work.people import find_person
from alianhub.work.projects import find_project
from alianhub.work.statuses import statuses_of
from alianhub.work.tags import find_tag
from alianhub.work.tasks.inputs import PRIORITIES
from alianhub.work.views.finding import url_of, views_of
from alianhub.work.views.inputs import (
    GROUP_CHOICES,
    SORT_CHOICES,
    ByField,
    ScreenView,
    ViewLabel,
    ViewSpec,
)

MAX_VIEWS = 100

_ROW = Query(select(saved_views).where(saved_views.c.id == bindparam("id")))


def _require_saver(actor: Actor, project_id: str, *, shared: bool) -> None:
    """Anyone who sees a project may keep views of their own."""
    allowing = (Permission.VIEW_LIST, *(() if shared else (Permission.PROJECT_DETAILS,)))
    actor.require_any(allowing, find_project(actor, project_id).overrides)


def _require_maker(actor: Actor, view: Row) -> None:
    if view.owner_id != actor.user_id:
        raise Refused("Only the person who saved a view may make it private.")


def _guard(actor: Actor, entry: Entry) -> None:
    # An approver is held to what the call itself demanded.
    if entry.seq and (view := actor.one(_ROW, id=entry.row_id)):
        resharing = "shared" in (entry.old or ())
        _require_saver(actor, view.project_id, shared=view.shared or resharing)
        if resharing:
            _require_maker(actor, view)


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    if not row["trashed_at"]:
        _require_place(actor, row["project_id"], row["name"], row["shared"], row["id"])


VIEW_ROW = Kind(
    saved_views,
    "view",
    subject=VIEW,
    subject_column="id",
    permission=Permission.PROJECT_LIST,
    fields={
        "name": Field("Name"),
        "project_id": Field("Project", names=PROJECT),
        "shared": Field("Shared"),
        "kind": Field("Layout", show=spell_choice),
        "group_by": Field("Grouped by", show=spell_choice),
        "group_field_id": Field("Grouped by", names=FIELD),
        "sort_by": Field("Sorted by", show=spell_choice),
        "sort_field_id": Field("Sorted by", names=FIELD),
        "sort_direction": Field(
            "Order", show={"asc": "Ascending", "desc": "Descending"}.__getitem__
        ),
        "mine": Field("Only the viewer's tasks"),
        "assignee_ids": Field("Assignees", names=PERSON),
        "status_ids": Field("Statuses", names=STATUS),
        "priorities": Field("Priorities", show=lambda names: ", ".join(map(spell_choice, names))),
        "tag_id": Field("Tag", names=TAG),
        "search": Field("Title has"),
        "filter_field_id": Field("Filtered by", names=FIELD),
        "field_test": Field("Which is", show=lambda test: test["words"]),
        "open_only": Field("Only open tasks"),
        "archived": Field("Archived tasks"),
        "subtasks": Field("Subtasks", show=spell_choice),
        "field_ids": Field("Columns", names=FIELD),
        "due": Field("Due", show=spell_choice),
        "due_from": Field("Due from"),
        "due_to": Field("Due by"),
    },
    coupled=(
        frozenset({"group_by", "group_field_id"}),
        frozenset({"sort_by", "sort_field_id"}),
        frozenset({"filter_field_id", "field_test"}),
        frozenset({"due", "due_from", "due_to"}),
    ),
    verbs={"Trashed": "Removed"},
    guard=_guard,
    check=_check,
)


def make_view(actor: Actor, project: Row, spec: ViewSpec) -> tuple[str, list[str]]:
    """Its id, and what was left out because the project has no such status or field.

    It is shared, unless a `ScreenView` says otherwise. A name that is taken raises a Conflict
    whose facts hold that view as `existing`.
    """
    shared = spec.shared if isinstance(spec, ScreenView) else True
    _require_saver(actor, project.id, shared=shared)
    _require_place(actor, project.id, spec.name, shared)
    columns, left_out = _columns(actor, project.id, spec, ())
    own = {"project_id": project.id, "owner_id": actor.user_id, "name": spec.name, "shared": shared}
    return journal.insert(VIEW_ROW, **own, **columns), left_out


def reshape_view(actor: Actor, view: Row, spec: ViewSpec) -> list[str]:
    """Replace what it shows. Returns what was left out."""
    _require_saver(actor, view.project_id, shared=view.shared)
    columns, left_out = _columns(actor, view.project_id, spec, view.assignee_ids)
    journal.update(VIEW_ROW, view.id, **columns)
    return left_out


def relabel_view(actor: Actor, view: Row, label: ViewLabel) -> None:
    _require_saver(actor, view.project_id, shared=view.shared or label.shared)
    if view.shared and not label.shared:
        _require_maker(actor, view)
    _require_place(actor, view.project_id, label.name, label.shared, view.id)
    if label.shared:
        # Renamed before it opens, so that the name it had in private stays its owner's.
        journal.update(VIEW_ROW, view.id, name=label.name)
    journal.update(VIEW_ROW, view.id, name=label.name, shared=label.shared)


def remove_view(actor: Actor, view: Row) -> None:
    _require_saver(actor, view.project_id, shared=view.shared)
    journal.update(VIEW_ROW, view.id, trashed_at=actor.now)


def _require_place(
    actor: Actor, project_id: str, name: str, shared: bool, own_id: str = ""
) -> None:
    others = [v for v in views_of(actor, project_id) if v.shared == shared and v.id != own_id]
    kind = "shared" if shared else "private"
    for view in others:
        if view.folded == fold(name):
            existing = {"id": view.id, "name": view.name, "kind": view.kind}
            raise Conflict(
                f"There is already a {kind} view called {view.name}.",
                "Use that one, or choose another name.",
                existing=existing | {"link": url_of(actor, view.id)},
            )
    if len(others) >= MAX_VIEWS:
        raise Conflict(f"A project has at most {MAX_VIEWS} {kind} views.", "Remove one first.")


def _columns(
    actor: Actor, project_id: str, spec: ViewSpec, named_before: Sequence[str]
) -> tuple[Values, list[str]]:
    fields = fields_of(actor, project_id)
    left_out: list[str] = []

    def ids(part: str, rows: Sequence[Row], texts: Sequence[str]) -> list[str]:
        found = {text: named_among(rows, text) for text in texts}
        left_out.extend(f"{part}: {text}" for text, row in found.items() if row is None)
        return list(dict.fromkeys(row.id for row in found.values() if row))

    def choice(part: str, text: str | None, built_in: Sequence[str]) -> Values:
        # A field called Status is meant by that name; the built-in choice is in lower case.
        if text and text not in built_in and not named_among(fields, text):
            text = fold(text) if fold(text) in built_in else text
        found = ids(f"{part}By", fields, [text]) if text and text not in built_in else []
        plain = text if text in built_in else None
        return {f"{part}_by": plain, f"{part}_field_id": found[0] if found else None}

    # Someone who has left stays in a view that named them.
    people = (t if t in named_before else find_person(actor, t).id for t in spec.assignee_ids)
    screen = spec if isinstance(spec, ScreenView) else ScreenView(name=spec.name)
    return {
        "kind": spec.kind,
        **choice("group", spec.group_by, GROUP_CHOICES),
        **choice("sort", spec.sort_by, SORT_CHOICES),
        "sort_direction": spec.sort_direction,
        "mine": spec.mine or None,
        "assignee_ids": sorted(set(people)),
        "status_ids": ids("statuses", statuses_of(actor, project_id), spec.statuses),
        "priorities": [name for name in PRIORITIES if name in spec.priorities],
        "tag_id": find_tag(actor, project_id, screen.tag).id if screen.tag else None,
        "search": (spec.search or "").strip() or None,
        **_by_field(actor, project_id, screen),
        "open_only": screen.open or None,
        "archived": screen.archived or None,
        "subtasks": spec.subtasks,
        "field_ids": ids("showFieldIds", fields, spec.show_field_ids),
        "due": spec.due,
        "due_from": spec.due_from,
        "due_to": spec.due_to,
    }, left_out


def _by_field(actor: Actor, project_id: str, screen: ScreenView) -> Values:
    if wanted := screen.field_filter():
        return field_test(actor, find_field(actor, project_id, wanted.field_id), screen)
    return {"filter_field_id": None, "field_test": None}


def field_test(actor: Actor, field: Row, asked: ByField) -> Values:
    """A view's columns for it. An option or a person is kept by id, which outlasts a new name."""
    if (wanted := asked.field_filter()) is None:
        raise Invalid(f"Say what {field.name} must hold.")
    test = {name: text for name, text in asked.field_settings().items() if name != "fieldId"}
    if held := sought_value(actor, field, wanted):
        by_id = field.type in ("dropdown", "people")
        test = {"fieldEquals": held.value if by_id else wanted.equals, "words": held.words or ""}
    else:
        days = (("after", wanted.after), ("before", wanted.before))
        test["words"] = " and ".join(f"{side} {spell_day(day)}" for side, day in days if day)
    return {"filter_field_id": field.id, "field_test": test}
