"""Work to do after a commit."""

from datetime import datetime
from typing import Any

from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CreatedAt, Id, Model, table_of
from alianhub.storage.types import Json


class OutboxItem(Model):
    __tablename__ = "outbox"

    id: Mapped[Id]
    job: Mapped[str]
    # Leasing moves this forward, so a crashed run falls due again. Null once given up.
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    last_error: Mapped[str | None]
    created_at: Mapped[CreatedAt]
    payload: Mapped[dict[str, Any]] = mapped_column(Json)


outbox = table_of(OutboxItem)
