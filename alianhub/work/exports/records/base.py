"""What all records share."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from alianhub.storage.imports import UNSEEN
from alianhub.work.inputs import Name


def among(choices: Any) -> AfterValidator:
    def check(text: str) -> str:
        if text not in choices:
            raise ValueError(f"must be one of: {', '.join(choices)}")
        return text

    return AfterValidator(check)


Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1899, 1, 1, tzinfo=UTC), lt=datetime(3001, 1, 1, tzinfo=UTC))
]
Count = Annotated[int, Field(ge=0, le=1_000_000_000)]
Amount = Annotated[int | float, Field(gt=-1e16, lt=1e16)]
Ids = Annotated[list[Name], Field(max_length=2000)]
Weekdays = Annotated[list[Annotated[int, Field(ge=0, le=6)]], Field(min_length=1, max_length=7)]


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    id: Name


class Person(Record):
    name: Name
    email: str = ""


class InProject(Record):
    project_id: Name


class OnTask(Record):
    task_id: Name


class Signed(Record):
    author_id: Name
    agent_name: Name | None = None
    created_at: Moment


class Trashable(Record):
    # Not a moment before that, which would mark the row as staged.
    trashed_at: Annotated[Moment, Field(gt=UNSEEN)] | None = None
