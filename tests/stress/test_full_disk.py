"""A real filesystem that runs out of room."""

import errno
import random
import shutil
import subprocess

import pytest

from alianhub.storage.comments import comments
from tests.conftest import UNLIMITED
from tests.support.clients import Person, words
from tests.support.commands import fails, succeeds
from tests.support.files import upload, uploaded
from tests.support.rest import problem, rest
from tests.support.server import Server
from tests.support.team import PASSWORD, Team

pytestmark = pytest.mark.privileged


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("It needs the right to mount a tmpfs.")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def server(disk, tmp_path):
    """Always on SQLite. Its log is on another disk, and files may take all of this one."""
    given = {"ALIANHUB_DATA_DIR": str(disk / "data"), "FILES_MIN_FREE_MB": "0"}
    with Server(tmp_path, UNLIMITED | given, 2) as running:
        yield running


def fill(disk, but=0):
    """Take all the room but so many bytes. Deleting the file gives it back."""
    ballast = disk / "ballast"
    ballast.write_bytes(bytes(shutil.disk_usage(disk).free - but))
    if not but:
        with pytest.raises(OSError, check=lambda error: error.errno == errno.ENOSPC):
            (disk / "more").write_bytes(b"x")
    return ballast


def comment_until_refused(api, task):
    """The texts that were accepted. SQLite first uses up the room that its own files hold."""
    kept = []
    for number in range(2_000):
        text = f"Comment {number} " + "long " * 400 + "end"
        sent = api.post(f"/tasks/{task.id}/comments", json={"text": text})
        if sent.status_code != 201:
            assert "nothing was saved" in problem(sent, 507)["detail"]
            return kept
        kept.append(text)
    raise AssertionError("The disk never filled.")


def test_reading_goes_on_and_what_was_accepted_is_kept(team, disk):
    agent, api, person, task = team.agent(), rest(team), team.person(), team.task()
    ballast = fill(disk, but=1_000_000)
    kept = comment_until_refused(api, task)
    assert kept

    assert agent.call("task_get", taskId=task.id)["title"] == task.title
    assert agent.call("tasks_search", query=task.title)["tasks"]
    assert task.title in person.read(f"/tasks/{task.id}")
    page = person.post(f"/tasks/{task.id}/comments", text="Words that took a while " * 200)
    assert page.status_code == 507 and "Words that took a while" in words(page)

    ballast.unlink()
    agent.do("task_comment", taskId=task.id, body="Afterwards")
    assert sorted(row.text for row in team.rows(comments)) == sorted([*kept, "Afterwards"])
    Person(team.server.url).sign_in(team.emails["member"], PASSWORD)
    succeeds(team.server, "audit", "verify")


def test_an_upload_or_a_backup_that_does_not_fit_leaves_nothing(team, disk):
    api, content = rest(team), random.Random(1).randbytes(2_000_000)
    team.task()
    path = uploaded(api, content)
    succeeds(team.server, "backup", backup := disk / "backup.zip")
    whole, ballast = backup.read_bytes(), fill(disk, but=1_000_000)
    before = {file for file in disk.rglob("*") if file.is_file()}

    assert "disk is full" in problem(upload(api, content[::-1]), 507)["detail"]
    assert "disk is full" in fails(team.server, "backup", backup)
    assert {file for file in disk.rglob("*") if file.is_file()} == before
    assert backup.read_bytes() == whole and api.get(path).status_code == 200

    ballast.unlink()
    uploaded(api, content[::-1])


def test_a_server_that_has_no_room_to_start_says_so(server, disk):
    team = Team(server)
    agent, task = team.agent(), team.task()
    server.__exit__()
    ballast = fill(disk)
    refused = server.run("serve", "--port", str(server.port))
    assert refused.returncode == 1 and "disk is full" in refused.stderr
    assert "Traceback" not in refused.stderr

    ballast.unlink()
    server.__enter__()
    agent.do("task_comment", taskId=task.id, body="Afterwards")
