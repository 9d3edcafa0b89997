"""What an app calls by itself: discovery, registration, tokens and revocation."""

from collections.abc import Callable
from functools import wraps

from flask import Blueprint, Response, request
from werkzeug.exceptions import RequestEntityTooLarge

from alianhub.access.permissions import Endpoint
from alianhub.agents.apps import clients
from alianhub.agents.connections import offered_scopes
from alianhub.edge import guards
from alianhub.edge.context import current_install
from alianhub.edge.guards import json_response
from alianhub.errors import Invalid, NotFound, Problem, TooLarge, TooMany
from alianhub.oauth.server import AUTH_METHODS, GRANT_TYPES, Server
from alianhub.settings import Settings

blueprint = Blueprint("oauth", __name__)

# No cookie counts here, so an app that runs in a browser may call from any site.
_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, MCP-Protocol-Version",
    "Access-Control-Expose-Headers": "WWW-Authenticate, Retry-After",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def require_apps_accepted(settings: Settings) -> None:
    if not settings.accepts_apps:
        raise NotFound("OAuth server", settings.issuer_fault or "MCP_OAUTH is off.")


@blueprint.before_request
def _admit() -> None:
    install, caller = current_install(), str(request.remote_addr)
    guards.require_own_host(install.settings, request.environ.get("HTTP_HOST", ""))
    if request.method == "POST":
        guards.spend_oauth_allowance(install, str(request.endpoint), caller)
    else:
        guards.spend_allowance(install, caller)


@blueprint.after_request
def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


@blueprint.errorhandler(Problem)
def _explain(problem: Problem) -> Response:
    if isinstance(problem, TooMany):
        return guards.busy_response(problem)
    return _error("invalid_request", problem, problem.status)


@blueprint.errorhandler(RequestEntityTooLarge)
def _too_large(_error: Exception) -> Response:
    return _explain(TooLarge("A request may be at most 2 MiB."))


def _error(code: str, problem: Problem, status: int = 400) -> Response:
    return json_response({"error": code, "error_description": problem.sentence}, status)


def _with_server(view: Callable[[Server], Response]) -> Callable[[], Response]:
    """Commits whatever Authlib answers, since refusing a replay ends a connection."""

    @wraps(view)
    def run() -> Response:
        install = current_install()
        request.form  # noqa: B018 - read before a transaction begins, as senders can be slow.
        with install.database.transaction() as db:
            settings = install.current_settings(db)
            require_apps_accepted(settings)
            return view(Server(install, db, settings))

    return run


@blueprint.get("/.well-known/oauth-protected-resource")
@blueprint.get("/.well-known/oauth-protected-resource/mcp")
@blueprint.get("/.well-known/oauth-protected-resource/api/mcp")
@_with_server
def resource_metadata(server: Server) -> Response:
    settings = server.settings
    endpoint = Endpoint.PLANNER if request.path.endswith(Endpoint.PLANNER) else Endpoint.FULL
    return json_response(
        {
            "resource": settings.issuer + endpoint,
            "resource_name": "AlianHub",
            "authorization_servers": [settings.issuer],
            "scopes_supported": offered_scopes(settings, endpoint),
            "bearer_methods_supported": ["header"],
        }
    )


@blueprint.get("/.well-known/oauth-authorization-server")
@_with_server
def server_metadata(server: Server) -> Response:
    settings, issuer = server.settings, server.settings.issuer
    documents = settings.mcp_oauth_client_metadata or bool(settings.mcp_oauth_pinned_clients)
    metadata = {
        "issuer": issuer,
        "authorization_endpoint": f"{issuer}/oauth/authorize",
        "token_endpoint": f"{issuer}/oauth/token",
        "revocation_endpoint": f"{issuer}/oauth/revoke",
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "scopes_supported": offered_scopes(settings),
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "client_id_metadata_document_supported": documents,
        "authorization_response_iss_parameter_supported": settings.mcp_oauth_advertise_iss,
    }
    if settings.mcp_oauth_dcr:
        metadata["registration_endpoint"] = f"{issuer}/oauth/register"
    return json_response(metadata)


@blueprint.post("/oauth/token")
@_with_server
def token(server: Server) -> Response:
    return server.create_token_response()


@blueprint.post("/oauth/revoke")
@_with_server
def revoke(server: Server) -> Response:
    return server.create_endpoint_response("revocation")


@blueprint.post("/oauth/register")
def register() -> Response:
    install = current_install()
    with install.database.transaction() as db:
        settings = install.current_settings(db)
    require_apps_accepted(settings)
    if not settings.mcp_oauth_dcr:
        raise NotFound("Registration", "MCP_OAUTH_DCR is off, so an admin has to register the app.")
    try:
        metadata = guards.read_json(request.environ)
        with install.database.transaction() as db:
            client, secret = clients.register_itself(settings, db, metadata)
    except clients.BadRedirect as problem:
        return _error("invalid_redirect_uri", problem)
    except Invalid as problem:
        return _error("invalid_client_metadata", problem)
    registered = {
        "client_id": client.id,
        "client_id_issued_at": int(client.described_at.timestamp()),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": GRANT_TYPES,
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }
    if client.scopes:
        registered["scope"] = " ".join(client.scopes)
    if secret:
        method = metadata.get("token_endpoint_auth_method") or clients.SECRET_METHODS[0]
        registered["token_endpoint_auth_method"] = method
        registered |= {"client_secret": secret, "client_secret_expires_at": 0}
    return json_response(registered, 201)


@blueprint.get("/oauth/arrival")
def arrival() -> Response:
    """How the request looks from here, so that `alianhub doctor` can tell what a proxy lost."""
    return json_response(
        {
            "origin": f"{request.scheme}://{request.host}",
            "forwardedFor": "X-Forwarded-For" in request.headers,
            "authorization": "Authorization" in request.headers,
        }
    )
