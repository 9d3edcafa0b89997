"""A week of time: its entries, and sending it for approval."""

from datetime import timedelta

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.web.views import action, page, read_form, read_query, see_other
from alianhub.work.inputs import Day, Input, Name
from alianhub.work.people import list_people
from alianhub.work.tasks.finding import find_task, next_tasks
from alianhub.work.time import stop_timer
from alianhub.work.timesheets import entries, weeks

blueprint = Blueprint("timesheets", __name__, url_prefix="/time")
blueprint.add_app_template_global(entries.running_timers)


class _Shown(Input):
    week: Day | None = None
    person: Name | None = None


class _Logging(entries.NewEntry):
    task: Name


def _shown_week(actor: Actor) -> weeks.Week:
    shown = read_query(_Shown)
    person = entries.whose_time(actor, shown.person)
    return weeks.week_of(actor, person, shown.week or person.today)


def _back() -> ResponseReturnValue:
    shown = read_query(_Shown)
    return see_other(url_for("timesheets.index", week=shown.week, person=shown.person))


@page(blueprint, "")
def index(actor: Actor) -> str:
    week = _shown_week(actor)
    by_task: dict[str | None, list[int]] = {}
    for entry in week.entries:
        by_task.setdefault(entry.task_name, [0] * 7)[week.day_of(entry).weekday()] += (
            entry.minutes or 0
        )
    own = week.person.user_id == actor.user_id
    return render_template(
        "timesheets/index.html",
        week=week,
        by_task=by_task,
        own=own,
        around=(week.monday - timedelta(7), week.monday + timedelta(7)),
        words=weeks.STATUS_WORDS,
        may_review=weeks.may_review(actor, week.person.user_id),
        to_review=weeks.sheets_to_review(actor),
        people=list_people(actor) if actor.is_admin else [],
        suggested=next_tasks(actor, None, "", 20)
        if own and actor.may(Permission.TASK_LIST)
        else [],
    )


@page(blueprint, "/sheets/<sheet_id>")
def sheet(actor: Actor, sheet_id: str) -> ResponseReturnValue:
    found = weeks.find_sheet(actor, sheet_id)
    return see_other(url_for("timesheets.index", week=found.monday, person=found.user_id))


@action(blueprint, "/entries", form_on="timesheets.index")
def log(actor: Actor) -> ResponseReturnValue:
    form = read_form(_Logging)
    entries.log_time(actor, find_task(actor, form.task), form)
    return see_other(url_for("timesheets.index", week=form.date))


@action(blueprint, "/entries/<entry_id>", form_on="timesheets.index")
def change(actor: Actor, entry_id: str) -> ResponseReturnValue:
    if request.form.get("remove"):
        entries.remove_entry(actor, entry_id)
    else:
        entries.change_entry(actor, entry_id, read_form(entries.EntryDetails))
    return _back()


@action(blueprint, "/stop/<task_id>", form_on="timesheets.index")
def stop(actor: Actor, task_id: str) -> ResponseReturnValue:
    stop_timer(actor, find_task(actor, task_id))
    return _back()


@action(blueprint, "/submit", form_on="timesheets.index")
def submit(actor: Actor) -> ResponseReturnValue:
    weeks.submit_week(actor, read_query(_Shown).week or actor.today, read_form(weeks.Sending))
    flash("Sent for approval.")
    return _back()


@action(blueprint, "/review", form_on="timesheets.index")
def review(actor: Actor) -> ResponseReturnValue:
    weeks.review_week(actor, _shown_week(actor), read_form(weeks.Review))
    return _back()
