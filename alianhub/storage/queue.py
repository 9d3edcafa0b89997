"""Work that waits for an agent."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CreatedAt, Id, Model, partial_index, refers_to, table_of

_WAITING = "finished_at IS NULL AND trashed_at IS NULL"


class QueueItem(Model):
    __tablename__ = "queue_items"
    __table_args__ = (
        partial_index("workspace_id", "id", where=_WAITING),
        partial_index("task_id", "kind", where=_WAITING, unique=True),
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    task_id: Mapped[str] = refers_to("tasks")
    kind: Mapped[str]
    asked_by: Mapped[str | None] = refers_to("users")
    created_at: Mapped[CreatedAt]
    claimed_by: Mapped[str | None] = refers_to("connections")
    # Several roles can share a connection, each with a claim of its own.
    claimed_as: Mapped[str] = mapped_column(default="")
    claimed_until: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    trashed_at: Mapped[datetime | None]
    asked: Mapped[str] = mapped_column(default="")


queue_items = table_of(QueueItem)
