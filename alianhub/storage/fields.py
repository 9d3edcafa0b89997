"""Custom fields, and what each task holds in them."""

from datetime import datetime
from typing import Any

from sqlalchemy import Double, Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import (
    CLUSTERED,
    Id,
    Model,
    Strings,
    folded_copy,
    partial_index,
    refers_to,
    table_of,
)
from alianhub.storage.types import Json, SortKey


class CustomField(Model):
    __tablename__ = "custom_fields"
    __table_args__ = (
        Index(None, "workspace_id", "project_id"),
        Index(None, "workspace_id", "folded"),
        Index(None, "workspace_id", "type"),
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    # Null: it is company-wide.
    project_id: Mapped[str | None] = refers_to("projects")
    name: Mapped[str]
    folded: Mapped[str] = folded_copy("name")
    type: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    # [{"id": …, "label": …}]
    options: Mapped[list[dict[str, str]]] = mapped_column(Json, default=list)
    # Empty: every type of task.
    task_types: Mapped[Strings]
    function: Mapped[str | None]
    # As it was typed. Its names, in order of first use, stand for `input_ids`.
    expression: Mapped[str | None]
    input_ids: Mapped[Strings]
    created_by: Mapped[str] = refers_to("users")
    # Switched off. Its values are kept.
    trashed_at: Mapped[datetime | None]


class FieldProject(Model):
    """A further project on which a project's field has been put."""

    __tablename__ = "field_projects"
    __table_args__ = (Index(None, "field_id", "project_id", unique=True), CLUSTERED)

    id: Mapped[Id]
    field_id: Mapped[str] = refers_to("custom_fields")
    project_id: Mapped[str] = refers_to("projects", index=True)


class _Held:
    """One value in each form that is needed. All are null once it is cleared."""

    value: Mapped[Any | None] = mapped_column(Json)
    # What it is matched and grouped by.
    key: Mapped[str | None] = mapped_column(SortKey)
    number: Mapped[float | None] = mapped_column(Double)
    # How it read when it was written.
    words: Mapped[str | None]


class FieldValue(_Held, Model):
    __tablename__ = "field_values"
    __table_args__ = (
        Index(None, "task_id", "field_id", unique=True),
        partial_index("field_id", "key", "task_id", where="key IS NOT NULL"),
        partial_index("field_id", "number", "task_id", where="number IS NOT NULL"),
    )

    id: Mapped[Id]
    task_id: Mapped[str] = refers_to("tasks")
    field_id: Mapped[str] = refers_to("custom_fields")


class ComputedValue(_Held, Model):
    """What a formula or a rollup comes to. Derived, so never journalled."""

    __tablename__ = "computed_values"
    __table_args__ = (
        Index(None, "field_id", "key"),
        partial_index("field_id", "number", "task_id", where="number IS NOT NULL"),
        CLUSTERED,
    )

    task_id: Mapped[str] = refers_to("tasks", primary_key=True)
    field_id: Mapped[str] = refers_to("custom_fields", primary_key=True)
    # Why there is no number.
    problem: Mapped[str | None]
    computed_at: Mapped[datetime]


custom_fields = table_of(CustomField)
field_projects = table_of(FieldProject)
field_values = table_of(FieldValue)
computed_values = table_of(ComputedValue)
