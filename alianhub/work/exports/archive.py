"""A project or a workspace as one JSON document: its records, then the bytes of its files."""

import logging
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from functools import partial
from typing import IO

import orjson

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.integrations.files.store import Lost, key_of
from alianhub.settings import Settings
from alianhub.storage.query import Row
from alianhub.work.attachments.files import Content
from alianhub.work.exports.parts import FORMAT, VERSION
from alianhub.work.exports.walking import Walk

_PIECE = 256 * 1024

log = logging.getLogger(__name__)


def export_of(actor: Actor, project: Row | None, *, with_files: bool = True) -> Iterator[bytes]:
    """The records are written out first, so that a slow download holds no snapshot open."""
    actor.require(Permission.PROJECT_LIST)
    actor.require(Permission.PROJECT_DETAILS)
    head = {"format": FORMAT, "version": VERSION, "exported_at": actor.now}
    records, files = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
    records.write(orjson.dumps(head).removesuffix(b"}") + b',"records":[')
    for number, (record, row) in enumerate(Walk(actor, project).records()):
        records.write((b",\n" if number else b"\n") + orjson.dumps(record))
        if with_files and record["record"] == "attachment":
            files.write(orjson.dumps([row["id"], row["file_id"], row["size"]]) + b"\n")
    return _document(actor.settings, records, files)


def _document(settings: Settings, records: IO[bytes], files: IO[bytes]) -> Iterator[bytes]:
    with records, files:
        records.seek(0)
        yield from iter(partial(records.read, _PIECE), b"")
        files.seek(0)
        for attachment_id, file_id, size in map(orjson.loads, files):
            try:
                for piece in Content(key_of(file_id), size, "", "").read(settings):
                    data = b64encode(piece).decode()
                    yield b",\n" + orjson.dumps(
                        {"record": "piece", "id": attachment_id, "data": data}
                    )
            except Lost:
                # One lost file must not cost the rest. The import names it.
                log.error("The file of attachment %s is missing from an export", attachment_id)
        yield b"\n]}\n"
