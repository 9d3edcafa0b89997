"""Checked input, shared by tools and forms so that each limit is stated once."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import cache
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import orjson
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from alianhub.errors import Invalid

MAX_PROBLEMS_NAMED = 5


class Input(BaseModel):
    """Strict, with camelCase names outside, but kind to the ways real clients send values."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _forgive(cls, raw: Any) -> Any:
        if not isinstance(raw, dict):
            return raw
        values, shapes = dict(raw), shapes_of(cls)
        for name, value in raw.items():
            shape = shapes.get(name)
            if isinstance(value, str) and shape in (list, dict):
                with suppress(orjson.JSONDecodeError):
                    value = values[name] = orjson.loads(value)
            if isinstance(value, bool) and shape is int:
                raise ValueError(f"{name}: must be a number, not true or false")
            if shape and _has_nul(value):
                raise ValueError(f"{name}: must not contain a NUL character")
        return values

    def given(self, name: str) -> bool:
        """Whether the caller sent the field at all, even as null."""
        return name in self.model_fields_set


InputT = TypeVar("InputT", bound=Input)


def parse(model: type[InputT], raw: Mapping[str, Any]) -> InputT:
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        details = error.errors(include_url=False, include_input=False)[:MAX_PROBLEMS_NAMED]
        fields = [str(detail["loc"][0])[:50] for detail in details if detail["loc"]]
        raise Invalid("; ".join(map(_explain, details)) + ".", fields=fields) from None


def _explain(detail: ErrorDetails) -> str:
    place = ".".join(str(part)[:50] for part in detail["loc"])
    message = {"extra_forbidden": "unknown argument", "missing": "is required"}.get(
        detail["type"], detail["msg"].removeprefix("Value error, ")
    )
    message = re.sub(r"^(String|Input|List|Value) should", "must", message)
    return f"{place}: {message}" if place else message


@cache
def shapes_of(model: type[Input]) -> dict[str, type]:
    """For each outside name: list, dict, bool, int (any number) or str (anything else)."""
    return {f.alias or name: _shape(f.annotation) for name, f in model.model_fields.items()}


def _shape(annotation: Any) -> type:
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = get_args(annotation)[0]
    base = get_origin(annotation) or annotation
    if base in (list, dict, bool, int):
        return base  # type: ignore[no-any-return]
    if isinstance(base, type) and issubclass(base, BaseModel):
        return dict
    return int if base is float else str


def _has_nul(value: Any) -> bool:
    if isinstance(value, str):
        return "\0" in value
    if isinstance(value, dict):
        return any(map(_has_nul, (*value, *value.values())))
    return isinstance(value, list) and any(map(_has_nul, value))


def spell_choice(choice: str) -> str:
    """A choice such as `this_week`, as people read it."""
    return choice.replace("_", " ").capitalize()


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _one_line(text: str) -> str:
    if text.splitlines() != [text]:
        raise ValueError("must be one line")
    return text


def _day(value: Any) -> date:
    if isinstance(value, str) and re.fullmatch(r"(19|2\d)\d\d-\d\d-\d\d", value, re.ASCII):
        with suppress(ValueError):
            return date.fromisoformat(value)
    raise ValueError("must be a real day from 1900 to 2999, written YYYY-MM-DD")


NotBlank = AfterValidator(_not_blank)
OneLine = AfterValidator(_one_line)
# For a value that can be cleared: some clients cannot send null, so "" means the same.
BlankIsNull = BeforeValidator(lambda value: None if value == "" else value)
AnyCase = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)

Day = Annotated[date, BeforeValidator(_day), WithJsonSchema({"type": "string", "format": "date"})]
# An id, a key or a name. Its length is checked, but is noise in a tool's schema.
Name = Annotated[str, Field(min_length=1, max_length=300), WithJsonSchema({"type": "string"})]
OptionalName = Annotated[Name | None, BlankIsNull]
ShortName = Annotated[str, Field(max_length=100), NotBlank, OneLine]
Reason = Annotated[str, Field(max_length=500)]
