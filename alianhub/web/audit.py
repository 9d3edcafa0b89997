"""The audit log, its export, and Undo."""

from itertools import chain
from typing import Annotated, Literal

from flask import Blueprint, Response, flash, render_template, send_file, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field

from alianhub.access.actor import Actor
from alianhub.agents.taking_back import connections_in_view
from alianhub.journal.audit import NEWEST, AuditLine, audit_line
from alianhub.journal.change import open_change
from alianhub.journal.log import LogFilter, audit_log, in_words, whole_log
from alianhub.journal.undo import undo_change
from alianhub.tools.registry import TOOLS
from alianhub.web.views import action, page, read_query, see_other
from alianhub.work.inputs import Day, Input, Name
from alianhub.work.people import list_people
from alianhub.work.projects import find_project
from alianhub.work.spreadsheets import csv_file

blueprint = Blueprint("audit", __name__, url_prefix="/ai/audit")

_COLUMNS = ("Number", "When", "Person", "Agent", "Action", "Outcome", "Approved by", "Undone")
_MORE_COLUMNS = ("About", "Changes", "Reason", "Notes", "Id")


class _Shown(Input):
    tab: Literal["all", "agents", "approved", "refused", "undone"] = "all"
    agent: Name | None = None
    person: Name | None = None
    project: Name | None = None
    tool: Name | None = None
    outcome: Literal["applied", "waiting", "refused", "declined", "withdrawn"] | None = None
    first_day: Day | None = None
    last_day: Day | None = None
    query: Annotated[str, Field(max_length=200)] | None = None
    before: Annotated[int, Field(ge=0, le=NEWEST)] = NEWEST

    def as_filter(self, actor: Actor) -> LogFilter:
        return LogFilter(
            connection_id=self.agent,
            user_id=self.person,
            project_id=find_project(actor, self.project).id if self.project else None,
            action=self.tool,
            outcome=self.outcome or (None if self.tab in ("all", "agents") else self.tab),
            agents=self.tab == "agents",
            first_day=self.first_day,
            last_day=self.last_day,
            text=self.query,
        )


@page(blueprint, "")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    lines, older = audit_log(actor, shown.as_filter(actor), shown.before)
    return render_template(
        "audit/index.html",
        lines=lines,
        older=older,
        shown=shown,
        agents=connections_in_view(actor),
        people=list_people(actor) if actor.is_admin else [],
        tools=sorted(name for name, tool in TOOLS.items() if tool.rating),
    )


@page(blueprint, "/export.csv")
def export(actor: Actor) -> Response:
    lines = whole_log(actor, read_query(_Shown).as_filter(actor))
    file = csv_file(chain([(*_COLUMNS, *_MORE_COLUMNS)], (_cells(actor, line) for line in lines)))
    return send_file(file, "text/csv", as_attachment=True, download_name="audit-log.csv", max_age=0)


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


def _cells(actor: Actor, line: AuditLine) -> tuple[object, ...]:
    change, hidden = line.change, line.description.hidden
    changes = [*map(in_words, line.description.items)]
    changes += [f"{hidden} more, to things that you cannot open"] if hidden else []
    return (
        *(change.seq, actor.local(change.at), change.person, change.agent_name, change.action),
        *(change.outcome, change.approver, "yes" if change.undone_by else "no"),
        *(line.subject_name, "\n".join(changes), line.reason, "\n".join(line.notes)),
        # With its prefix, since a spreadsheet reads some bare ids as numbers.
        f"change:{change.id}",
    )
