"""Bringing a database up to date. Needs the application context, where Flask-Migrate lives."""

from alembic import command
from flask import current_app

from alianhub.storage.install import Install
from alianhub.storage.search import create_index


def migrate(install: Install) -> None:
    command.upgrade(current_app.extensions["migrate"].migrate.get_config(), "head")
    with install.database.transaction() as db:
        create_index(db)
    install.scratch.create_tables()
