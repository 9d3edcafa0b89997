"""The audit log, and Undo."""

from typing import Annotated, Literal

from flask import Blueprint, flash, render_template, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.journal.audit import NEWEST, audit_line, audit_log
from alianhub.journal.change import open_change
from alianhub.journal.undo import undo_change
from alianhub.web.views import action, page, read_query, see_other
from alianhub.work.inputs import Input

blueprint = Blueprint("audit", __name__, url_prefix="/ai/audit")

PAGE_SIZE = 30


class _Shown(Input):
    tab: Literal["all", "agents", "refused", "undone"] = "all"
    before: Annotated[int, Field(ge=0, le=NEWEST)] = NEWEST


@page(blueprint, "")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    lines = audit_log(actor, shown.tab, shown.before, PAGE_SIZE + 1)
    more = len(lines) > PAGE_SIZE
    return render_template("audit/index.html", lines=lines[:PAGE_SIZE], more=more, tab=shown.tab)


@page(blueprint, "/<audit_id>")
def show(actor: Actor, audit_id: str) -> str:
    return render_template("audit/show.html", line=audit_line(actor, audit_id))


@action(blueprint, "/<audit_id>/undo", form_on="audit.show")
def undo(actor: Actor, audit_id: str) -> ResponseReturnValue:
    report = undo_change(actor, audit_id)
    if report.kept:
        flash("Undone in part. What stayed is listed here.", "warning")
        return see_other(url_for("audit.show", audit_id=open_change().id))
    flash("Undone.")
    return see_other(url_for("audit.show", audit_id=audit_id))
