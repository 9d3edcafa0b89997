"""One installation: its settings and its two stores."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import orjson
from sqlalchemy import select
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.errors import Invalid
from alianhub.settings import Settings
from alianhub.storage.base import Model, table_of
from alianhub.storage.database import Database, Transaction
from alianhub.storage.query import Query
from alianhub.storage.scratch import Scratch


class InstanceSettings(Model):
    """At most one row: what the instance's owner chose in the browser."""

    __tablename__ = "instance_settings"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    # JSON, left as text so that it can key a cache.
    chosen: Mapped[str]


instance_settings = table_of(InstanceSettings)
CHOSEN_SETTINGS = select(instance_settings.c.chosen)
_CHOSEN = Query(CHOSEN_SETTINGS)


@dataclass(frozen=True)
class Install:
    # From the environment alone. `actor.settings` and `current_settings` add the owner's choices.
    settings: Settings
    database: Database
    scratch: Scratch
    _merged: dict[str, Settings] = field(default_factory=dict, repr=False, compare=False)

    def current_settings(self, db: Transaction) -> Settings:
        return self.settings_with(db.value(_CHOSEN))

    def settings_with(self, chosen: str | None) -> Settings:
        if chosen is None:
            return self.settings
        if chosen not in self._merged:
            free = {k: v for k, v in orjson.loads(chosen).items() if not self.is_locked(k)}
            self._merged[chosen] = self.settings.model_copy(update=free)
        return self._merged[chosen]

    def is_locked(self, setting: str) -> bool:
        """A value in the environment wins over the owner's choice."""
        return setting in self.settings.model_fields_set

    def sign(self, purpose: str, message: bytes = b"") -> bytes:
        """A signature that only this installation can make, useless for any other purpose."""
        return signature(self.settings, purpose, message)

    def disconnect(self) -> None:
        self.database.disconnect()
        self.scratch.database.disconnect()


def signature(settings: Settings, purpose: str, message: bytes = b"") -> bytes:
    """`Install.sign`, for code that has only the settings."""
    return hmac.digest(settings.secret_key.encode(), purpose.encode() + b"\0" + message, "sha256")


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
    key = path.read_text().strip()
    if len(key) < 32:
        raise Invalid(
            f"{path} is too short to be a key.", "Restore it, or delete it for a new one."
        )
    return key
