"""Docs. Tools call a doc a page."""

from datetime import datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import (
    CreatedAt,
    Id,
    Model,
    Version,
    folded_copy,
    refers_to,
    table_of,
)


class Page(Model):
    __tablename__ = "pages"
    __table_args__ = (Index(None, "workspace_id", "folded"),)

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    # Null for a doc of the whole workspace.
    project_id: Mapped[str | None] = refers_to("projects", index=True)
    task_id: Mapped[str | None] = refers_to("tasks", index=True)
    # A private doc is its author's alone.
    private: Mapped[bool] = mapped_column(default=False)
    author_id: Mapped[str] = refers_to("users")
    version: Mapped[Version]
    trashed_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[CreatedAt]
    title: Mapped[str]
    folded: Mapped[str] = folded_copy("title")
    text: Mapped[str] = mapped_column(default="")


pages = table_of(Page)
