"""A file with too many rows is refused before any is read: none of these would be understood."""

import io
import json

import pytest
from openpyxl import Workbook

from alianhub.errors import TooLarge
from alianhub.factory import create_app
from alianhub.work.imports.importing import Importing
from alianhub.work.imports.inputs import Choices, new_report


def workbook(rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def preview(team, content, limit):
    with team.acting("owner") as actor:
        importing = Importing(actor, Choices(projectId="WEB"), report := new_report(), limit)
        importing.run(io.BytesIO(content), "sample", None)
    return report


@pytest.mark.parametrize(
    "content",
    [
        b"Title\n" + b"a\n" * 41,
        workbook([["Title"], *[["a"]] * 80]),
        json.dumps({"lists": [1], "cards": [1] * 41}).encode(),
        json.dumps({"format": "alianhub", "records": [{"record": "task"}] * 41}).encode(),
    ],
    ids=["csv", "xlsx", "trello", "export"],
)
def test_too_many_rows(team, content, monkeypatch):
    monkeypatch.delattr("alianhub.work.imports.spool.Spool.append")
    with pytest.raises(TooLarge, match="at most 40 rows"):
        preview(team, content, 40)


def test_headings_and_blank_rows_do_not_count(team):
    rows = [["Plan"], ["Title", "Status"], *[["", ""]] * 50, *([f"T{n}", ""] for n in range(40))]
    for content in (workbook(rows), "\n".join(map(",".join, rows)).encode()):
        assert preview(team, content, 40)["created"] == 40


@pytest.mark.parametrize(
    ("path", "limit"), [("/import", 100), ("/tasks/WEB-1/attachments", 25), ("/login", 2)]
)
def test_a_form_that_is_too_large_is_told_its_own_limit(team, path, limit):
    client = create_app(team.install.settings).test_client()
    promised = {"CONTENT_LENGTH": str((limit + 1) * 2**20)}
    page = client.post(
        path, content_type="multipart/form-data; boundary=x", environ_overrides=promised
    )
    assert page.status_code == 413 and f"at most {limit} MiB" in page.text
