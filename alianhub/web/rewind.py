"""Rewinding a connection."""

from datetime import datetime, timedelta
from typing import Annotated

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import Field, NaiveDatetime

from alianhub.access.actor import Actor
from alianhub.agents import taking_back
from alianhub.errors import Invalid
from alianhub.journal.change import open_change
from alianhub.web.views import action, page, read_query, see_other, take_turn
from alianhub.work.inputs import Input, Name

blueprint = Blueprint("rewind", __name__, url_prefix="/ai/rewind")

_Local = Annotated[NaiveDatetime, Field(gt=datetime(2000, 1, 1), lt=datetime(3000, 1, 1))]  # noqa: DTZ001


class _Chosen(Input):
    agent: Name | None = None
    # In the person's time zone.
    since: _Local | None = None

    def moment(self, actor: Actor) -> datetime:
        if self.since is None:
            return actor.now.astimezone(actor.zone) - timedelta(hours=1)
        return self.since.replace(tzinfo=actor.zone)


@page(blueprint, "")
def index(actor: Actor) -> str:
    chosen, preview, obstacle = read_query(_Chosen), None, None
    if chosen.agent and chosen.since:
        actor = take_turn()
        try:
            preview = taking_back.preview_rewind(actor, chosen.agent, chosen.moment(actor))
        except Invalid as problem:
            obstacle = problem.sentence
        actor.db.rollback()
    return render_template(
        "rewind/index.html",
        agents=taking_back.connections_in_view(actor),
        agent=chosen.agent,
        since=f"{chosen.moment(actor):%Y-%m-%dT%H:%M:%S}",
        preview=preview,
        obstacle=obstacle,
    )


@action(blueprint, "", form_on="rewind.index")
def apply(actor: Actor) -> ResponseReturnValue:
    chosen, digest = read_query(_Chosen), request.form.get("digest", "")
    report = taking_back.rewind(actor, chosen.agent or "", chosen.moment(actor), digest)
    flash("Rewound, except what is listed here." if report.kept else "Rewound.")
    return see_other(url_for("audit.show", audit_id=open_change().id))
