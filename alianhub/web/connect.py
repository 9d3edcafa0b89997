"""Connect your AI."""

from urllib.parse import urlsplit

from flask import Blueprint, Response, render_template, request

from alianhub.access.actor import Actor
from alianhub.agents import status
from alianhub.edge.guards import json_response
from alianhub.errors import SignedOut
from alianhub.settings import LOOPBACK_HOSTS
from alianhub.tools.listing import Audience
from alianhub.web.views import current_actor, page

blueprint = Blueprint("connect", __name__)


@page(blueprint, "/ai/connect")
def index(actor: Actor) -> str:
    settings = actor.settings
    return render_template(
        "apps/connect.html",
        settings=settings,
        chosen=request.args.get("app"),
        last_call=status.last_call(actor),
        switched_off=status.switched_off(settings),
        only_local=urlsplit(settings.issuer).hostname in LOOPBACK_HOSTS,
        tools=Audience.widest(settings).tools(),
    )


@blueprint.get("/api/v2/api-tokens/ai-connection")
def state() -> Response:
    try:
        actor = current_actor()
    except SignedOut as problem:
        return json_response({"status": False, "message": problem.message}, problem.status)
    settings, last = actor.settings, status.last_call(actor)
    data = {
        "connected": last is not None,
        "name": last and last.name,
        "via": last and last.via,
        "lastUsedAt": last and actor.local(last.at),
        "address": settings.mcp_address if settings.accepts_apps else None,
        "apps": settings.accepts_apps,
        "tokens": settings.accepts_tokens,
        "switchedOff": status.switched_off(settings),
    }
    return json_response({"status": True, "data": data})
