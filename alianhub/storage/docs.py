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
    partial_index,
    refers_to,
    table_of,
)


class Page(Model):
    __tablename__ = "pages"
    __table_args__ = (
        Index(None, "workspace_id", "folded"),
        partial_index("workspace_id", "project_id", where="project_id IS NULL"),
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    # Null for a doc of the whole workspace.
    project_id: Mapped[str | None] = refers_to("projects", index=True)
    task_id: Mapped[str | None] = refers_to("tasks", index=True)
    # In the same project. Who can open a doc does not depend on its parent.
    parent_id: Mapped[str | None] = refers_to("pages", index=True)
    # A private doc is its author's alone.
    private: Mapped[bool] = mapped_column(default=False)
    author_id: Mapped[str] = refers_to("users")
    # Set when an agent wrote it for its author. It is then a draft until a person approves it.
    agent_name: Mapped[str | None]
    draft: Mapped[bool] = mapped_column(default=False)
    version: Mapped[Version]
    trashed_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[CreatedAt]
    title: Mapped[str]
    folded: Mapped[str] = folded_copy("title")
    text: Mapped[str] = mapped_column(default="")


class PageVersion(Model):
    """A doc as it was just before `saved_by` changed it."""

    __tablename__ = "page_versions"
    __table_args__ = (Index(None, "page_id", "id"),)

    id: Mapped[Id]
    page_id: Mapped[str] = refers_to("pages")
    saved_by: Mapped[str] = refers_to("users")
    agent_name: Mapped[str | None]
    # Kept while the doc was private, so it stays with `saved_by` when the doc is shared.
    private: Mapped[bool]
    created_at: Mapped[CreatedAt]
    title: Mapped[str]
    text: Mapped[str]


class PageComment(Model):
    __tablename__ = "page_comments"
    __table_args__ = (Index(None, "page_id", "id"),)

    id: Mapped[Id]
    page_id: Mapped[str] = refers_to("pages")
    # For a reply, the first comment of its thread. Only that one is assigned or resolved.
    thread_id: Mapped[str | None] = refers_to("page_comments", index=True)
    author_id: Mapped[str] = refers_to("users")
    agent_name: Mapped[str | None]
    assignee_id: Mapped[str | None] = refers_to("users")
    assigned_by: Mapped[str | None] = refers_to("users")
    resolved: Mapped[bool] = mapped_column(default=False)
    trashed_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]
    text: Mapped[str]


pages = table_of(Page)
page_versions = table_of(PageVersion)
page_comments = table_of(PageComment)
