import io

import pytest
from openpyxl import Workbook

from alianhub.errors import Invalid
from alianhub.storage.imports import import_uploads
from alianhub.work.docs.changing import NewDoc, Place, add_doc
from tests.support.clients import field_value, words
from tests.support.importing import bring, tasks_in
from tests.support.waiting import eventually


def upload(person, content, **fields):
    form = {"csrf_token": field_value(person.get("/import"), "csrf_token"), **fields}
    return person.http.post("/import", data=form, files={"file": ("plan <b>.csv", content)})


def settled(person, path):
    return words(eventually(lambda: "Refresh" not in (page := person.get(path)).headers and page))


def test_upload_map_preview_and_import(team):
    owner = team.person()
    path = upload(owner, "Job,Due,Owner\nPaint,3/4/26,Pat\n", projectId=team.web.id).url.path
    assert "No column holds the tasks' titles" in settled(owner, path)
    assert team.person("admin").get(path).status_code == 404

    form = {"projectId": team.web.id, "column0": "title", "import": "1"}
    owner.submit(path, **form)
    assert "could have the day or the month first" in settled(owner, path)
    owner.submit(path, **(form := form | {"dateOrder": "day_first"}))
    assert "match no member are named in the text: Pat" in settled(owner, path)
    owner.submit(path, **(form := form | {"person0": team.ids["guest"]}))
    assert "Paint To Do Medium 2026-04-03 Sample Guest" in settled(owner, path)
    assert not tasks_in(team, team.web.id)

    owner.submit(path, **form)
    assert "Imported 1 task and 0 comments" in settled(owner, path)
    assert tasks_in(team, team.web.id)["Paint"].assignee_ids == [team.ids["guest"]]
    assert owner.post(path, **form).status_code == 409
    eventually(lambda: not team.rows(import_uploads, run_id=path.rpartition("/")[2]))


def test_a_workbook_is_read_in_another_process_and_can_be_discarded(team):
    book, file, owner = Workbook(), io.BytesIO(), team.person()
    book.active.append(["Title"])
    book.active.append(["From a workbook"])
    book.save(file)
    path = upload(owner, file.getvalue(), newProject="Sheets").url.path
    assert "From a workbook" in settled(owner, path)
    assert "Not imported" in words(owner.submit(f"{path}/discard"))
    assert upload(team.person("guest"), "Title\nA\n", projectId="WEB").status_code == 403


def test_the_rest_of_an_export_is_offered_though_its_tasks_came_before(team):
    team.task()
    with team.acting() as actor:
        add_doc(actor, Place(None, None), NewDoc(title="Handbook"))
    owner = team.person()
    whole = owner.get("/export.json").text
    bring(team, owner.get("/export.json", projectId="WEB").text)
    path = upload(owner, whole).url.path
    assert "Skipped as imported before: 1 task" in settled(owner, path)
    assert 'name="import"' in owner.get(path).text
    with pytest.raises(Invalid, match="does not say its version"):
        bring(team, whole.replace('"version":2,', ""))
