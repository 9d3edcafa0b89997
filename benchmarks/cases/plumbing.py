"""What programs fetch before, and beside, their calls."""

from benchmarks.cases import PAGE_CASES, Case, Samples, Visit

_RESOURCE = "/.well-known/oauth-protected-resource"
_PATHS = (
    "/.well-known/oauth-authorization-server",
    *(_RESOURCE + endpoint for endpoint in ("", "/mcp", "/api/mcp")),
    *("/oauth/arrival", "/mcp/manifest", "/api/openapi.json", "/healthz", "/static/app.css"),
)


def _metrics(samples: Samples) -> Visit:
    return Visit("/metrics", token=samples.workspace.install.settings.metrics_token)


PAGE_CASES += [
    *(Case(path, lambda s, path=path: path) for path in _PATHS),
    *(
        Case(path, lambda s, path=path: Visit(path, 405), "asked for a stream")
        for path in ("/mcp", "/api/mcp")
    ),
    Case("/metrics", _metrics),
]
