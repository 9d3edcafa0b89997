"""Taking a file in before any change refers to it, reading it, and listing what is stored."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import timedelta
from io import SEEK_END, BytesIO
from typing import IO, Any, NamedTuple

from sqlalchemy import bindparam, delete, exists, select, update

from alianhub.access.actor import Actor
from alianhub.errors import Invalid, NotFound, TooLarge, Unavailable
from alianhub.integrations.files import store_of
from alianhub.integrations.files.store import Lost, key_of
from alianhub.integrations.media_types import SAMPLE_BYTES, media_type_of
from alianhub.integrations.pictures import clean
from alianhub.settings import Settings
from alianhub.storage.attachments import attachments, stored_files
from alianhub.storage.database import Transaction
from alianhub.storage.query import Query, Row, insert_into, with_defaults
from alianhub.storage.types import now

MAX_BYTES = 25 * 1024 * 1024
TOO_LARGE = "An attachment may be at most 25 MiB."
UNCLAIMED_FOR = timedelta(hours=1)
_LISTING_BATCH = 1000
_PIECE = 256 * 1024

_RECEIVED = Query(
    select(stored_files)
    .where(
        stored_files.c.receipt == bindparam("receipt"),
        stored_files.c.sender_id == bindparam("sender_id"),
        stored_files.c.whole,
    )
    .order_by(stored_files.c.id)
    .limit(1)
)


class Content(NamedTuple):
    """One thing in the store: a file, or the small copy of a picture."""

    key: str
    size: int
    media_type: str
    tag: str

    def read(self, settings: Settings, start: int = 0, stop: int | None = None) -> Iterator[bytes]:
        """Raises at once, and not while it is being iterated, if the store cannot open it."""
        return _pieces(store_of(settings).open(self.key, start), (stop or self.size) - start)


def _pieces(source: IO[bytes], size: int) -> Iterator[bytes]:
    with closing(source):
        while size > 0:
            if not (piece := source.read(min(size, _PIECE))):
                raise Lost
            size -= len(piece)
            yield piece


def original_of(file: Row) -> Content:
    """`file` has the columns of `stored_files`, with its id as `file_id`."""
    return Content(key_of(file.file_id), file.size, file.media_type, file.sha256)


def preview_of(file: Row) -> Content | None:
    if file.preview_type is None:
        return None
    key, tag = key_of(file.file_id, preview=True), f"{file.sha256}-preview"
    return Content(key, file.preview_size, file.preview_type, tag)


def stored_contents(db: Transaction) -> Iterator[Content]:
    """Everything in the store that this snapshot of the database may refer to."""
    # By name: a backup is also taken before migrating, when newer columns are not there yet.
    facts = stored_files.c["id", "size", "media_type", "sha256", "preview_type", "preview_size"]
    whole = select(*facts, stored_files.c.id.label("file_id")).where(stored_files.c.whole)
    in_order = whole.order_by(stored_files.c.id).limit(_LISTING_BATCH)
    after = ""
    while files := db.all(in_order.where(stored_files.c.id > after)):
        for file in files:
            yield from filter(None, (original_of(file), preview_of(file)))
        after = files[-1].id


def take_in(actor: Actor, source: IO[bytes]) -> str:
    """Clean and store a seekable file, and return the receipt with which its sender can attach it.

    It ends the actor's transaction, so call it before taking the turn to write.
    """
    actor.db.commit()
    if (size := source.seek(0, SEEK_END)) > MAX_BYTES:
        raise TooLarge(TOO_LARGE)
    if not size:
        raise Invalid("The file is empty.")
    receipt = actor.install.sign("file", f"{sender_of(actor)} {_sha256(source)}".encode()).hex()
    if _keep_longer(actor, receipt):
        return receipt
    media_type = media_type_of(source.read(SAMPLE_BYTES))
    if media_type.startswith("image/"):
        content, preview, facts = clean(source)
        _store(actor, BytesIO(content), preview, receipt=receipt, **facts)
    else:
        _store(actor, source, b"", receipt=receipt, media_type=media_type)
    return receipt


def _sha256(source: Any) -> str:
    """Leaves the file at its start."""
    source.seek(0)
    digest = hashlib.file_digest(source, "sha256").hexdigest()
    source.seek(0)
    return digest


def received_file(actor: Actor, receipt: str) -> Row:
    file = actor.one(_RECEIVED, receipt=receipt, sender_id=sender_of(actor))
    if file is None:
        raise NotFound("file", "Send it again.")
    return file


def sender_of(actor: Actor) -> str:
    return actor.connection.id if actor.connection else f"{actor.workspace_id} {actor.user_id}"


def _keep_longer(actor: Actor, receipt: str) -> bool:
    """Whether those bytes are stored already. If so, the sweep leaves them for another while."""
    with actor.db as db:
        if not db.one(_RECEIVED, {"receipt": receipt, "sender_id": sender_of(actor)}):
            return False
        db.start_writing(actor.workspace_id)
        same = update(stored_files).filter_by(receipt=receipt, whole=True)
        return bool(db.run(same.values(sweep_at=now() + UNCLAIMED_FOR)))


def _store(actor: Actor, source: IO[bytes], preview: bytes, **facts: Any) -> None:
    facts |= {
        "workspace_id": actor.workspace_id,
        "sender_id": sender_of(actor),
        "sweep_at": now() + UNCLAIMED_FOR,
        "size": source.seek(0, SEEK_END),
        "sha256": _sha256(source),
        "preview_size": len(preview) or None,
    }
    row, store = with_defaults(stored_files, facts), store_of(actor.settings)
    with actor.db as db:
        db.start_writing(actor.workspace_id)
        db.run(insert_into(stored_files), row)
    try:
        store.put(key_of(row["id"]), source)
        if preview:
            store.put(key_of(row["id"], preview=True), BytesIO(preview))
    except Unavailable:
        with suppress(Unavailable):  # Then the sweep tries again.
            destroy(actor.settings, actor.db, row["id"])
        raise
    with actor.db as db:
        db.start_writing(actor.workspace_id)
        db.run(update(stored_files).filter_by(id=row["id"]).values(whole=True))


def destroy(settings: Settings, db: Transaction, file_id: str) -> None:
    """For a file that is not marked whole, so that nothing can attach it meanwhile."""
    for key in (key_of(file_id), key_of(file_id, preview=True)):
        store_of(settings).delete(key)
    with db:
        db.start_writing("files")
        # A removed attachment keeps its row, by which the task's history names it.
        unnamed = ~exists().where(attachments.c.file_id == file_id)
        db.run(delete(stored_files).filter_by(id=file_id, whole=False).where(unnamed))
        db.run(update(stored_files).filter_by(id=file_id, whole=False).values(sweep_at=None))
