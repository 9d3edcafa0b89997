"""`alianhub doctor`: why an app could not connect."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import click
import orjson

from alianhub.agents.status import switched_off
from alianhub.errors import Invalid
from alianhub.factory import create_app, prepare
from alianhub.integrations.http import Unreachable, fetch
from alianhub.settings import LOOPBACK_HOSTS, Settings

_COLORS = {"ok": "green", "note": "yellow", "FAIL": "red"}


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAIL"]
    text: str


@click.command("doctor")
@click.option("--offline", is_flag=True, help="Check the settings, and do not call the server.")
def command(offline: bool) -> None:
    """Say why an app could not connect. Exits with 1 if something must be fixed."""
    findings = list(_examine(offline))
    for level, text in findings:
        click.echo(f"{click.style(f'{level:4}', fg=_COLORS[level])}  {text}")
    if any(finding.level == "FAIL" for finding in findings):
        raise SystemExit(1)


def _examine(offline: bool) -> Iterator[Finding]:
    try:
        install = prepare(create_app())
    except Invalid as problem:
        yield Finding("FAIL", f"The server cannot start. {problem.sentence}")
        return
    with install.database.transaction() as db:
        settings = install.current_settings(db)
    yield Finding("ok", "The settings are valid, and the database is up to date.")
    yield from _check_settings(settings)
    if settings.accepts_apps and not offline:
        yield from _check_server(settings)


def _check_settings(settings: Settings) -> Iterator[Finding]:
    if settings.mcp_oauth == "off":
        yield Finding("FAIL", "MCP_OAUTH is off, so only personal tokens work.")
        return
    if settings.issuer_fault:
        yield Finding("FAIL", f"{settings.issuer_fault} Put an https proxy in front of it.")
        return
    yield Finding("ok", f"The issuer is {settings.issuer}; apps connect to {settings.mcp_address}")
    if urlsplit(settings.issuer).hostname in LOOPBACK_HOSTS:
        text = "Only this computer can reach that. Claude and ChatGPT need a public https APIURL."
        yield Finding("note", text)
    if settings.issuer.startswith("https:") and not settings.trusted_proxies:
        text = "The address is https, but TRUSTED_PROXIES is 0. Behind a proxy, set it to 1."
        yield Finding("FAIL", text)
    if not settings.mcp_oauth_dcr:
        text = "Registration is off (MCP_OAUTH_DCR), so Cursor and Gemini CLI cannot register."
        yield Finding("note", f"{text} Turn it on under Instance settings.")
    if not settings.mcp_oauth_client_metadata:
        text = "MCP_OAUTH_CLIENT_METADATA is off, so an app must be pinned or registered."
        yield Finding("note", text)
    if not settings.accepts_tokens:
        yield Finding("note", "MCP_OAUTH is only, so personal tokens are refused.")
    for name in switched_off(settings):
        yield Finding("note", f"{name} is off, so apps do not get its tools.")


def _check_server(settings: Settings) -> Iterator[Finding]:
    """Call the issuer as an app would, through whatever stands in front of it."""
    issuer = settings.issuer
    try:
        arrival = _get(settings, "/oauth/arrival")
        faults = list(_lost_on_the_way(settings, arrival))
        for path, key, expected in (
            ("/.well-known/oauth-authorization-server", "issuer", issuer),
            ("/.well-known/oauth-protected-resource/mcp", "resource", settings.mcp_address),
        ):
            if (named := _get(settings, path).get(key)) != expected:
                faults.append(f"The running server's {key} is {named}, not {expected}. Restart it.")
    except Unreachable as problem:
        faults = [f"{issuer} could not be used: {problem.message}."]
    yield from (Finding("FAIL", fault) for fault in faults)
    if not faults:
        yield Finding("ok", "The server answers there, with both discovery documents.")


def _lost_on_the_way(settings: Settings, arrival: dict[str, Any]) -> Iterator[str]:
    seen, wanted = urlsplit(str(arrival.get("origin"))), urlsplit(settings.issuer)
    if seen.scheme != wanted.scheme:
        yield (
            f"Requests arrive as {seen.scheme}. The proxy must send X-Forwarded-Proto, and the "
            "server must run with TRUSTED_PROXIES."
        )
    if seen.netloc != wanted.netloc:
        yield f"Requests arrive for {seen.netloc}. The proxy must pass the Host header on."
    if settings.trusted_proxies and not arrival.get("forwardedFor"):
        yield "The proxy sends no X-Forwarded-For, so all visitors share one rate limit."
    if not arrival.get("authorization"):
        yield "The proxy drops the Authorization header, so no token arrives."


def _get(settings: Settings, path: str) -> dict[str, Any]:
    headers = {"Authorization": "Bearer doctor"}
    url = settings.issuer + path
    reply = fetch(settings, url, max_bytes=65_536, headers=headers, any_address=True)
    try:
        document = orjson.loads(reply.body)
    except orjson.JSONDecodeError:
        document = None
    if not isinstance(document, dict):
        raise Unreachable(f"{path} answered {reply.status} with no JSON; forward every path")
    if reply.status != 200:
        why = str(document.get("error_description", "no reason given")).removesuffix(".")
        raise Unreachable(f"{path} answered {reply.status}: {why}")
    return document
