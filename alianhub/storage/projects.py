"""Projects, with their people, statuses and lists."""

from datetime import date, datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import (
    CLUSTERED,
    CreatedAt,
    Id,
    Model,
    Strings,
    folded_copy,
    refers_to,
    table_of,
)
from alianhub.storage.types import Json


class Project(Model):
    __tablename__ = "projects"
    __table_args__ = (
        Index(None, "workspace_id", "key", unique=True),
        Index(None, "workspace_id", "folded"),
        Index(None, "workspace_id", "private", "folded"),
        CLUSTERED,
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    key: Mapped[str]
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    private: Mapped[bool] = mapped_column(default=False)
    trashed_at: Mapped[datetime | None]
    # {role id: {permission key: allowed}}, where this project differs from the role.
    overrides: Mapped[dict[str, dict[str, bool]] | None] = mapped_column(Json)
    agents_done: Mapped[str] = mapped_column(default="approval")
    agents_mode: Mapped[str] = mapped_column(default="single_task")
    agents_paused: Mapped[bool] = mapped_column(default=False)
    # Its "project manager": whether agents are offered its queue.
    queue_on: Mapped[bool] = mapped_column(default=False)
    agents_at_once: Mapped[int] = mapped_column(default=3)
    # How many tasks one connection changes in ten minutes before the next waits. Null: any number.
    agents_brake: Mapped[int | None]
    # Days of the week, from 0 for Sunday. Null: the workspace's.
    working_days: Mapped[list[int] | None] = mapped_column(Json)
    # Only ever grows, so a task's key is never given out twice.
    last_task_number: Mapped[int] = mapped_column(default=0)
    task_types: Mapped[Strings]
    due_date: Mapped[date | None]
    created_by: Mapped[str] = refers_to("users")
    created_at: Mapped[CreatedAt]
    description: Mapped[str] = mapped_column(default="")


class ProjectMember(Model):
    __tablename__ = "project_members"
    __table_args__ = (
        Index(None, "project_id", "user_id", unique=True),
        Index(None, "user_id", "id"),
        CLUSTERED,
    )

    id: Mapped[Id]
    project_id: Mapped[str] = refers_to("projects")
    user_id: Mapped[str] = refers_to("users")


class Status(Model):
    __tablename__ = "statuses"
    __table_args__ = CLUSTERED

    id: Mapped[Id]
    project_id: Mapped[str] = refers_to("projects", index=True)
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    type: Mapped[str]
    color: Mapped[str]
    position: Mapped[int]
    trashed_at: Mapped[datetime | None]


class Tag(Model):
    __tablename__ = "tags"
    __table_args__ = CLUSTERED

    id: Mapped[Id]
    project_id: Mapped[str] = refers_to("projects", index=True)
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    # #RRGGBB
    color: Mapped[str]
    trashed_at: Mapped[datetime | None]


class Folder(Model):
    """Holds lists and, at the top level, subfolders."""

    __tablename__ = "folders"
    __table_args__ = CLUSTERED

    id: Mapped[Id]
    project_id: Mapped[str] = refers_to("projects", index=True)
    parent_id: Mapped[str | None] = refers_to("folders")
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    trashed_at: Mapped[datetime | None]


class TaskList(Model):
    """Where a task lives. Tools call it a sprint, whatever its kind."""

    __tablename__ = "lists"
    __table_args__ = CLUSTERED

    id: Mapped[Id]
    project_id: Mapped[str] = refers_to("projects", index=True)
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    private: Mapped[bool] = mapped_column(default=False)
    # Set on a personal list, which nobody else opens, whatever their role.
    owner_id: Mapped[str | None] = refers_to("users")
    folder_id: Mapped[str | None] = refers_to("folders")
    # "list", "sprint" or "backlog".
    kind: Mapped[str] = mapped_column(default="list")
    # For a sprint: "planned", "active" or "closed".
    state: Mapped[str | None]
    start_date: Mapped[date | None]
    end_date: Mapped[date | None]
    # Story points in the sprint when it started, and done when it closed.
    committed_points: Mapped[int | None]
    completed_points: Mapped[int | None]
    completed_at: Mapped[datetime | None]
    archived_at: Mapped[datetime | None]
    trashed_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]


class ListMember(Model):
    __tablename__ = "list_members"
    __table_args__ = (Index(None, "list_id", "user_id", unique=True), CLUSTERED)

    id: Mapped[Id]
    list_id: Mapped[str] = refers_to("lists")
    user_id: Mapped[str] = refers_to("users")


projects = table_of(Project)
project_members = table_of(ProjectMember)
statuses = table_of(Status)
tags = table_of(Tag)
folders = table_of(Folder)
lists = table_of(TaskList)
list_members = table_of(ListMember)
