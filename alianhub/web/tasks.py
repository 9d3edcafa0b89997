"""The task page, and edits to the task itself."""

from typing import Annotated, Literal

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.access.things import TASK, labels
from alianhub.journal.feed import columns_written_since, in_words
from alianhub.storage.query import Row
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.views import action, page, read_form, read_query, require_unchanged, see_other
from alianhub.work.comments import MENTION, threads_of
from alianhub.work.history import history_of
from alianhub.work.inputs import Input, Name, parse
from alianhub.work.people import names_of, people_of_list
from alianhub.work.places import record_visit
from alianhub.work.projects import find_project
from alianhub.work.statuses import find_status, statuses_of
from alianhub.work.tags import tags_of
from alianhub.work.tasks import changing
from alianhub.work.tasks.added_lists import added_lists_of
from alianhub.work.tasks.brief import brief_of
from alianhub.work.tasks.finding import ancestors_of, find_task, subtasks_of
from alianhub.work.tasks.inputs import (
    PRIORITIES,
    Assignment,
    Checklist,
    NewTask,
    TaskEdits,
    read_checklist,
    spell_checklist,
)
from alianhub.work.tasks.lead import lead_of, set_lead
from alianhub.work.tasks.relations import RELATION_LABELS
from alianhub.work.time import own_minutes, running_timer, start_timer, stop_timer

blueprint = Blueprint("tasks", __name__, url_prefix="/tasks/<task_id>")

THREADS_SHOWN = 50
SUBTASKS_SHOWN = 50
HISTORY_SHOWN = 15

_Seq = Annotated[int, Field(ge=0, lt=2**62)]


class _Shown(Input):
    before: str = AFTER_ALL_IDS
    after_subtask: str = ""
    history: Literal["all", "agents"] = "all"
    # Negative among the imported ones.
    before_change: Annotated[int, Field(gt=-(2**62), lt=2**62)] = 0


class _Seen(Input):
    version: _Seq | None = None


class _NewStatus(Input):
    status: Name


class _Tags(Input):
    tags: list[Name] = Field(default=[], max_length=500)


@page(blueprint, "")
def show(actor: Actor, task_id: str) -> str:
    task, shown = find_task(actor, task_id), read_query(_Shown)
    record_visit(actor, TASK(task.id))
    ancestors = [TASK(ancestor) for ancestor in ancestors_of(task)]
    titles, brief = labels(actor, ancestors), brief_of(actor, task)
    threads = threads_of(actor, task, THREADS_SHOWN + 1, shown.before)
    subtasks = subtasks_of(actor, task, SUBTASKS_SHOWN + 1, shown.after_subtask)
    history = []
    if actor.may(Permission.TASK_ACTIVITY):
        narrowed = shown.history == "agents"
        history = history_of(
            actor, task, HISTORY_SHOWN + 1, shown.before_change, agents_only=narrowed
        )
    lead = lead_of(actor, task)
    people = (*task.assignee_ids, *brief.watcher_ids, task.created_by, brief.checked_by or "")
    return render_template(
        "tasks/show.html",
        task=task,
        brief=brief,
        shown=shown,
        ancestors=[(ref.id, titles[ref]) for ref in ancestors if ref in titles],
        subtasks=subtasks[:SUBTASKS_SHOWN],
        more_subtasks=len(subtasks) > SUBTASKS_SHOWN,
        threads=threads[:THREADS_SHOWN][::-1],
        older_threads=len(threads) > THREADS_SHOWN,
        history=history[:HISTORY_SHOWN],
        older_history=len(history) > HISTORY_SHOWN,
        added_lists=added_lists_of(actor, task),
        statuses=statuses_of(actor, task.project_id),
        task_types=find_project(actor, task.project_id).task_types,
        tags=tags_of(actor, task.project_id),
        people=people_of_list(actor, task.list_id),
        names=names_of(actor, (*people, lead)),
        lead=lead,
        priorities=PRIORITIES,
        relation_labels=RELATION_LABELS,
        checklist_text=spell_checklist(brief.checklist),
        as_typed=lambda text: MENTION.sub(r"@\1", text),
        in_words=in_words,
        timer=running_timer(actor, task),
        minutes=own_minutes(actor, task),
    )


