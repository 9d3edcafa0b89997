"""Bringing a database up to date. Needs the application context, where Flask-Migrate lives."""

from alembic import command
from flask import current_app

from alianhub.storage.install import Install


def migrate(install: Install) -> None:
    command.upgrade(current_app.extensions["migrate"].migrate.get_config(), "head")
    install.scratch.create_tables()
