"""Other settings for the store, on an app in this process that shares the server's database."""

import hashlib
from base64 import b64encode
from datetime import timedelta
from io import BytesIO

from alianhub.factory import create_app, prepare
from alianhub.integrations.files.store import key_of
from alianhub.jobs.outbox import JOBS
from alianhub.storage.attachments import attachments, stored_files
from alianhub.storage.journal import changes
from alianhub.storage.types import now
from alianhub.work.attachments.sweeping import sweep_files
from tests.support.files import attached
from tests.support.importing import bring
from tests.support.sites import running_site


def client_with(team, **settings):
    client = create_app(team.install.settings.model_copy(update=settings)).test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {team.token()}"
    return client


def send(client, task):
    form = {"file": (BytesIO(b"0123456789"), "digits.txt")}
    return client.post(f"/api/v1/tasks/{task.id}/attachments", data=form)


class Bucket(dict):
    """Pages for a site: PUT and GET, on any path."""

    def get(self, _path, _default):
        return self.answer

    def answer(self, received):
        assert received.headers["Authorization"].startswith("AWS4-HMAC-SHA256 Credential=sample/")
        if received.method == "PUT":
            md5 = b64encode(hashlib.md5(received.body).digest()).decode()
            assert received.headers["Content-MD5"] == md5
            self[received.path] = received.body.decode()
            return 200, "", {}
        if received.path not in self:
            return 404, "<Error><Code>NoSuchKey</Code></Error>", {}
        start = int(received.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        return 206, self[received.path][start:], {}


def test_files_can_live_in_a_bucket(team, tmp_path, monkeypatch):
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with running_site() as site:
        site.pages = Bucket()
        keys = {"s3_access_key_id": "sample", "s3_secret_access_key": "sample secret"}
        client = client_with(team, s3_bucket="hub", s3_endpoint_url=site.url, **keys)
        content = send(client, team.task()).location + "/content"
        [path] = site.pages
        assert not (team.install.settings.alianhub_data_dir / path.removeprefix("/hub/")).exists()
        assert client.get(content).data == b"0123456789"
        assert client.get(content, headers={"Range": "bytes=3-5"}).data == b"345"
        export = client.get("/api/v1/export").data
        with monkeypatch.context() as patch:
            patch.setattr(team, "install", prepare(client.application))
            bring(team, export)
        assert list(site.pages.values()) == ["0123456789"] * 2
        site.pages.clear()
        assert "missing" in client.get(content).json["detail"]
        site.pages = {path: (403, "<Error><Code>AccessDenied</Code></Error>", {})}
        assert client.get(content).status_code == 503


def test_a_full_disk_is_told_and_leaves_nothing(team):
    refused = send(client_with(team, files_min_free_mb=2**40), team.task())
    assert refused.status_code == 507 and "disk is full" in refused.json["detail"]
    assert team.rows(stored_files, workspace_id=team.workspace_id) == []


def test_a_removed_file_is_purged_once_nothing_can_bring_it_back(team):
    task, owner, agent = team.task(), team.person(), team.agent()
    gone, shared, _kept, old = (
        attached(agent, task.id, f"{content.decode()}.txt", content)["attachmentId"]
        for content in (b"gone", b"twin", b"twin", b"old")
    )
    here = {"workspace_id": team.workspace_id}
    files = {file.sha256: file for file in team.rows(stored_files, **here)}
    folder = team.install.settings.alianhub_data_dir

    def kept_after_pruning():
        JOBS["prune_expired"].run(team.install, {})
        sweep_files.run(team.install, {})
        paths = (folder / key_of(file.id) for file in files.values())
        return {path.read_bytes() for path in paths if path.exists()}

    team.force(stored_files, here, sweep_at=None)
    for each in (gone, shared):
        owner.submit(f"/tasks/{task.id}/attachments/{each}/remove")
    long_ago = now() - timedelta(31)
    # As release 0.2.0 left it, whose removed files could be restored at any time.
    team.force(attachments, {"id": old}, trashed_at=long_ago)
    [removed] = team.rows(attachments, id=gone)
    assert round((removed.restorable_until - now()) / timedelta(1)) == 30
    for each in (gone, shared):
        team.force(attachments, {"id": each}, restorable_until=now())
    assert kept_after_pruning() == {b"gone", b"twin", b"old"}, "its removal can still be undone"
    team.force(changes, here, at=long_ago)
    team.force(attachments, {"id": gone}, restorable_until=now() + timedelta(1))
    assert kept_after_pruning() == {b"gone", b"twin", b"old"}, "it can still be restored"
    team.force(attachments, {"id": gone}, restorable_until=now())
    assert kept_after_pruning() == {b"twin", b"old"}
    owner.submit(f"/tasks/{task.id}/attachments/{old}/restore")
    assert owner.get(f"/attachments/{old}").content == b"old"

    page = owner.get(f"/tasks/{task.id}").text
    assert "Removed attachment: gone.txt" in page and gone not in page
    assert owner.post(f"/tasks/{task.id}/attachments/{gone}/restore").status_code == 404
