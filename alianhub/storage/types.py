"""Column types, and the values that go in them."""

import os
import re
import threading
import time
import unicodedata
from datetime import UTC, datetime
from typing import Any

import orjson
from sqlalchemy import DateTime, Dialect, String, Text, TypeDecorator

# Bytewise order on PostgreSQL too: ids and sort keys must not follow the server's locale.
SortKey = String().with_variant(String(collation="C"), "postgresql")

# Marks a column of encrypted secrets, so that a change of key finds it.
SEALED = {"sealed": True}

is_id = re.compile(r"[0-9a-f]{24}").fullmatch
AFTER_ALL_IDS = "g"

_clock = threading.Lock()
_last_tick = 0


def new_id() -> str:
    """24 hex characters: microseconds, never repeated within a process, then 44 random bits."""
    global _last_tick
    with _clock:
        tick = _last_tick = max(_last_tick + 1, time.time_ns() // 1000)
    return f"{tick:013x}{os.urandom(6).hex()[:11]}"


def now() -> datetime:
    return datetime.now(UTC)


_ACCENTS = re.compile("[\u0300-\u036f]")


def fold(text: str) -> str:
    """The form in which names and search words are compared: no case, no accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare)


def naive_utc(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        raise ValueError("A stored moment needs a time zone")
    return moment.astimezone(UTC).replace(tzinfo=None)


class Moment(TypeDecorator[datetime]):
    """An aware datetime, stored in UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else naive_utc(value)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return None if value is None else value.replace(tzinfo=UTC)


class Json(TypeDecorator[Any]):
    """A small document that is read and written whole."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else orjson.dumps(value).decode()

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else orjson.loads(value)
