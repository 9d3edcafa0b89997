"""What can be said about a field, and its limits."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from alianhub.work.fields.formulas import MAX_LENGTH
from alianhub.work.fields.types import AnyValue, FieldType
from alianhub.work.inputs import BlankIsNull, Day, Input, Name, NotBlank, OneLine, OptionalName

MAX_OPTIONS = 30


def _plain(text: Any) -> Any:
    return " ".join(text.split()) if isinstance(text, str) else text


FieldName = Annotated[str, Field(max_length=80), NotBlank, OneLine, AfterValidator(str.strip)]
Label = Annotated[str, Field(max_length=60), BeforeValidator(_plain)]


class FieldSpec(Input):
    name: FieldName
    type: FieldType
    description: Annotated[str, Field(max_length=500)] = ""
    options: list[Label] = Field(default=[], max_length=MAX_OPTIONS)
    function: Annotated[Literal["sum", "avg", "count", "min", "max"] | None, BlankIsNull] = None
    source: OptionalName = None
    expression: Annotated[Annotated[str, Field(max_length=MAX_LENGTH)] | None, BlankIsNull] = None

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        for owner, needs, takes in (
            ("dropdown", "options", ()),
            ("rollup", "function", ("source",)),
            ("formula", "expression", ()),
        ):
            given = {name for name in (needs, *takes) if any(getattr(self, name) or ())}
            if self.type == owner and needs not in given:
                raise ValueError(f"a {owner} needs its {needs}")
            if self.type != owner and given:
                raise ValueError(f"only a {owner} takes {min(given)}")
        if self.function not in (None, "count") and not self.source:
            raise ValueError(f"a rollup by {self.function} needs its source, a number field")
        return self


class FieldDetails(FieldSpec):
    """What the field editor says besides."""

    task_types: list[Name] = Field(default=[], max_length=100)
    # Beside each of `options`, the id of the option that it renames, or "".
    option_ids: list[str] = Field(default=[], max_length=MAX_OPTIONS)


class FirstValue(Input):
    task_id: Name
    field: Name
    value: AnyValue


class FieldFilter(Input):
    field_id: Name
    equals: AnyValue = None
    before: Day | None = None
    after: Day | None = None
