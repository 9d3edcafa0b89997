"""Bringing a database up to date. Needs the application context, where Flask-Migrate lives."""

from alembic import command
from alembic.script.revision import ResolutionError
from alembic.util import CommandError
from flask import current_app

from alianhub.errors import Invalid
from alianhub.storage.install import Install
from alianhub.storage.search import create_index


def migrate(install: Install) -> None:
    try:
        command.upgrade(current_app.extensions["migrate"].migrate.get_config(), "head")
    except CommandError as error:
        if not isinstance(error.__cause__, ResolutionError):
            raise
        raise Invalid("A newer AlianHub has changed this database.", "Upgrade this one.") from None
    with install.database.transaction() as db:
        create_index(db)
    install.scratch.create_tables()
