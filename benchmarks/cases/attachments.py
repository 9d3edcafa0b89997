"""Attachments, and speech against a stand-in on loopback."""

from base64 import b64encode
from typing import Any
from urllib.parse import urlsplit

from alianhub.agents.connections import load_agent
from alianhub.agents.file_links import link_to
from alianhub.work.attachments.attaching import find_attachment
from benchmarks.cases import PAGE_CASES, REST_CASES, TOOL_CASES, Case, Samples, Visit, rng
from tests.support.files import photo, recording

_PICTURE = "SELECT id FROM attachments WHERE name = 'sample-traffic.png'"
_RECORDING = "SELECT id FROM attachments WHERE name = 'memo.wav'"


def _adding(samples: Samples, name: str, content: bytes) -> dict[str, Any]:
    return {"taskId": samples.task, "name": name, "base64": b64encode(content).decode()}


def _on_picture(suffix: str) -> Case:
    return Case(
        f"GET /attachments/{{id}}{suffix}", lambda s: f"/attachments/{s.any(_PICTURE)}{suffix}"
    )


def _signed(samples: Samples) -> Visit:
    install = samples.workspace.install
    with install.database.transaction() as db:
        agent = load_agent(install, db, samples.connection)
        link = link_to(agent, find_attachment(agent, samples.any(_PICTURE)))
    return Visit(urlsplit(link.url).path)


TOOL_CASES += [
    Case(
        "attachment_add",
        lambda s: _adding(s, "memo.wav", recording(rng.randbytes(50_000).hex())),
        "100 kB",
    ),
    Case(
        "attachment_add",
        lambda s: _adding(s, "photo.jpg", photo(size=(4000, 3000)) + rng.randbytes(8)),
        "a plain 12-megapixel JPEG",
    ),
    Case("attachment_get", lambda s: {"attachmentId": s.any(_PICTURE)}, "a picture"),
    Case("audio_transcribe", lambda s: {"attachmentId": s.any(_RECORDING)}, "until it is queued"),
]
REST_CASES += [
    Case("GET /downloads/{signed}", _signed),
    *map(_on_picture, ("", "/content", "/link")),
    Case("GET /tasks/{id}/attachments", lambda s: f"/tasks/{s.task}/attachments"),
    Case(
        "POST /tasks/{id}/attachments",
        lambda s: (f"/tasks/{s.task}/attachments", rng.randbytes(10**6)),
        "1 MB",
    ),
    Case(
        "DELETE /attachments/{id}", lambda s: f"/attachments/{s.any('SELECT id FROM attachments')}"
    ),
    Case("POST /speech/transcribe", lambda s: ("/speech/transcribe", recording(str(rng.random())))),
    Case("GET /speech/jobs/{id}", lambda s: f"/speech/jobs/{s.any('SELECT id FROM speech_jobs')}"),
    Case("GET /speech/status", lambda s: "/speech/status"),
]
PAGE_CASES += [
    Case("A picture", lambda s: f"/attachments/{s.any(_PICTURE)}"),
    Case("A picture's preview", lambda s: f"/attachments/{s.any(_PICTURE)}/preview"),
    Case("A transcript", lambda s: f"/attachments/{s.any(_RECORDING)}/transcript"),
]
