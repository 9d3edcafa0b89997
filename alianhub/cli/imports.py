"""Importing a file from the command line."""

import json
from pathlib import Path

import click

from alianhub.access.actor import load_person
from alianhub.cli.seats import seat_of
from alianhub.errors import Invalid
from alianhub.factory import create_app, prepare
from alianhub.work.imports.importing import is_export
from alianhub.work.imports.inputs import ENCODINGS, Choices, Report, require_size
from alianhub.work.imports.running import carry_out, run_uploaded
from alianhub.work.imports.runs import State, find_run, open_run
from alianhub.work.inputs import parse


def _run_uploaded(context: click.Context, _option: click.Parameter, run_id: str | None) -> None:
    if run_id:
        run_uploaded(prepare(create_app()), run_id)
        context.exit()


def _pairs(_context: click.Context, option: click.Parameter, given: list[str]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter(f"write it as {option.metavar}")
    return {name: value for name, _, value in (each.rpartition("=") for each in given)}


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--email", required=True, help="Who imports it.")
@click.option("--new-project", help="The name of a project to make.")
@click.option("--project", help="The key of a project to add to.")
@click.option("--private", is_flag=True, help="Make the new project private.")
@click.option("--date-order", type=click.Choice(["day_first", "month_first"]))
@click.option("--encoding", type=click.Choice(list(ENCODINGS)), help="If it is not Unicode.")
@click.option("--column", "columns", multiple=True, callback=_pairs, metavar="HEADER=MEANING")
@click.option("--person", "people", multiple=True, callback=_pairs, metavar="NAME=EMAIL")
@click.option("--workspace", help="A workspace's id or name, for a person who is in several.")
@click.option("--dry-run", is_flag=True, help="Say what it would add, and add nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
# How the server hands a large upload to a process of its own.
@click.option("--uploaded", hidden=True, is_eager=True, expose_value=False, callback=_run_uploaded)
def command(
    file: Path,
    email: str,
    new_project: str | None,
    project: str | None,
    private: bool,
    date_order: str | None,
    encoding: str | None,
    columns: dict[str, str],
    people: dict[str, str],
    workspace: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Import from Jira, Linear, Asana, ClickUp, Trello, a spreadsheet or an AlianHub export."""
    with file.open("rb") as opened:
        if not is_export(opened):
            require_size(file.stat().st_size)
    if new_project and project:
        raise Invalid("Give --new-project or --project, not both.")
    target = {"newProject": new_project, "projectId": project, "private": private}
    choices = parse(
        Choices,
        target
        | {"dateOrder": date_order, "encoding": encoding, "columns": columns, "people": people},
    )
    install = prepare(create_app())
    with install.database.transaction() as db:
        workspace_id, user_id = seat_of(db, email, workspace)
        db.start_writing(workspace_id)
        actor = load_person(install, db, workspace_id, user_id)
        run = find_run(actor, open_run(actor, file.name, choices, State.WORKING))
    with file.open("rb") as opened:
        report = carry_out(
            install, run, opened, for_real=not dry_run, afterwards=State.ENDED, any_export=True
        )
    with db:
        audit_id = find_run(actor, run.id).change_id
    if as_json:
        click.echo(json.dumps({**report, "auditId": audit_id, "dryRun": dry_run}))
    else:
        _tell(report, dry_run=dry_run)


def _tell(report: Report, *, dry_run: bool) -> None:
    into = f" to {', '.join(report['projects'])}" if report["projects"] else ""
    added = f"{report['created']:,} tasks and {report['comments']:,} comments"
    click.echo(f"{'Would add' if dry_run else 'Added'} {added} from {report['source']}{into}.")
    if report["skipped"]:
        click.echo(f"{report['skipped']:,} tasks were imported before, and are skipped.")
    for warning in report["warnings"]:
        click.echo("  " + "".join(filter(str.isprintable, warning)))
