"""Client ID metadata documents: an app's id is an https address where it describes itself."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

import orjson

from alianhub.agents.apps import clients
from alianhub.agents.apps.addresses import is_document_address, is_safe_redirect
from alianhub.agents.apps.clients import Client
from alianhub.errors import Invalid
from alianhub.integrations.http import Unreachable, fetch
from alianhub.settings import Settings
from alianhub.storage.apps import Source
from alianhub.storage.database import Transaction
from alianhub.storage.types import now

MAX_BYTES = 5 * 1024
KEPT_THROUGH_OUTAGE = timedelta(days=7)


def identify(settings: Settings, db: Transaction, client_id: str) -> Client:
    """The app that a person was sent by. Reading its document ends the open transaction."""
    known = clients.find_client(db, client_id)
    if "://" not in client_id:
        if known is None:
            advice = "Remove AlianHub from the app and add it again, or check its client id."
            raise Invalid("This server does not know the app that sent you.", advice)
        return known
    if not is_document_address(settings, client_id):
        raise Invalid(
            "The app's client id cannot be used.",
            "It must be an https address with a path, and no port, user name, query or fragment.",
        )

    document = _pinned(settings, client_id)
    if document is None:
        if not settings.mcp_oauth_client_metadata:
            advice = "An admin can register the app under Settings, Agent clients."
            raise Invalid("This server does not fetch apps' metadata documents.", advice)
        age = now() - known.described_at if known else timedelta.max
        if known and age.total_seconds() < settings.mcp_oauth_client_metadata_cache_seconds:
            return known
        db.commit()
        try:
            document = _download(settings, client_id)
        except Unreachable as problem:
            if known and age < KEPT_THROUGH_OUTAGE:
                return known
            raise _unusable(f"It could not be fetched: {problem.message}.") from None
    client = _described(settings, client_id, document)
    db.start_writing("clients")
    clients.save_client(db, client)
    db.commit()
    return client


def _pinned(settings: Settings, client_id: str) -> Any:
    folder = settings.mcp_oauth_pinned_clients
    for path in sorted(folder.glob("*.json")) if folder else ():
        with suppress(OSError, orjson.JSONDecodeError):
            document = orjson.loads(path.read_bytes())
            if isinstance(document, dict) and document.get("client_id") == client_id:
                return document
    return None


def _download(settings: Settings, address: str) -> Any:
    reply = fetch(settings, address, max_bytes=MAX_BYTES, headers={"Accept": "application/json"})
    # Some publishers answer 403 to whole ranges of cloud addresses, now and then.
    if reply.status >= 500 or reply.status in (403, 408, 429):
        raise Unreachable(f"its server answered {reply.status}")
    if reply.status != 200:
        raise _unusable(f"Its server answered {reply.status}, not 200.")
    if len(reply.body) > MAX_BYTES:
        raise _unusable(f"It is larger than {MAX_BYTES // 1024} KiB.")
    try:
        return orjson.loads(reply.body)
    except orjson.JSONDecodeError:
        raise _unusable("It is not JSON.") from None


def _described(settings: Settings, client_id: str, document: Any) -> Client:
    if not isinstance(document, dict) or document.get("client_id") != client_id:
        raise _unusable("Its client_id is not the address that it came from.")
    if not (name := clients.claimed_name(document)):
        raise _unusable("It has no client_name.")
    preferred = document.get("token_endpoint_auth_method") or "none"
    if "client_secret" in document or str(preferred).startswith("client_secret"):
        raise _unusable("A public document cannot rest on a shared secret.")
    if "none" not in (preferred, *_listed(document, "token_endpoint_auth_methods_supported")):
        raise _unusable("It does not support the token endpoint method none.")
    redirects = [a for a in _listed(document, "redirect_uris") if is_safe_redirect(settings, a)]
    if not redirects:
        raise _unusable("It has no redirect_uris that this server accepts.")
    return Client(
        client_id, Source.DOCUMENT.value, name, redirects, clients.claimed_scopes(document)
    )


def _listed(document: dict[str, Any], name: str) -> list[str]:
    items = document.get(name)
    return [item for item in items if isinstance(item, str)] if isinstance(items, list) else []


def _unusable(why: str) -> Invalid:
    return Invalid("The app's metadata document cannot be used.", why)
