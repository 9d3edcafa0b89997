"""Files in the data folder."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from alianhub.errors import Unavailable
from alianhub.integrations.files.store import Lost, checked
from alianhub.storage.faults import DiskFull, unavailable

log = logging.getLogger(__name__)


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.error("A file could not be written or read: %s", error)
        other = Unavailable(f"The server cannot use its disk: {error.strerror}.")
        raise unavailable(error) or other from None


@dataclass(frozen=True)
class Folder:
    root: Path
    # Files never take the last of the disk, which the database needs.
    spare_bytes: int

    def has_room(self, place: Path) -> bool:
        return shutil.disk_usage(place).free >= self.spare_bytes

    def put(self, key: str, source: IO[bytes]) -> None:
        path, draft = self._paths(key)
        with disk_errors():
            path.parent.mkdir(parents=True, exist_ok=True)
            if not self.has_room(path.parent):
                raise DiskFull
            with draft.open("wb") as file:
                shutil.copyfileobj(source, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def open(self, key: str, start: int = 0) -> IO[bytes]:
        with disk_errors():
            try:
                file = self._paths(key)[0].open("rb")
            except FileNotFoundError:
                raise Lost from None
        file.seek(start)
        return file

    def delete(self, key: str) -> None:
        with disk_errors():
            for path in self._paths(key):
                path.unlink(missing_ok=True)

    def _paths(self, key: str) -> tuple[Path, Path]:
        """Where it is kept, and where it is while it is being written."""
        return self.root / checked(key), self.root / f"{key}.draft"
