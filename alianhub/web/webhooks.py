"""Settings, Webhooks."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work.webhooks import keeping
from alianhub.work.webhooks.events import TOPICS

blueprint = Blueprint("webhooks", __name__, url_prefix="/settings/webhooks")

PAGE_SIZE = 25


@page(blueprint, "")
def index(actor: Actor) -> str:
    hooks = keeping.webhooks_of(actor)
    return render_template("webhooks/index.html", hooks=hooks, topics=TOPICS)


@action(blueprint, "", form_on="webhooks.index")
def add(actor: Actor) -> ResponseReturnValue:
    # Shown in the answer itself, so that the secret never rests in a cookie or an address.
    return show(actor, *keeping.add_webhook(actor, read_form(keeping.NewWebhook)))


@page(blueprint, "/<webhook_id>")
def show(actor: Actor, webhook_id: str, secret: str | None = None) -> str:
    hook = keeping.find_webhook(actor, webhook_id)
    log = keeping.log_of(actor, hook, request.args.get("before", AFTER_ALL_IDS), PAGE_SIZE + 1)
    return render_template(
        "webhooks/show.html",
        hook=hook,
        secret=secret,
        log=log[:PAGE_SIZE],
        more=len(log) > PAGE_SIZE,
        topics=TOPICS,
    )


@action(blueprint, "/<webhook_id>", form_on="webhooks.show")
def change(actor: Actor, webhook_id: str) -> ResponseReturnValue:
    hook = keeping.find_webhook(actor, webhook_id)
    keeping.change_webhook(actor, hook, read_form(keeping.WebhookDetails))
    return _back(webhook_id, "Saved.")


@action(blueprint, "/<webhook_id>/<any(on, off):to>", form_on="webhooks.show")
def switch(actor: Actor, webhook_id: str, to: str) -> ResponseReturnValue:
    keeping.switch_webhook(actor, keeping.find_webhook(actor, webhook_id), on=to == "on")
    return _back(webhook_id, f"It is {to}.")


@action(blueprint, "/<webhook_id>/secret", form_on="webhooks.show")
def renew_secret(actor: Actor, webhook_id: str) -> ResponseReturnValue:
    secret = keeping.renew_secret(actor, keeping.find_webhook(actor, webhook_id))
    return show(actor, webhook_id, secret)


@action(blueprint, "/<webhook_id>/test", form_on="webhooks.show")
def send_test(actor: Actor, webhook_id: str) -> ResponseReturnValue:
    keeping.send_test(actor, keeping.find_webhook(actor, webhook_id))
    return _back(webhook_id, "A test event is on its way. Reload to see what became of it.")


@action(blueprint, "/<webhook_id>/deliveries/<delivery_id>", form_on="webhooks.show")
def send_again(actor: Actor, webhook_id: str, delivery_id: str) -> ResponseReturnValue:
    keeping.send_again(actor, keeping.find_webhook(actor, webhook_id), delivery_id)
    return _back(webhook_id, "It is on its way again, under the same id.")


@action(blueprint, "/<webhook_id>/remove", form_on="webhooks.show")
def remove(actor: Actor, webhook_id: str) -> ResponseReturnValue:
    keeping.remove_webhook(actor, keeping.find_webhook(actor, webhook_id))
    flash("Removed, with its log.")
    return see_other(url_for("webhooks.index"))


def _back(webhook_id: str, message: str) -> ResponseReturnValue:
    flash(message)
    return see_other(url_for("webhooks.show", webhook_id=webhook_id))
