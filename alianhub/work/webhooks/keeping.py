"""Setting up webhooks, and reading their log. It is for owners and admins, in the browser."""

import ipaddress
import secrets
from base64 import b64encode
from contextlib import suppress
from datetime import timedelta
from typing import Any

from pydantic import Field, HttpUrl
from sqlalchemy import bindparam, delete, select, update

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.visibility import VIEWER_WORKSPACE
from alianhub.errors import Conflict, Invalid, NotFound
from alianhub.integrations.vault import seal
from alianhub.settings import LOOPBACK_HOSTS, Settings
from alianhub.storage.accounts import users
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row, insert_into, with_defaults
from alianhub.storage.types import new_id
from alianhub.storage.webhooks import webhook_deliveries as deliveries
from alianhub.storage.webhooks import webhooks
from alianhub.storage.workspaces import workspaces
from alianhub.work.inputs import Input, Name, OptionalName, ShortName
from alianhub.work.projects import find_project
from alianhub.work.webhooks.delivering import State, deliver, queue
from alianhub.work.webhooks.events import TOPICS, new_event

MAX_WEBHOOKS = 20
FORMER_SECRET_LASTS = timedelta(hours=24)

_ALL = Query(
    select(webhooks, users.c.name.label("owner"), projects.c.name.label("project"))
    .join(users, users.c.id == webhooks.c.owner_id)
    .outerjoin(projects, projects.c.id == webhooks.c.project_id)
    .where(webhooks.c.workspace_id == VIEWER_WORKSPACE)
    .order_by(webhooks.c.id)
)
_LOG = Query(
    select(deliveries)
    .where(deliveries.c.webhook_id == bindparam("id"), deliveries.c.id < bindparam("before"))
    .order_by(deliveries.c.id.desc())
    .limit(bindparam("limit"))
)


class WebhookDetails(Input):
    name: ShortName
    topics: list[Name] = Field(default=[], max_length=len(TOPICS))
    project_id: OptionalName = None
    sends_private: bool = False


class NewWebhook(WebhookDetails):
    url: HttpUrl


def webhooks_of(actor: Actor) -> list[Row]:
    actor.require_admin("manage webhooks")
    return actor.all(_ALL)


def find_webhook(actor: Actor, webhook_id: str) -> Row:
    for hook in webhooks_of(actor):
        if hook.id == webhook_id:
            return hook
    raise NotFound("webhook")


def log_of(actor: Actor, hook: Row, before: str, limit: int) -> list[Row]:
    return actor.all(_LOG, id=hook.id, before=before, limit=limit)


def add_webhook(actor: Actor, new: NewWebhook) -> tuple[str, str]:
    """Its id and its secret. This is the only time that anyone sees the secret."""
    if len(webhooks_of(actor)) >= MAX_WEBHOOKS:
        raise Conflict(f"A workspace has at most {MAX_WEBHOOKS} webhooks.")
    _require_public(actor.settings, new.url)
    secret = _new_secret()
    row: dict[str, Any] = {
        "workspace_id": actor.workspace_id,
        "host": new.url.host,
        "url": seal(actor.settings, str(new.url)),
        "secret": seal(actor.settings, secret),
    }
    row = with_defaults(webhooks, row | _columns(actor, new))
    actor.db.run(insert_into(webhooks), row)
    _record(actor, f"Added the webhook {new.name}, to {new.url.host}.")
    return row["id"], secret


def change_webhook(actor: Actor, hook: Row, details: WebhookDetails) -> None:
    _write(actor, hook, f"Changed the webhook {details.name}.", **_columns(actor, details))


def switch_webhook(actor: Actor, hook: Row, *, on: bool) -> None:
    """Whoever switches it on answers for it from then on."""
    values: dict[str, Any] = {"off_because": f"{actor.name} switched it off."}
    if on:
        values = {"off_because": None, "resting_until": None, "owner_id": actor.user_id}
    _write(actor, hook, f"Switched the webhook {hook.name} {'on' if on else 'off'}.", **values)


def renew_secret(actor: Actor, hook: Row) -> str:
    secret = _new_secret()
    former = {"former_secret": hook.secret, "former_secret_until": actor.now + FORMER_SECRET_LASTS}
    text = f"Replaced the secret of the webhook {hook.name}."
    _write(actor, hook, text, secret=seal(actor.settings, secret), **former)
    return secret


def remove_webhook(actor: Actor, hook: Row) -> None:
    actor.db.run(delete(deliveries).filter_by(webhook_id=hook.id))
    actor.db.run(delete(webhooks).filter_by(id=hook.id))
    _record(actor, f"Removed the webhook {hook.name}.")


def send_test(actor: Actor, hook: Row) -> None:
    data = {"workspaceId": actor.workspace_id}
    queue(actor.db, hook, [new_event("webhook.test", actor.now, data, new_id())])


def send_again(actor: Actor, hook: Row, delivery_id: str) -> None:
    ended = update(deliveries).filter_by(id=delivery_id, webhook_id=hook.id)
    ended = ended.where(deliveries.c.state != State.WAITING.value)
    if not actor.db.run(ended.values(state=State.WAITING.value, attempts=0)):
        raise Conflict("That event is still being sent, or is no longer in the log.")
    deliver.enqueue(actor.db, {"id": delivery_id, "attempts": 0})


def _new_secret() -> str:
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()


def _require_public(settings: Settings, url: HttpUrl) -> None:
    """What can be told from the address alone. Each delivery checks where its name leads."""
    host = (url.host or "").strip("[]")
    if settings.webhooks_allow_private:
        return
    advice = "Whoever runs this server can allow it with WEBHOOKS_ALLOW_PRIVATE."
    private = host in LOOPBACK_HOSTS
    with suppress(ValueError):
        private = not ipaddress.ip_address(host).is_global
    if private and not (settings.outbound_allow_loopback and host in LOOPBACK_HOSTS):
        raise Invalid("That is a private address.", advice, fields=["url"])
    if url.scheme != "https":
        raise Invalid("The address must begin with https://.", advice, fields=["url"])


def _columns(actor: Actor, details: WebhookDetails) -> dict[str, Any]:
    if not details.topics or not TOPICS.keys() >= set(details.topics):
        raise Invalid(f"Tick at least one of: {', '.join(TOPICS)}.", fields=["topics"])
    project = details.project_id and find_project(actor, details.project_id)
    if project and project.private and not details.sends_private:
        raise Invalid(f"{project.name} is private.", "Tick private work too, or nothing is sent.")
    return {
        "name": details.name,
        "topics": details.topics,
        "project_id": project.id if project else None,
        "sends_private": details.sends_private,
        "owner_id": actor.user_id,
    }


def _write(actor: Actor, hook: Row, text: str, **values: Any) -> None:
    actor.db.run(update(webhooks).filter_by(id=hook.id).values(values))
    _record(actor, text)


def _record(actor: Actor, text: str) -> None:
    any_on = any(not hook.off_because for hook in webhooks_of(actor))
    actor.db.run(update(workspaces).filter_by(id=actor.workspace_id).values(has_webhooks=any_on))
    journal.record_event(actor, "webhook_change", text)
