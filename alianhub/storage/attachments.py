"""Stored files, the tasks that they are attached to, and what is said in them."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CreatedAt, Id, Model, partial_index, refers_to, table_of


class StoredFile(Model):
    """Written before its bytes are, so that no file is ever in the store without a row."""

    __tablename__ = "stored_files"
    __table_args__ = (partial_index("sweep_at", where="sweep_at IS NOT NULL"),)

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    # The connection or person that sent it, who alone can attach it.
    sender_id: Mapped[str]
    # The same whenever that sender sends those bytes, so that a retry is the same call.
    receipt: Mapped[str] = mapped_column(index=True)
    # Its bytes are all in the store.
    whole: Mapped[bool] = mapped_column(default=False)
    # When to see whether anything wants it. Null once it is known to be attached, or is purged.
    sweep_at: Mapped[datetime | None]
    size: Mapped[int]
    sha256: Mapped[str]
    media_type: Mapped[str]
    width: Mapped[int | None]
    height: Mapped[int | None]
    preview_type: Mapped[str | None]
    preview_size: Mapped[int | None]


class Attachment(Model):
    __tablename__ = "attachments"
    __table_args__ = (
        Index(None, "task_id", "id"),
        partial_index("restorable_until", "file_id", where="restorable_until IS NOT NULL"),
    )

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks")
    file_id: Mapped[str] = refers_to("stored_files", index=True)
    name: Mapped[str]
    # The file's own, repeated so that history and approval cards can show it.
    size: Mapped[int]
    created_by: Mapped[str] = refers_to("users")
    agent_name: Mapped[str | None]
    created_at: Mapped[CreatedAt]
    trashed_at: Mapped[datetime | None]
    # Set by each removal. One from before files were purged has none, so its file stays.
    restorable_until: Mapped[datetime | None]


class Transcript(Model):
    __tablename__ = "transcripts"

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks")
    attachment_id: Mapped[str] = refers_to("attachments", index=True)
    trashed_at: Mapped[datetime | None]
    # Empty until its job is done.
    text: Mapped[str] = mapped_column(default="")


class SpeechJob(Model):
    __tablename__ = "speech_jobs"
    __table_args__ = (Index(None, "state", "id"),)

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    user_id: Mapped[str] = refers_to("users")
    # Null for a recording that is on no task. Then the job holds the text, and goes with its file.
    transcript_id: Mapped[str | None] = refers_to("transcripts", index=True)
    file_id: Mapped[str] = refers_to("stored_files", index=True)
    language: Mapped[str | None]
    state: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    # Whoever runs it keeps moving this forward.
    leased_until: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]
    error: Mapped[str | None]
    text: Mapped[str | None]


stored_files = table_of(StoredFile)
attachments = table_of(Attachment)
transcripts = table_of(Transcript)
speech_jobs = table_of(SpeechJob)
