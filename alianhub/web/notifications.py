"""What a person has been told."""

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.views import action, page, read_query, see_other
from alianhub.work.inputs import Input
from alianhub.work.notifications import mark_read, notices_of, open_notice

blueprint = Blueprint("notifications", __name__, url_prefix="/notifications")

PAGE_SIZE = 30


class _Shown(Input):
    unread: bool = False
    before: str = AFTER_ALL_IDS


@page(blueprint, "")
def index(actor: Actor) -> str:
    shown = read_query(_Shown)
    notices = notices_of(actor, shown.before, PAGE_SIZE + 1, unread=shown.unread)
    return render_template(
        "notifications/index.html",
        notices=notices[:PAGE_SIZE],
        more=len(notices) > PAGE_SIZE,
        unread=shown.unread,
    )


@action(blueprint, "/<notification_id>/open", form_on="notifications.index")
def follow(actor: Actor, notification_id: str) -> ResponseReturnValue:
    return see_other(open_notice(actor, notification_id))


@action(blueprint, "/read", form_on="notifications.index")
def read_all(actor: Actor) -> ResponseReturnValue:
    mark_read(actor, last=request.args.get("through", AFTER_ALL_IDS))
    return see_other(url_for("notifications.index"))
