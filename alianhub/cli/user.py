"""Commands for accounts."""

import click

from alianhub.factory import create_app, prepare
from alianhub.work.passwords import reset_link


@click.group("user")
def command() -> None:
    """Accounts."""


@command.command("reset-password")
@click.option("--email", required=True, help="Whose password to reset.")
def reset_password(email: str) -> None:
    """Print a link that sets a new password. It works once, for 24 hours."""
    install = prepare(create_app())
    with install.database.transaction() as db:
        link = reset_link(install, db, email)
    click.echo(link)
