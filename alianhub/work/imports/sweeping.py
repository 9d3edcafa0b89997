"""Clearing away what a run leaves: its file, and any rows that it staged and never published."""

from datetime import timedelta
from functools import cache

from sqlalchemy import Column, bindparam, delete, exists, or_, select, update

from alianhub.jobs.outbox import Payload, job
from alianhub.journal.kinds import KINDS
from alianhub.storage.attachments import attachments
from alianhub.storage.fields import computed_values
from alianhub.storage.imports import import_batches, import_runs, import_uploads, imported_tasks
from alianhub.storage.install import Install
from alianhub.storage.query import Query, Row, one_of
from alianhub.storage.search import texts
from alianhub.storage.tasks import task_assignees, tasks
from alianhub.storage.types import Moment, now
from alianhub.work.attachments.sweeping import release_files
from alianhub.work.imports.runs import BUSY, RUN, State, move_run

INTERRUPTED = "The import was interrupted, so nothing was imported."
ABANDONED_AFTER, PREVIEW_KEPT, REPORT_KEPT = timedelta(minutes=15), timedelta(1), timedelta(30)

_run_id = bindparam("id", type_=import_runs.c.id.type)
_NEWEST_BATCH = Query(
    select(import_batches)
    .where(import_batches.c.run_id == _run_id)
    .order_by(import_batches.c.id.desc())
    .limit(1)
)
_SOME_PARTS = Query(select(import_uploads.c.id).where(import_uploads.c.run_id == _run_id).limit(5))
# Emptied first, because only an update takes a text's words out of the index.
_UNINDEX = Query(update(texts).where(one_of(texts.c.id, "ids")).values(words=""))
_DERIVED = (task_assignees.c.task_id, computed_values.c.task_id, imported_tasks.c.task_id)
_touched = import_runs.c.touched_at
_STILL = Query(
    select(*import_runs.c["id", "workspace_id", "state", "touched_at"]).where(
        _touched < bindparam("abandoned", type_=Moment),
        or_(
            one_of(import_runs.c.state, "unfinished"),
            _touched < bindparam("expired", type_=Moment),
            exists().where(import_batches.c.run_id == import_runs.c.id),
        ),
    )
)


@cache
def _delete(column: Column[str]) -> Query:
    return Query(delete(column.table).where(one_of(column, "ids")))


def clear_stage(install: Install, run: Row) -> None:
    """Newest first, each batch in a transaction of its own. Published rows are never touched."""
    while True:
        with install.database.transaction() as db:
            db.start_writing(run.workspace_id)
            state = getattr(db.one(RUN, {"id": run.id}), "state", State.DONE)
            batch = db.one(_NEWEST_BATCH, {"id": run.id})
            if state == State.DONE or batch is None:
                db.run(_delete(import_batches.c.run_id), {"ids": [run.id]})
                return
            table, these = KINDS[batch.kind].table, {"ids": batch.row_ids}
            db.run(_UNINDEX, these)
            if table is attachments:
                release_files(db, batch.row_ids)
            for column in (texts.c.id, *(_DERIVED if table is tasks else ()), table.c.id):
                db.run(_delete(column), these)
            db.run(_delete(import_batches.c.id), {"ids": [batch.id]})


@job("clear_import_away")
def clear_away(install: Install, payload: Payload) -> None:
    with install.database.transaction() as db:
        run = db.one(RUN, payload)
    if run is None or run.state not in (State.DONE, State.ENDED):
        return
    clear_stage(install, run)
    while True:
        with db:
            if not (parts := db.all(_SOME_PARTS, payload)):
                return
            db.start_writing(run.workspace_id)
            db.run(_delete(import_uploads.c.id), {"ids": [part.id for part in parts]})


@job("sweep_imports", every=timedelta(minutes=5))
def sweep(install: Install, _payload: Payload) -> None:
    ages = {"abandoned": now() - ABANDONED_AFTER, "expired": now() - REPORT_KEPT}
    with install.database.transaction() as db:
        found = db.all(_STILL, ages | {"unfinished": [*BUSY, State.READY]})
    for run in found:
        if run.state == State.READY and run.touched_at > now() - PREVIEW_KEPT:
            continue
        with db:
            db.start_writing(run.workspace_id)
            if getattr(db.one(RUN, {"id": run.id}), "touched_at", None) != run.touched_at:
                continue
            if run.state not in (State.DONE, State.ENDED):
                why = INTERRUPTED if run.state in BUSY else "It was left for a day, and discarded."
                move_run(db, run.id, State(run.state), State.ENDED, problem=why)
        clear_away.run(install, {"id": run.id})
        if run.state in (State.DONE, State.ENDED) and run.touched_at < ages["expired"]:
            with db:
                db.start_writing(run.workspace_id)
                db.run(_delete(import_runs.c.id), {"ids": [run.id]})