def back_to(task: Row, section: str | None = None) -> ResponseReturnValue:
    return see_other(url_for("tasks.show", task_id=task.id, _anchor=section))


def _as_seen(actor: Actor, task_id: str, *columns: str) -> Row:
    """The task, unless someone has written one of `columns` since the form was shown."""
    task, seen = find_task(actor, task_id), read_form(_Seen).version
    if seen is not None and columns_written_since(actor, TASK(task.id), seen) & set(columns):
        require_unchanged(task)
    return task


def _edit(actor: Actor, task_id: str) -> ResponseReturnValue:
    edits = read_form(TaskEdits)
    task = _as_seen(actor, task_id, *edits.model_fields_set)
    changing.update_task(actor, task, edits)
    return back_to(task)


@action(blueprint, "/edit", form_on="tasks.show")
def edit(actor: Actor, task_id: str) -> ResponseReturnValue:
    return _edit(actor, task_id)


# `part` gives each small form its own address, so that a refusal reopens the right one.
@action(blueprint, "/edit/<part>", form_on="tasks.show")
def edit_part(actor: Actor, task_id: str, part: str) -> ResponseReturnValue:
    return _edit(actor, task_id)


@action(blueprint, "/status", form_on="tasks.show")
def change_status(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    status = find_status(actor, task.project_id, read_form(_NewStatus).status)
    changing.set_status(actor, task, status)
    return back_to(task)


@action(blueprint, "/checked", form_on="tasks.show")
def mark_checked(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    changing.mark_checked(actor, task)
    return back_to(task)


@action(blueprint, "/assignees", form_on="tasks.show")
def assign(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = _as_seen(actor, task_id, "assignee_ids")
    wanted = read_form(Assignment, mode="set", userIds=request.form.getlist("userIds"))
    changing.assign(actor, task, wanted)
    return back_to(task)


@action(blueprint, "/lead", form_on="tasks.show")
def change_lead(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = _as_seen(actor, task_id, "lead_id")
    set_lead(actor, task, request.form.get("lead", ""))
    return back_to(task)


@action(blueprint, "/tags", form_on="tasks.show")
def tag(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = _as_seen(actor, task_id, "tag_ids")
    changing.set_tags(actor, task, read_form(_Tags).tags)
    return back_to(task)


@action(blueprint, "/checklist", form_on="tasks.show")
def write_checklist(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = _as_seen(actor, task_id, "checklist")
    changing.set_checklist(actor, task, read_checklist(request.form.get("lines", "")))
    return back_to(task, "checklist")


@action(blueprint, "/checklist/ticks", form_on="tasks.show")
def tick_checklist(actor: Actor, task_id: str) -> ResponseReturnValue:
    task, ticked = _as_seen(actor, task_id, "checklist"), request.form.getlist("done")
    held = changing.stored(actor, task)["checklist"]
    items = [item | {"done": str(n) in ticked} for n, item in enumerate(held)]
    if added := request.form.get("newItem", "").strip():
        items.append({"text": added})
    changing.set_checklist(actor, task, parse(Checklist, {"items": items}))
    return back_to(task, "checklist")


@action(blueprint, "/watching", form_on="tasks.show")
def watch(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    changing.watch(actor, task, on="on" in request.form)
    return back_to(task)


@action(blueprint, "/subtasks", form_on="tasks.show")
def add_subtask(actor: Actor, task_id: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    changing.create_subtask(actor, task, read_form(NewTask))
    return back_to(task, "subtasks")


@action(blueprint, "/timer/<any(start, stop):verb>", form_on="tasks.show")
def timer(actor: Actor, task_id: str, verb: str) -> ResponseReturnValue:
    task = find_task(actor, task_id)
    (start_timer if verb == "start" else stop_timer)(actor, task)
    return back_to(task)
