"""A task, and what is on it."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from alianhub.work.attachments.attaching import FileName
from alianhub.work.comments import CommentText
from alianhub.work.exports.records.base import (
    Count,
    Ids,
    InProject,
    Moment,
    OnTask,
    Record,
    Signed,
    Trashable,
)
from alianhub.work.inputs import Day, Name, ShortName
from alianhub.work.links import WebAddress
from alianhub.work.tasks import inputs as task

# Room for the longest description or checklist.
_Words = Annotated[str, Field(max_length=200_000)]


class Task(InProject, Trashable):
    list_id: Name
    status_id: Name
    parent_id: Name | None = None
    number: Count
    title: task.Title
    description: task.Description
    task_type: ShortName
    priority: task.Priority
    assignee_ids: task.People
    watcher_ids: Ids
    lead_id: Name | None = None
    tag_ids: Ids
    start_date: Day | None = None
    due_date: Day | None = None
    estimate_minutes: task.Estimate = None
    story_points: task.Points = None
    checklist: list[task.ChecklistItem] = Field(max_length=100)
    closed_at: Moment | None = None
    archived_at: Moment | None = None
    unchecked: bool
    checked_by: Name | None = None
    created_by: Name
    created_at: Moment
    old_key: ShortName | None = None

    @model_validator(mode="after")
    def _starts_in_time(self) -> Self:
        if self.start_date and self.due_date and self.start_date > self.due_date:
            raise ValueError("it starts after it is due")
        return self


class Comment(OnTask, Signed):
    reply_to: Name | None = None
    automated: bool | None = None
    edited_at: Moment | None = None
    text: CommentText


class Link(OnTask):
    kind: Literal["pr", "branch", "doc", "url"]
    url: WebAddress
    label: Annotated[str, Field(max_length=500)]
    created_by: Name
    created_at: Moment


class Relation(OnTask):
    other_id: Name
    type: Literal["blocks", "duplicates", "relates_to"]


class AddedList(OnTask):
    list_id: Name
    added_by: Name
    added_at: Moment


class Value(OnTask):
    field_id: Name
    value: bool | int | float | str | Ids
    words: Annotated[str, Field(max_length=20_000)]


class Attachment(OnTask):
    """Its bytes are in the pieces that have its id."""

    name: FileName
    size: Count
    sha256: Name | None = None
    created_by: Name | None = None
    agent_name: Name | None = None
    created_at: Moment | None = None
    transcript: Annotated[str, Field(max_length=5_000_000)] | None = None


class Piece(Record):
    # In base64.
    data: str


class TimeEntry(OnTask):
    user_id: Name
    started_at: Moment
    minutes: Count
    billable: bool
    description: Annotated[str, Field(max_length=2000)]


class Line(BaseModel):
    label: Annotated[str, Field(max_length=500)]
    before: _Words
    after: _Words
    long: bool


class History(OnTask):
    """One thing that a change did to the task, in words, or the reason given for that change."""

    change: Count
    at: Moment
    made_by: Name
    person: Name
    agent_name: Name | None = None
    automated: bool = False
    verb: Name | None = None
    noun: Annotated[str, Field(max_length=500)] | None = None
    is_subject: bool = False
    compares: bool = False
    lines: list[Line] = Field(default=[], max_length=100)
    reason: Annotated[str, Field(max_length=20_000)] | None = None
    about_project_ids: Ids = Field(default=[])
    about_list_ids: Ids = Field(default=[])
    private_to: Name | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.reason or (self.verb and self.noun)):
            raise ValueError("it needs a verb and a noun, or a reason")
        return self
