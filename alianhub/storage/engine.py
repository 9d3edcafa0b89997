"""How each database is opened, and how its transactions begin and lock."""

import fcntl
import os
import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from sqlalchemy import URL, Engine, NullPool, event, make_url
from sqlalchemy.exc import ArgumentError

from alianhub.errors import Invalid
from alianhub.settings import Settings

SQLITE_FILE = "alianhub.db"

Unlock = Callable[[], None]


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return sqlite_url(settings.alianhub_data_dir / SQLITE_FILE)
    if not settings.database_url.startswith(("postgres://", "postgresql://", "postgresql+")):
        raise Invalid("DATABASE_URL must start with postgresql://, or be unset to use SQLite.")
    try:
        return make_url(settings.database_url).set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        raise Invalid("DATABASE_URL must look like postgresql://user:password@host/name.") from None


def sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.resolve()))


def engine_options(url: URL) -> dict[str, Any]:
    # Each thread keeps one connection and sends its own BEGIN, so no pool and no implicit
    # transactions: under sqlite3's implicit ones, a savepoint escapes a rollback.
    options = {"poolclass": NullPool, "isolation_level": "AUTOCOMMIT", "hide_parameters": True}
    if url.get_backend_name() == "sqlite":
        driver = {"timeout": 30, "cached_statements": 160, "check_same_thread": False}
        return {**options, "paramstyle": "named", "connect_args": driver}
    return {**options, "connect_args": {"connect_timeout": 10, "client_encoding": "utf8"}}


class Locking(Protocol):
    begin_reading: str

    def begin_writing(self, cursor: Any) -> Unlock: ...

    def upgrade(self, cursor: Any) -> Unlock | None:
        """Let an open snapshot write, if that takes no wait and it is still the newest."""

    def lock(self, cursor: Any, scope: str) -> None: ...

    def roll_back(self, cursor: Any, sql: str) -> None: ...


def prepare_engine(engine: Engine, *, durable: bool) -> Locking:
    if engine.dialect.name != "sqlite":
        event.listen(engine, "connect", _set_up_postgres)
        return _PostgresLocking()
    locking = _SqliteLocking(f"{engine.url.database}.lock")

    @event.listens_for(engine, "connect")
    def set_pragmas(connection: Any, _record: object) -> None:
        if connection.execute("PRAGMA journal_mode").fetchone() != ("wal",):
            # The switch does not wait for other connections, as ordinary writes do.
            unlock = locking.take_turn()
            connection.execute("PRAGMA journal_mode=WAL")
            unlock()
        connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
        connection.execute("PRAGMA foreign_keys=ON")
        # Most pages of a write are the same each time, so rarer checkpoints copy far fewer.
        connection.execute("PRAGMA wal_autocheckpoint=4000")
        connection.execute("PRAGMA temp_store=MEMORY")
        connection.execute(f"PRAGMA cache_size=-{2000 if durable else 500}")

    return locking


def _set_up_postgres(connection: Any, _record: object) -> None:
    # Visibility makes short queries look costly, and compiling one takes far longer than it.
    connection.execute("SET jit = off")
    connection.prepare_threshold, connection.prepared_max = 1, 300


class _SqliteLocking:
    """Writers queue on a file lock. SQLite's own wait polls, and can starve one of them."""

    begin_reading = "BEGIN"

    def __init__(self, path: str) -> None:
        self._path = path

    def take_turn(self, flags: int = 0) -> Unlock:
        # flock belongs to the open file, so it orders threads as well as processes.
        file = os.open(self._path, os.O_RDONLY | os.O_CREAT, 0o666)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | flags)
        except BaseException:
            os.close(file)
            raise
        return partial(os.close, file)

    def upgrade(self, cursor: Any) -> Unlock | None:
        try:
            unlock = self.take_turn(fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        try:
            # Any write fails at once if another connection has committed since the snapshot.
            cursor.execute("DELETE FROM alembic_version WHERE 0")
        except sqlite3.OperationalError:
            unlock()
            return None
        return unlock

    def begin_writing(self, cursor: Any) -> Unlock:
        unlock = self.take_turn()
        try:
            cursor.execute("BEGIN IMMEDIATE")
        except BaseException:
            unlock()
            raise
        return unlock

    def lock(self, cursor: Any, scope: str) -> None:
        """The one writer already holds everything."""

    def roll_back(self, cursor: Any, sql: str) -> None:
        cursor.execute(sql)


class _PostgresLocking:
    """Writers of one scope take turns, and each statement sees what the last one committed."""

    begin_reading = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def begin_writing(self, cursor: Any) -> Unlock:
        cursor.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
        return lambda: None

    def upgrade(self, cursor: Any) -> Unlock | None:
        return None

    def lock(self, cursor: Any, scope: str) -> None:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", (scope,))

    def roll_back(self, cursor: Any, sql: str) -> None:
        # Sent past psycopg, which would forget every prepared statement. They outlive a rollback.
        connection = cursor.connection
        if message := connection.pgconn.exec_(sql.encode()).error_message:
            raise connection.OperationalError(message.decode(errors="replace"))
