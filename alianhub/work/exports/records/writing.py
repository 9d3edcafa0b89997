"""Docs, updates and chat."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from alianhub.work.comments import CommentText
from alianhub.work.docs.changing import Text as DocText
from alianhub.work.exports.records.base import (
    InProject,
    Moment,
    Record,
    Signed,
    Trashable,
)
from alianhub.work.inputs import Name, OneLine, ShortName
from alianhub.work.tasks import inputs as task


class Doc(Signed, Trashable):
    project_id: Name | None = None
    task_id: Name | None = None
    parent_id: Name | None = None
    private: bool
    draft: bool
    updated_at: Moment | None = None
    title: task.Title
    text: DocText


class DocVersion(Record):
    page_id: Name
    saved_by: Name
    agent_name: Name | None = None
    private: bool
    created_at: Moment
    title: task.Title
    text: DocText


class DocComment(Signed):
    page_id: Name
    thread_id: Name | None = None
    assignee_id: Name | None = None
    assigned_by: Name | None = None
    resolved: bool
    text: CommentText


class Update(InProject, Signed):
    text: CommentText


class Space(Record):
    name: ShortName


class Channel(Trashable):
    space_id: Name | None = None
    list_id: Name | None = None
    name: Annotated[str, Field(max_length=100), OneLine]
    private: bool
    created_by: Name

    @model_validator(mode="after")
    def _has_one_place(self) -> Self:
        if bool(self.space_id) == bool(self.list_id) or (self.space_id and not self.name.strip()):
            raise ValueError("it needs either a list, or a space and a name")
        return self


class ChannelMember(Record):
    channel_id: Name
    user_id: Name


class Message(Trashable):
    """A deleted one has no text, and only holds its thread together."""

    room_id: Name
    reply_to: Name | None = None
    author_id: Name
    created_at: Moment
    edited_at: Moment | None = None
    text: Annotated[str, Field(max_length=20_000)]
