"""Imports: those that were made, and the work of those that are under way."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Index, literal_column, text
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import (
    CLUSTERED,
    CreatedAt,
    Id,
    Model,
    Strings,
    partial_index,
    refers_to,
    table_of,
)
from alianhub.storage.comments import comments
from alianhub.storage.tasks import tasks
from alianhub.storage.types import Json, SortKey

# The `trashed_at` of a row that an import has staged or taken back. The trash does not list it.
UNSEEN = datetime(1970, 1, 1, tzinfo=UTC)
# The `version` of such a task, which puts it at the far end of every index by version.
UNSEEN_VERSION = -1
# Not a range, which would draw SQLite to those indexes.
TASK_PUBLISHED = tasks.c.version != literal_column(str(UNSEEN_VERSION))


class Import(Model):
    """What one file added to one project. Its tasks are seen while it is out of the trash."""

    __tablename__ = "imports"

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    project_id: Mapped[str] = refers_to("projects", index=True)
    file_name: Mapped[str]
    source: Mapped[str]
    # For one of our own exports, the id that the project had there.
    origin: Mapped[str | None] = mapped_column(index=True)
    tasks: Mapped[int]
    closed: Mapped[int]
    comments: Mapped[int]
    trashed_at: Mapped[datetime | None]


class ImportedTask(Model):
    __tablename__ = "imported_tasks"
    __table_args__ = (
        Index(None, "import_id", "task_id"),
        partial_index("old_key", where="old_key IS NOT NULL"),
        CLUSTERED,
    )

    task_id: Mapped[str] = refers_to("tasks", primary_key=True)
    # Its row in `imports` is written last, when the tasks are published.
    import_id: Mapped[str] = mapped_column(SortKey)
    # The same whenever that row of that file is read, so that a second run skips it.
    identity: Mapped[str | None]
    # Its key where it came from, in capitals.
    old_key: Mapped[str | None] = mapped_column(SortKey)


class ImportedThing(Model):
    """A doc, channel, event, dashboard or goal that an export brought, in no project."""

    __tablename__ = "imported_things"
    __table_args__ = (Index(None, "workspace_id", "origin"),)

    row_id: Mapped[str] = mapped_column(SortKey, primary_key=True)
    workspace_id: Mapped[str] = refers_to("workspaces")
    # The id that it had there.
    origin: Mapped[str] = mapped_column(SortKey)


class ImportedHistory(Model):
    """One thing that was done to a task where it came from, or the reason given for a change."""

    __tablename__ = "imported_history"
    __table_args__ = (Index(None, "task_id", "change"),)

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks")
    # Counts the task's changes, from its oldest.
    change: Mapped[int]
    at: Mapped[datetime]
    # Who made it or, if the importer could not vouch for that, the importer.
    made_by: Mapped[str] = refers_to("users")
    # Who made it, as the export named them.
    person: Mapped[str]
    agent_name: Mapped[str | None]
    automated: Mapped[bool]
    # It is shown only to those who can open all of these.
    about_project_ids: Mapped[Strings]
    about_list_ids: Mapped[Strings]
    private_to: Mapped[str | None] = mapped_column(SortKey)
    # As in an Item of journal/describe.py.
    verb: Mapped[str | None]
    noun: Mapped[str | None]
    is_subject: Mapped[bool]
    compares: Mapped[bool]
    reason: Mapped[str | None]
    lines: Mapped[list[dict[str, Any]]] = mapped_column(Json)


class ImportRun(Model):
    """One file on its way in. It is its person's alone, so it is not journalled."""

    __tablename__ = "import_runs"
    __table_args__ = (Index(None, "user_id", "workspace_id", "id"),)

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    user_id: Mapped[str] = refers_to("users")
    file_name: Mapped[str]
    state: Mapped[str] = mapped_column(SortKey)
    # It is to be imported, not only previewed.
    for_real: Mapped[bool] = mapped_column(default=False)
    choices: Mapped[dict[str, Any]] = mapped_column(Json)
    report: Mapped[dict[str, Any] | None] = mapped_column(Json)
    problem: Mapped[str | None]
    rows_staged: Mapped[int] = mapped_column(default=0)
    change_id: Mapped[str | None] = mapped_column(SortKey)
    # Moves while someone works on it. One that stands still has been abandoned.
    touched_at: Mapped[CreatedAt] = mapped_column(index=True)


class UploadPart(Model):
    """A piece of a run's file. It is in the database so that any machine can read it."""

    __tablename__ = "import_uploads"

    id: Mapped[Id]
    run_id: Mapped[str] = refers_to("import_runs", index=True)
    # Compressed, then in base64.
    data: Mapped[str]


class StagedBatch(Model):
    """Rows that a run has written and not published, for the sweep to find."""

    __tablename__ = "import_batches"

    id: Mapped[Id]
    run_id: Mapped[str] = refers_to("import_runs", index=True)
    kind: Mapped[str]
    row_ids: Mapped[Strings]


# Without it, deleting a staged comment would read every comment in search of replies.
_REPLIES = text("reply_to IS NOT NULL")
Index("ix_comments_replies", comments.c.reply_to, sqlite_where=_REPLIES, postgresql_where=_REPLIES)

imports = table_of(Import)
imported_tasks = table_of(ImportedTask)
imported_things = table_of(ImportedThing)
imported_history = table_of(ImportedHistory)
import_runs = table_of(ImportRun)
import_uploads = table_of(UploadPart)
import_batches = table_of(StagedBatch)
