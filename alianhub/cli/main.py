"""The commands."""

import importlib
import pkgutil
from functools import cache
from typing import Any

import click
from flask import Flask
from flask.cli import ScriptInfo
from sqlalchemy.exc import DatabaseError

from alianhub import __version__, cli
from alianhub.cli import server
from alianhub.errors import Problem
from alianhub.factory import create_app
from alianhub.storage.faults import unavailable


def _app_for_db_commands() -> Flask:
    from alianhub.migrating import with_migrations

    return with_migrations(create_app())


@cache
def _other_commands() -> dict[str, click.Command]:
    """A module beside this one adds to the command line by defining `command`."""
    names = (found.name for found in pkgutil.iter_modules(cli.__path__, "alianhub.cli."))
    modules = map(importlib.import_module, names)
    return {m.command.name: m.command for m in modules if hasattr(m, "command")}


class _Commands(click.Group):
    """`serve` loads no other command, since every worker would carry it."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *_other_commands()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name) or _other_commands().get(cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.obj = ScriptInfo(create_app=_app_for_db_commands)
        try:
            return super().invoke(ctx)
        except Problem as problem:
            raise click.ClickException(problem.sentence) from None
        except DatabaseError as error:
            # SQLite may call a full disk an "I/O error".
            fault = unavailable(error.orig)
            cause = f"{fault.message} ({error.orig})" if fault else error.orig
            raise click.ClickException(f"The database cannot be used: {cause}") from None
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise click.ClickException(f"{error.filename}: {error.strerror}") from None
        except Exception as error:
            if fault := unavailable(error):
                raise click.ClickException(f"{fault.message} ({error})") from None
            raise


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """A work tracker that a team can safely hand to AI agents."""


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=4000, type=click.IntRange(1, 65535), show_default=True)
@click.option("--workers", type=click.IntRange(1), help="Default: one for each core.")
def serve(host: str, port: int, workers: int | None) -> None:
    """Bring the database up to date, and serve."""
    server.serve(host, port, workers)
