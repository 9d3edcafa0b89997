"""Home, and every task in the workspace."""

from typing import Literal

from flask import Blueprint, render_template

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.agents.inbox import MAX_COUNTED, list_proposals
from alianhub.agents.proposals import State
from alianhub.agents.status import last_call
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.overview import Overview
from alianhub.web.views import page, read_query
from alianhub.work.notifications import notices_of
from alianhub.work.overview.own import own_work
from alianhub.work.overview.shown import Shown
from alianhub.work.projects import list_projects

blueprint = Blueprint("home", __name__)

TASKS_SHOWN, OTHERS_SHOWN = 8, 5


class _EverythingShown(Shown):
    view: Literal["list", "table"] = "list"


@page(blueprint, "/")
def index(actor: Actor) -> str:
    due, rest = own_work(actor, TASKS_SHOWN) if actor.may(Permission.TASK_LIST) else ([], [])
    waiting = list_proposals(actor, State.WAITING, AFTER_ALL_IDS, MAX_COUNTED)
    own = [proposal for proposal in waiting if proposal.user_id == actor.user_id][:OTHERS_SHOWN]
    sees_projects = actor.may(Permission.PROJECT_LIST)
    return render_template(
        "overview/home.html",
        connected=last_call(actor) is not None,
        due=due,
        rest=rest,
        proposals=own,
        other_proposals=len(waiting) - len(own),
        uncounted=len(waiting) == MAX_COUNTED,
        notices=notices_of(actor, AFTER_ALL_IDS, OTHERS_SHOWN, unread=True),
        projects=list_projects(actor, limit=OTHERS_SHOWN) if sees_projects else [],
    )


@page(blueprint, "/everything")
def everything(actor: Actor) -> str:
    context = Overview(actor, read_query(_EverythingShown)).context()
    return render_template("overview/everything.html", **context)
