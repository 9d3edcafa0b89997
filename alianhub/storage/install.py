"""One installation: its settings and its two stores."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from alianhub.settings import Settings
from alianhub.storage.database import Database
from alianhub.storage.scratch import Scratch


@dataclass(frozen=True)
class Install:
    settings: Settings
    database: Database
    scratch: Scratch

    def sign(self, purpose: str, message: bytes = b"") -> bytes:
        """A signature that only this installation can make, useless for any other purpose."""
        key = self.settings.secret_key.encode()
        return hmac.digest(key, purpose.encode() + b"\0" + message, "sha256")

    def disconnect(self) -> None:
        self.database.disconnect()
        self.scratch.database.disconnect()


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_hex(32)


def hash_secret(secret: str) -> str:
    """How a secret that we generated is stored. It is random, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def stored_secret_key(folder: Path) -> str:
    """The key in the data folder, made on first use. Processes that race get the same one."""
    path = folder / "secret.key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(new_secret())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()
