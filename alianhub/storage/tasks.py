"""Tasks, and what is attached to them."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import (
    CLUSTERED,
    CreatedAt,
    Id,
    Model,
    Strings,
    Version,
    folded_copy,
    partial_index,
    refers_to,
    table_of,
)
from alianhub.storage.types import Json, SortKey


class Task(Model):
    __tablename__ = "tasks"
    __table_args__ = (
        Index(None, "project_id", "number", unique=True),
        Index(None, "workspace_id", "version", "id"),
        Index(None, "project_id", "version", "id"),
        Index(None, "list_id", "version", "id"),
        Index(None, "status_id", "version", "id"),
        Index(None, "workspace_id", "folded", "id"),
        partial_index("parent_id", where="parent_id IS NOT NULL"),
        partial_index("workspace_id", "trashed_at", "id", where="trashed_at IS NOT NULL"),
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    project_id: Mapped[str] = refers_to("projects")
    list_id: Mapped[str] = refers_to("lists")
    status_id: Mapped[str] = refers_to("statuses")
    parent_id: Mapped[str | None] = refers_to("tasks")
    number: Mapped[int]
    version: Mapped[Version]
    archived_at: Mapped[datetime | None]
    trashed_at: Mapped[datetime | None]
    closed_at: Mapped[datetime | None]
    # An agent closed it, and no person has checked the work yet.
    unchecked: Mapped[bool] = mapped_column(default=False)
    checked_by: Mapped[str | None] = refers_to("users")
    title: Mapped[str]
    folded: Mapped[str] = folded_copy("title")
    task_type: Mapped[str]
    priority: Mapped[str]
    assignee_ids: Mapped[Strings]
    start_date: Mapped[date | None]
    due_date: Mapped[date | None]
    estimate_minutes: Mapped[int | None]
    story_points: Mapped[int | None]
    tag_ids: Mapped[Strings]
    watcher_ids: Mapped[Strings]
    # Who answers for it. Null: whoever created it.
    lead_id: Mapped[str | None] = mapped_column(SortKey)
    created_by: Mapped[str] = refers_to("users")
    created_at: Mapped[CreatedAt]
    updated_at: Mapped[CreatedAt]
    # [{"text": …, "done": …}]
    checklist: Mapped[list[dict[str, Any]]] = mapped_column(Json, default=list)
    # Last, because SQLite reads a row from the front and this can be long.
    description: Mapped[str] = mapped_column(default="")


class TaskAssignee(Model):
    """An index over `Task.assignee_ids`, rebuilt whenever the task is written."""

    __tablename__ = "task_assignees"
    __table_args__ = (Index(None, "user_id", "workspace_id", "urgency"), CLUSTERED)

    task_id: Mapped[str] = refers_to("tasks", primary_key=True)
    user_id: Mapped[str] = refers_to("users", primary_key=True)
    workspace_id: Mapped[str] = mapped_column(SortKey)
    # Sorts by priority, then due date. Null once the task needs no more work.
    urgency: Mapped[str | None] = mapped_column(SortKey)


class TaskTag(Model):
    """An index over `Task.tag_ids`, rebuilt whenever they are written."""

    __tablename__ = "task_tags"
    __table_args__ = (Index(None, "tag_id", "task_id"), CLUSTERED)

    task_id: Mapped[str] = mapped_column(
        SortKey, ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True
    )
    tag_id: Mapped[str] = mapped_column(SortKey, primary_key=True)


class TaskLink(Model):
    __tablename__ = "task_links"

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks", index=True)
    kind: Mapped[str]
    url: Mapped[str]
    label: Mapped[str]
    created_by: Mapped[str] = refers_to("users")
    created_at: Mapped[CreatedAt]


class TaskRelation(Model):
    """One link between two tasks, read from `task_id`: it blocks, duplicates or relates to."""

    __tablename__ = "task_relations"
    __table_args__ = (Index(None, "task_id", "other_id", unique=True), CLUSTERED)

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks")
    other_id: Mapped[str] = refers_to("tasks", index=True)
    type: Mapped[str]


class AddedList(Model):
    """A list in which a task shows beside its home list. It gives nobody access."""

    __tablename__ = "added_lists"
    __table_args__ = (Index(None, "task_id", "list_id", unique=True), CLUSTERED)

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks")
    list_id: Mapped[str] = refers_to("lists", index=True)
    added_by: Mapped[str] = refers_to("users")
    added_at: Mapped[CreatedAt]


tasks = table_of(Task)
added_lists = table_of(AddedList)
task_assignees = table_of(TaskAssignee)
task_tags = table_of(TaskTag)
task_links = table_of(TaskLink)
task_relations = table_of(TaskRelation)
