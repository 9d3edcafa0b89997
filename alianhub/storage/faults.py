"""Telling a full disk or an absent database from a fault of ours."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from alianhub.errors import Unavailable

_NO_ROOM = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_CANTOPEN,
)
_DISK_FULL_STATE = "53100"


class DiskFull(Unavailable):
    status = 507

    def __init__(self) -> None:
        super().__init__(
            "The server's disk is full or cannot be written, so nothing was saved.",
            "Tell whoever runs it, and try again afterwards.",
        )


def unavailable(error: BaseException | None) -> Unavailable | None:
    """What to tell the caller, if `error` or one that led to it is of these kinds."""
    while error is not None:
        if _is_disk_full(error):
            return DiskFull()
        if _is_postgres_away(error):
            return Unavailable(
                "The server cannot reach its database.",
                "Try again shortly. Check first whether a change was saved, or repeat its "
                "requestId.",
            )
        error = error.__cause__ or error.__context__
    return None


@contextmanager
def despite_full_disk() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not isinstance(unavailable(error), DiskFull):
            raise


def _is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if isinstance(error, sqlite3.OperationalError):
        return getattr(error, "sqlite_errorcode", 0) in _NO_ROOM
    return getattr(error, "sqlstate", None) == _DISK_FULL_STATE


def _is_postgres_away(error: BaseException) -> bool:
    # By name, so that an installation on SQLite never loads the driver.
    kinds = {(kind.__module__, kind.__name__) for kind in type(error).__mro__}
    state = getattr(error, "sqlstate", None) or "08"
    return ("psycopg", "OperationalError") in kinds and state[:2] in ("08", "53", "57")
