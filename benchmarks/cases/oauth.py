from urllib.parse import urlencode

from alianhub.agents.apps.approvals import NewClient, register_client
from alianhub.work.inputs import parse
from benchmarks.cases import PAGE_CASES, Case, Samples, Visit

_BACK = "http://127.0.0.1/callback"


def _consent(samples: Samples) -> Visit:
    if not samples.workspace.select("SELECT id FROM oauth_clients"):
        with samples.acting("owner") as owner:
            wanted = {"name": "Sample app", "redirectUris": _BACK, "scopes": ["tasks:read"]}
            register_client(owner, parse(NewClient, wanted))
    query = {
        "response_type": "code",
        "client_id": samples.any("SELECT id FROM oauth_clients"),
        "redirect_uri": _BACK,
        "scope": "tasks:read",
        "code_challenge": "c" * 43,
        "code_challenge_method": "S256",
    }
    return Visit(f"/oauth/authorize?{urlencode(query)}")


PAGE_CASES += [
    Case("Connect your AI", lambda s: "/ai/connect"),
    Case("Connected apps", lambda s: "/ai/accounts/apps"),
    Case("Instance settings", lambda s: "/settings/instance"),
    Case("Agent clients", lambda s: "/settings/agent-clients"),
    Case("Consent", _consent),
    Case("Whether an AI is connected", lambda s: "/api/v2/api-tokens/ai-connection"),
]
