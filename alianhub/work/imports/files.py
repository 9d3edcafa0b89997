"""The files of an export: put together from their pieces, then taken in as any upload is."""

import binascii
import hashlib
import tempfile
from base64 import b64decode
from io import SEEK_END, BytesIO

from alianhub.errors import Invalid, TooLarge
from alianhub.journal import Values
from alianhub.work.attachments.files import MAX_BYTES, TOO_LARGE
from alianhub.work.exports.records.tasks import Piece


class Files:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        # For each attachment, where its bytes start and how many they are.
        self._spans: dict[str, tuple[int, int]] = {}

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._spans)

    def add(self, piece: Piece, what: str) -> None:
        end = self._file.seek(0, SEEK_END)
        start, size = self._spans.get(piece.id, (end, 0))
        if start + size != end:
            raise Invalid(f"{what} is apart from the other pieces of its file.", "Export it again.")
        try:
            size += self._file.write(b64decode(piece.data, validate=True))
        except (binascii.Error, ValueError):
            raise Invalid(f"{what} is not in base64.", "Export it again.") from None
        if size > MAX_BYTES:
            raise TooLarge(f"{what} makes its file too large. {TOO_LARGE}")
        self._spans[piece.id] = (start, size)

    def of(self, attachment: Values) -> BytesIO:
        """Raises Invalid unless all of it is here."""
        if attachment["old_id"] not in self._spans:
            raise Invalid("The export does not hold it.")
        start, size = self._spans[attachment["old_id"]]
        self._file.seek(start)
        content = self._file.read(size)
        if hashlib.sha256(content).hexdigest() != attachment["sha256"]:
            raise Invalid("It is damaged in the export.")
        return BytesIO(content)
