"""Running under gunicorn."""

import os
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication

from alianhub.factory import create_app, load_settings, prepare, setup_link
from alianhub.storage.install import Install

THREADS = 4


def gunicorn_options(host: str, port: int, workers: int | None) -> dict[str, Any]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return {
        "bind": _address(host, port),
        "workers": workers or cores or 1,
        "worker_class": "gthread",
        "threads": THREADS,
        # Longer than common clients keep an idle connection, so that they close it first.
        "keepalive": 75,
        "graceful_timeout": 15,
        "control_socket_disable": True,
        "post_worker_init": lambda worker: worker.wsgi.extensions["jobs"].start(),
    }


def on_starting(arbiter: Any) -> None:
    if isinstance(bound := arbiter.cfg.address[0], tuple):
        _default_apiurl(*bound)


def announce(install: Install) -> None:
    print(f"AlianHub is at {install.settings.web_address}", flush=True)
    if (fault := install.settings.issuer_fault) and install.settings.mcp_oauth != "off":
        print(f"MCP_OAUTH stays off. {fault}", flush=True)
    if link := setup_link(install):
        print(f"\nOpen this link to create the owner and a workspace:\n\n  {link}\n", flush=True)


def serve(host: str, port: int, workers: int | None) -> None:
    _default_apiurl(host, port)
    app = create_app()
    announce(prepare(app))
    _Gunicorn(app, gunicorn_options(host, port, workers)).run()


def _default_apiurl(host: str, port: int) -> None:
    if "apiurl" not in load_settings().model_fields_set:
        reachable = "127.0.0.1" if host in ("0.0.0.0", "::", "") else host
        os.environ["APIURL"] = f"http://{_address(reachable, port)}"


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app
