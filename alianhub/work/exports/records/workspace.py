"""A workspace's settings."""

from typing import Annotated, Literal

from pydantic import Field

from alianhub.access.permissions import Permission
from alianhub.work.exports.records.base import (
    Count,
    Record,
    Weekdays,
    among,
)
from alianhub.work.inputs import ShortName
from alianhub.work.status_settings import COLORS
from alianhub.work.statuses import TYPE_NAMES


class Workspace(Record):
    working_days: Weekdays
    agents_paused: bool
    check_before_done: bool


class Role(Record):
    kind: Literal["member", "guest", "custom"]
    name: ShortName
    permissions: list[Annotated[str, among(list(Permission))]] = Field(max_length=100)


class SpareStatus(Record):
    name: ShortName
    color: Annotated[str, among(COLORS)]


class StartingStatus(SpareStatus):
    type: Annotated[str, among(TYPE_NAMES)]
    position: Count
