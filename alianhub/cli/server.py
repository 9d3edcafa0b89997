"""Running under gunicorn."""

import multiprocessing
import os
import socket
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.process import BaseProcess
from typing import Any, cast

from flask import Flask
from gunicorn.app.base import BaseApplication

from alianhub.cli.gunicorn_setup import SERVED_AT, address, gunicorn_options, note_served_at
from alianhub.cli.stopped import mark_serving
from alianhub.edge.context import EXTENSION
from alianhub.errors import Invalid
from alianhub.factory import create_app, load_settings, prepare, setup_link
from alianhub.settings import Settings
from alianhub.storage.install import Install
from alianhub.storage.query import Query


def app_to_serve() -> Flask:
    if SERVED_AT in os.environ and "apiurl" not in load_settings().model_fields_set:
        os.environ["APIURL"] = os.environ[SERVED_AT]
    app = create_app()
    install: Install = app.extensions[EXTENSION]
    mark_serving(install.settings)
    # In a process of its own, so that no worker inherits what migrating loads.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as apart:
        apart.submit(_prepare, install.settings).result()
    _announce(install)
    Query.keeps_statements = False
    return app


def _prepare(settings: Settings) -> None:
    try:
        prepare(create_app(settings))
    finally:
        threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's orphan would wait for ever, holding the port and the data folder's lock."""
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(1)


def _announce(install: Install) -> None:
    print(f"AlianHub is at {install.settings.web_address}", flush=True)
    if (fault := install.settings.issuer_fault) and install.settings.mcp_oauth != "off":
        print(f"MCP_OAUTH stays off. {fault}", flush=True)
    if link := setup_link(install):
        print(f"\nOpen this link to create the owner and a workspace:\n\n  {link}\n", flush=True)


def serve(host: str, port: int, workers: int | None) -> None:
    note_served_at("http", host, port)
    _require_free(host, port)
    _Gunicorn(app_to_serve(), gunicorn_options(host, port, workers)).run()


def _require_free(host: str, port: int) -> None:
    """Checked first, so as not to migrate under a running server or print a link to it."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
    except OSError as error:
        raise Invalid(
            f"Cannot listen on {address(host, port)}: {error.strerror}.",
            "Choose another --port or --host.",
        ) from None


class _Gunicorn(BaseApplication):  # type: ignore[misc]
    def __init__(self, app: Flask, options: dict[str, Any]) -> None:
        self._app, self._options = app, options
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        return self._app
