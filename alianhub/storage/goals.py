"""Goals, their targets, and the lists and tasks that a target counts."""

from datetime import date, datetime

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CLUSTERED, Id, Model, folded_copy, refers_to, table_of
from alianhub.storage.types import Json


class Goal(Model):
    __tablename__ = "goals"
    __table_args__ = (Index(None, "workspace_id", "id"),)

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    owner_id: Mapped[str] = refers_to("users")
    # "private", "people" or "workspace".
    sharing: Mapped[str]
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    due_date: Mapped[date | None]
    archived_at: Mapped[datetime | None]
    trashed_at: Mapped[datetime | None]
    description: Mapped[str] = mapped_column(default="")


class GoalPerson(Model):
    __tablename__ = "goal_people"
    __table_args__ = (Index(None, "goal_id", "user_id", unique=True), CLUSTERED)

    id: Mapped[Id]
    goal_id: Mapped[str] = refers_to("goals")
    user_id: Mapped[str] = refers_to("users")


class Target(Model):
    __tablename__ = "goal_targets"
    __table_args__ = CLUSTERED

    id: Mapped[Id]
    goal_id: Mapped[str] = refers_to("goals", index=True)
    name: Mapped[str]
    # "number", "currency", "boolean" or "tasks".
    kind: Mapped[str]
    weight: Mapped[int] = mapped_column(default=1)
    # As JSON, so that a whole number stays one.
    start: Mapped[float | None] = mapped_column(Json)
    target: Mapped[float | None] = mapped_column(Json)
    current: Mapped[float | None] = mapped_column(Json)
    # For a currency, its code.
    unit: Mapped[str | None]
    done: Mapped[bool | None]
    trashed_at: Mapped[datetime | None]


class TargetSource(Model):
    """One list or one task."""

    __tablename__ = "goal_sources"
    __table_args__ = (
        Index(None, "target_id", "list_id", unique=True),
        Index(None, "target_id", "task_id", unique=True),
        CLUSTERED,
    )

    id: Mapped[Id]
    goal_id: Mapped[str] = refers_to("goals", index=True)
    target_id: Mapped[str] = refers_to("goal_targets")
    list_id: Mapped[str | None] = refers_to("lists")
    task_id: Mapped[str | None] = refers_to("tasks")


goals = table_of(Goal)
goal_people = table_of(GoalPerson)
goal_targets = table_of(Target)
goal_sources = table_of(TargetSource)
