"""Time spent on tasks."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import Id, Model, partial_index, refers_to, table_of


class TimeEntry(Model):
    __tablename__ = "time_entries"
    __table_args__ = (
        Index(None, "user_id", "started_at"),
        partial_index(
            "user_id", "task_id", where="minutes IS NULL AND trashed_at IS NULL", unique=True
        ),
    )

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks", index=True)
    user_id: Mapped[str] = refers_to("users")
    started_at: Mapped[datetime]
    # Null while the timer runs.
    minutes: Mapped[int | None]
    billable: Mapped[bool] = mapped_column(default=True)
    trashed_at: Mapped[datetime | None]
    description: Mapped[str] = mapped_column(default="")


time_entries = table_of(TimeEntry)
