"""Carrying a run out. A large file gets a process of its own, so that no web worker grows."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import IO

from alianhub.access.actor import Actor, load_person
from alianhub.errors import Conflict, Problem
from alianhub.jobs.outbox import Payload, job
from alianhub.journal import Change
from alianhub.storage.install import Install
from alianhub.storage.query import Row
from alianhub.work.imports.importing import Importing
from alianhub.work.imports.inputs import Choices, Report, new_report
from alianhub.work.imports.runs import RUN, State, find_run, move_run, stored, uploaded
from alianhub.work.imports.stage import SteppedStage
from alianhub.work.imports.sweeping import INTERRUPTED, clear_away, clear_stage
from alianhub.work.inputs import parse

# A file of up to this size is read in the worker, unless it is a workbook, which unpacks to more.
_SMALL = 16 * 1024


def queue_run(actor: Actor, run_id: str, choices: Choices, *, for_real: bool) -> None:
    run = find_run(actor, run_id)
    fresh = {"choices": stored(choices), "for_real": for_real, "problem": None, "rows_staged": 0}
    was = State.UPLOADING if run.state == State.UPLOADING and not for_real else State.READY
    if not move_run(actor.db, run.id, was, State.QUEUED, **fresh):
        raise Conflict("This import is under way, or over.")
    _start.enqueue(actor.db, {"id": run.id})


def discard_run(actor: Actor, run_id: str) -> None:
    """One that is being staged stops at its next step."""
    run = find_run(actor, run_id)
    if run.state == State.DONE:
        raise Conflict("It has been imported already.", "Undo it instead.")
    move_run(actor.db, run.id, State(run.state), State.ENDED, problem="It was discarded.")
    clear_away.enqueue(actor.db, {"id": run.id})


@job("start_import", at_once=2)
def _start(install: Install, payload: Payload) -> None:
    with install.database.transaction() as db:
        start = next(uploaded(db, payload["id"]), b"")[: _SMALL + 1]
    if len(start) <= _SMALL and not start.startswith(b"PK"):
        run_uploaded(install, payload["id"])
    else:
        _run_apart(install, payload["id"])


def _run_apart(install: Install, run_id: str) -> None:
    command = [sys.executable, "-m", "alianhub", "import", "--uploaded", run_id]
    if subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode:
        with install.database.transaction() as db:
            if run := db.one(RUN, {"id": run_id}):
                db.start_writing(run.workspace_id)
                for state in (State.QUEUED, State.WORKING):
                    if move_run(db, run_id, state, State.ENDED, problem=INTERRUPTED):
                        clear_away.enqueue(db, {"id": run_id})


def run_uploaded(install: Install, run_id: str) -> None:
    with install.database.transaction() as db:
        run = db.one(RUN, {"id": run_id})
        if run is None:
            return
        db.start_writing(run.workspace_id)
        if not move_run(db, run_id, State.QUEUED, State.WORKING):
            return
        [run] = db.all(RUN, {"id": run_id})
    with tempfile.TemporaryFile() as file, suppress(Problem):
        with db:
            file.writelines(uploaded(db, run_id))
        carry_out(install, run, file, for_real=run.for_real, afterwards=State.READY)


def carry_out(
    install: Install,
    run: Row,
    file: IO[bytes],
    *,
    for_real: bool,
    afterwards: State,
    any_export: bool = False,
) -> Report:
    """For a run that is WORKING. Unless it is imported, it is left in the state `afterwards`."""
    db, report, published = install.database.transaction(), new_report(), False

    def take_turn(rows_staged: int) -> Actor:
        db.start_writing(run.workspace_id)
        progress = {"rows_staged": rows_staged} | ({} if rows_staged else {"report": report})
        if not move_run(db, run.id, State.WORKING, State.WORKING, **progress):
            raise Conflict("The import was stopped, so nothing was imported.")
        return load_person(install, db, run.workspace_id, run.user_id)

    def finish(change: Change | None) -> None:
        nonlocal published
        outcome = {"report": report, "change_id": change.id if change and change.entries else None}
        published = move_run(db, run.id, State.WORKING, State.DONE, **outcome)
        clear_away.enqueue(db, {"id": run.id})

    try:
        with db:
            actor = load_person(install, db, run.workspace_id, run.user_id)
            stage = SteppedStage(actor, run.id, take_turn, finish) if for_real else None
            importing = Importing(actor, parse(Choices, run.choices), report, any_export=any_export)
            importing.run(file, run.file_name, stage)
    except BaseException as error:
        clear_stage(install, run)
        problem = error.sentence if isinstance(error, Problem) else INTERRUPTED
        with db:
            db.start_writing(run.workspace_id)
            move_run(db, run.id, State.WORKING, afterwards, report=report, problem=problem)
        raise
    with db:
        db.start_writing(run.workspace_id)
        if not for_real:
            move_run(db, run.id, State.WORKING, afterwards, report=report)
        elif not published:
            finish(None)
    return report
