"""What a person is told."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CreatedAt, Id, Model, partial_index, refers_to, table_of
from alianhub.storage.types import SortKey


class Notification(Model):
    __tablename__ = "notifications"
    __table_args__ = (
        Index(None, "user_id", "workspace_id", "id"),
        partial_index("workspace_id", "user_id", "id", where="read_at IS NULL"),
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    user_id: Mapped[str] = refers_to("users")
    # Shown only while its reader can open this thing.
    subject_kind: Mapped[str]
    subject_id: Mapped[str] = mapped_column(SortKey)
    text: Mapped[str]
    # Where it leads, when that is not the subject's own page.
    path: Mapped[str | None]
    read_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]


notifications = table_of(Notification)
