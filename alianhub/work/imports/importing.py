"""From a file of any known kind to its preview, or to its tasks."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from alianhub.access.actor import Actor
from alianhub.errors import Invalid
from alianhub.storage.query import Row
from alianhub.work.exports.parts import FORMAT
from alianhub.work.fields.finding import fields_of
from alianhub.work.imports.inputs import (
    ANY_SIZE,
    MAX_ROWS,
    SPLIT,
    Choices,
    Report,
    Warnings,
    require_rows,
)
from alianhub.work.imports.loading import Loading
from alianhub.work.imports.reading import tables
from alianhub.work.imports.reading.columns import KEEP, bare
from alianhub.work.imports.reading.documents import Document, is_json
from alianhub.work.imports.reading.items import Item
from alianhub.work.imports.reading.rows import items_of
from alianhub.work.imports.reading.sheets import Sheet
from alianhub.work.imports.reading.trello import TRELLO, Board
from alianhub.work.imports.restoring import Restoring
from alianhub.work.imports.spool import Spool
from alianhub.work.imports.stage import Stage
from alianhub.work.imports.targets import target_of


def is_export(file: IO[bytes]) -> bool:
    """By how ours begin, so that the answer is quick whatever the size."""
    file.seek(0)
    return bool(re.search(rf'"format"\s*:\s*"{FORMAT}"'.encode(), file.read(200)))


class Importing:
    """`report` fills up as it goes, so that after a refusal it still holds the columns."""

    def __init__(
        self,
        actor: Actor,
        choices: Choices,
        report: Report,
        limit: int = MAX_ROWS,
        *,
        any_export: bool = False,
    ) -> None:
        """With `any_export`, the limit on rows does not hold for one of our own exports."""
        self._any_export = any_export
        self._actor, self._choices, self._report, self._limit = actor, choices, report, limit
        self._warnings = Warnings()

    def run(self, file: IO[bytes], file_name: str, stage: Stage | None) -> None:
        """Without a stage, nothing is written."""
        self._file_name, self._stage = file_name, stage
        if tables.is_workbook(file):
            self._table(tables.workbook_lines(file, self._warnings, self._limit))
        elif is_json(file, encoding := self._encoding_of(file)):
            self._document(Document(file, encoding))
        else:
            self._require_few(islice(tables.from_header(tables.csv_lines(file, encoding)), 1, None))
            self._table(tables.csv_lines(file, encoding))
        self._report["warnings"] = self._warnings.lines()

    def run_csv(self, file: IO[bytes], file_name: str, stage: Stage | None) -> None:
        """For text that came as an argument, and so is known to be UTF-8."""
        self._file_name, self._stage = file_name, stage
        self._table(tables.csv_lines(file, "utf-8-sig"))
        self._report["warnings"] = self._warnings.lines()

    def _require_few(self, rows: Iterator[object], advice: str = SPLIT) -> None:
        """Counting takes a fraction of the time that reading does, so too many are refused soon."""
        require_rows(sum(1 for _ in islice(rows, self._limit + 1)), self._limit, advice)

    def _encoding_of(self, file: IO[bytes]) -> str:
        encoding = tables.encoding_of(file)
        if not (encoding.startswith("utf") or self._choices.encoding):
            self._warnings.add(
                "The file is not Unicode, so it was read as Western (cp1252). If its letters look "
                "wrong, choose its encoding"
            )
        return encoding if encoding.startswith("utf") else self._choices.encoding or encoding

    def _table(self, lines: Iterator[tables.Line]) -> None:
        project = target_of(self._actor, self._choices)
        fields = {bare(f.name): f.id for f in fields_of(self._actor, project and project.id)}
        with Spool[tables.Line]() as rows:
            sheet = Sheet(rows, self._actor.zone, self._warnings)
            sheet.load(lines, self._limit)
            self._report["source"] = sheet.source
            self._report["columns"] = sheet.map_columns(self._choices, fields)
            sheet.survey(self._choices)
            if kept := [c["header"] for c in self._report["columns"] if c["meaning"] == KEEP]:
                said = f"These columns are kept in the description: {', '.join(kept)}"
                self._warnings.add(said[:2000])
            self._load(project, items_of(sheet))

    def _document(self, document: Document) -> None:
        if document.first("format") == FORMAT:
            if not self._any_export:
                tasks = (kind for kind in document.each("records.item.record") if kind == "task")
                self._require_few(tasks, ANY_SIZE)
            restoring = Restoring(self._actor, self._choices, self._report, self._warnings)
            restoring.run(document, self._file_name, self._stage)
        elif document.first("cards.item") and document.first("lists.item"):
            self._report["source"] = TRELLO
            self._require_few(document.each("cards.item"))
            board = Board(document, self._actor.zone, self._warnings)
            self._load(target_of(self._actor, self._choices), board.items(), board.statuses)
        else:
            raise Invalid("This JSON is neither a Trello board with cards nor an AlianHub export.")

    def _load(
        self, project: Row | None, found: Iterator[Item], statuses: Sequence[str] = ()
    ) -> None:
        with Spool[Item]() as items:
            for item in found:
                items.append(item)
            loading = Loading(self._actor, project, self._choices, self._report, self._warnings)
            loading.plan(items, statuses)
            if self._stage:
                loading.write(self._stage, self._file_name)
            else:
                loading.preview()
