"""A person's week, once it has been sent for approval."""

from datetime import date, datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped

from alianhub.storage.base import Id, Model, refers_to, table_of


class Timesheet(Model):
    __tablename__ = "timesheets"
    __table_args__ = (
        Index(None, "user_id", "workspace_id", "monday", unique=True),
        Index(None, "workspace_id", "status", "monday"),
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    user_id: Mapped[str] = refers_to("users")
    monday: Mapped[date]
    # Fixed when it is sent, so that a change of time zone cannot move an entry out of its lock.
    starts_at: Mapped[datetime]
    ends_at: Mapped[datetime]
    # "submitted", "approved", "rejected" or "reopened".
    status: Mapped[str]
    total_minutes: Mapped[int]
    entry_count: Mapped[int]
    submitted_at: Mapped[datetime]
    reviewed_at: Mapped[datetime | None]
    reviewer_id: Mapped[str | None] = refers_to("users")
    sent_back_because: Mapped[str | None]
    note: Mapped[str]
    # It came with an import, and goes if that is undone.
    imported: Mapped[bool | None]


timesheets = table_of(Timesheet)
