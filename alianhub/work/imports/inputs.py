"""What can be said about an import, its limits, and what it reports."""

from collections import Counter
from typing import Annotated, Literal, get_args

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.errors import TooLarge
from alianhub.work.inputs import BlankIsNull, Input, Name
from alianhub.work.projects import ProjectName

MAX_BYTES, MAX_ROWS = 100 * 1024 * 1024, 200_000
SPLIT = "Split the file."
ANY_SIZE = "On the server, alianhub import takes an AlianHub export of any size."
TOO_LARGE = "An import may be at most 100 MiB."
MAX_WARNINGS, _EXAMPLES = 60, 5

DateOrder = Literal["day_first", "month_first"]
Encoding = Literal["cp1252", "cp1250", "cp1251", "cp1254", "cp932", "gb18030", "cp949", "mac_roman"]
_REGIONS = "Western,Central European,Cyrillic,Turkish,Japanese,Chinese,Korean,Western on a Mac"
ENCODINGS = dict(zip(get_args(Encoding), _REGIONS.split(","), strict=True))


class Mapping(Input):
    date_order: Annotated[DateOrder | None, BlankIsNull] = None
    columns: dict[str, Name] = Field(
        default={}, max_length=2000, description="Header to meaning, as csv_validate lists them."
    )
    people: dict[str, str] = Field(
        default={}, max_length=2000, description="Name in the file to member."
    )


class Choices(Mapping):
    project_id: Annotated[Name | None, BlankIsNull] = None
    new_project: Annotated[ProjectName | None, BlankIsNull] = None
    private: bool = False
    # For a file that is not Unicode.
    encoding: Annotated[Encoding | None, BlankIsNull] = None


class ColumnSeen(TypedDict):
    header: str
    meaning: str
    example: str


class PersonSeen(TypedDict):
    name: str
    userId: str | None


class TaskSeen(TypedDict):
    oldKey: str | None
    title: str
    status: str
    closed: bool
    priority: str
    dueDate: str | None
    estimateMinutes: int | None
    assignees: list[str]
    tags: list[str]
    parent: str | None
    comments: int


class Report(TypedDict):
    source: str
    # Null in a preview of a new project. Of several projects, the first.
    projectId: str | None
    projects: list[str]
    created: int
    skipped: int
    comments: int
    warnings: list[str]
    columns: list[ColumnSeen]
    people: list[PersonSeen]
    # The first few.
    tasks: list[TaskSeen]


def new_report() -> Report:
    return Report(
        source="",
        projectId=None,
        projects=[],
        created=0,
        skipped=0,
        comments=0,
        warnings=[],
        columns=[],
        people=[],
        tasks=[],
    )


def require_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(TOO_LARGE, f"{ANY_SIZE} Import anything else in parts.")


def require_rows(rows: int, limit: int, advice: str = SPLIT) -> None:
    if rows > limit:
        raise TooLarge(f"An import of this kind has at most {limit:,} rows.", advice)


class Warnings:
    """Each kind of trouble once, with how often it came up and the first few places."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}

    def add(self, text: str, example: str = "") -> None:
        self._counts[text] += 1
        examples = self._examples.setdefault(text, [])
        if example and len(examples) <= _EXAMPLES and example[:80] not in examples:
            examples.append(example[:80])

    def lines(self) -> list[str]:
        lines = list(map(self._line, self._counts))
        more = len(lines) - MAX_WARNINGS
        return lines[:MAX_WARNINGS] + ([f"And {more} more of these."] if more > 0 else [])

    def _line(self, text: str) -> str:
        examples = self._examples[text]
        if not examples:
            return f"{text}."
        more = f" and more, {self._counts[text]:,} in all" if len(examples) > _EXAMPLES else ""
        return f"{text}: {'; '.join(examples[:_EXAMPLES])}{more}."
