"""The installation that the running app serves."""

from typing import cast

from flask import current_app

from alianhub.storage.install import Install

EXTENSION = "alianhub"


def current_install() -> Install:
    return cast(Install, current_app.extensions[EXTENSION])
