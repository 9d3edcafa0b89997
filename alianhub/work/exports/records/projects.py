"""A project, and how it is laid out."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from alianhub.work.exports.records.base import (
    Count,
    Ids,
    InProject,
    Moment,
    Record,
    Trashable,
    Weekdays,
    among,
)
from alianhub.work.fields.formulas import MAX_LENGTH
from alianhub.work.fields.inputs import MAX_OPTIONS, FieldName, Label
from alianhub.work.fields.types import FieldType
from alianhub.work.github.connection import RepositoryName
from alianhub.work.inputs import Day, Name, NotBlank, OneLine, ShortName
from alianhub.work.projects import ProjectDescription, ProjectKey, ProjectName
from alianhub.work.status_settings import COLORS
from alianhub.work.statuses import TYPE_NAMES


class Project(Record):
    key: ProjectKey
    name: ProjectName
    private: bool
    description: ProjectDescription
    task_types: Annotated[list[ShortName], Field(min_length=1, max_length=100)]
    due_date: Day | None = None
    working_days: Weekdays | None = None
    last_task_number: Count
    created_by: Name
    created_at: Moment
    # The rest is only in an owner's or admin's export.
    overrides: Annotated[dict[Name, dict[Name, bool]], Field(max_length=200)] | None = None
    agents_done: Literal["never", "approval", "yes"] = "approval"
    agents_mode: Literal["single_task", "propose_all"] = "single_task"
    agents_paused: bool = False
    agents_at_once: Annotated[int, Field(ge=1, le=20)] = 3
    agents_brake: Annotated[int, Field(ge=1, le=100)] | None = None
    queue_on: bool = False


class ProjectMember(InProject):
    user_id: Name


class Status(InProject, Trashable):
    name: ShortName
    type: Annotated[str, among(TYPE_NAMES)]
    color: Annotated[str, among(COLORS)]
    position: Count


class Tag(InProject):
    name: ShortName
    color: Annotated[str, Field(pattern="^#[0-9a-fA-F]{6}$")]


class Folder(InProject):
    name: ShortName
    parent_id: Name | None = None


class List(InProject, Trashable):
    name: ShortName
    private: bool
    owner_id: Name | None = None
    folder_id: Name | None = None
    kind: Literal["list", "sprint", "backlog"]
    state: Literal["planned", "active", "closed"] | None = None
    start_date: Day | None = None
    end_date: Day | None = None
    committed_points: Count | None = None
    completed_points: Count | None = None
    completed_at: Moment | None = None
    archived_at: Moment | None = None
    created_at: Moment


class ListMember(Record):
    list_id: Name
    user_id: Name


class Option(BaseModel):
    id: Name
    label: Label


class CustomField(Trashable):
    # The exported projects that have it.
    project_ids: Annotated[list[Name], Field(min_length=1)]
    company_wide: bool = False
    name: FieldName
    type: FieldType
    description: Annotated[str, Field(max_length=500)]
    options: list[Option] = Field(max_length=MAX_OPTIONS)
    task_types: Ids
    function: Literal["sum", "avg", "count", "min", "max"] | None = None
    expression: Annotated[str, Field(max_length=MAX_LENGTH)] | None = None
    input_ids: Ids
    created_by: Name


class Test(BaseModel):
    field: Name
    op: Name
    values: list[bool | Name]


class Automation(InProject):
    name: Annotated[str, Field(max_length=300), NotBlank, OneLine]
    reacts: bool
    trigger: Name
    conditions: list[Test]
    steps: list[dict[str, Any]]


class Repository(InProject):
    name: RepositoryName


POLICY = ("overrides", "queue_on", *(n for n in Project.model_fields if n.startswith("agents_")))
