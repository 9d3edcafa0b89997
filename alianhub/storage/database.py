"""Transactions: a snapshot while reading, and a lock from the first write to the commit."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import MappingProxyType, TracebackType
from typing import Any, Self

from sqlalchemy import Connection, Engine, Executable
from sqlalchemy.orm import Session

from alianhub.errors import Conflict
from alianhub.storage.engine import Unlock, prepare_engine
from alianhub.storage.query import Params, Query, Row

NO_PARAMS: Params = MappingProxyType({})
Statement = Query | Executable
Link = tuple[Connection, Any]

_MOST_IDLE = 4


class Database:
    def __init__(self, engine: Engine, *, durable: bool = True) -> None:
        self.engine = engine
        self.dialect = engine.dialect
        self.driver = engine.dialect.loaded_dbapi
        self.locking = prepare_engine(engine, durable=durable)
        self._thread = threading.local()
        # Last in, first out: the connection used last has the warmest cache.
        self._idle: list[Link] = []

    def transaction(self) -> "Transaction":
        return Transaction(self)

    def link(self) -> Link:
        """A connection that is this thread's until `release`, and a cursor on it."""
        link: Link | None = getattr(self._thread, "link", None)
        if link is None:
            try:
                link = self._idle.pop()
            except IndexError:
                connection = self.engine.connect()
                link = (connection, connection.connection.cursor())
            self._thread.link = link
        return link

    def release(self) -> None:
        if link := getattr(self._thread, "link", None):
            self._thread.link = None
            if len(self._idle) < _MOST_IDLE:
                self._idle.append(link)
            else:
                link[0].invalidate()

    def disconnect(self) -> None:
        """Drop this thread's connection and the idle ones: before a fork, or when one broke."""
        if link := getattr(self._thread, "link", None):
            self._thread.link = None
            link[0].invalidate()
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].invalidate()

    def send(self, sql: str, params: Any = ()) -> list[Any]:
        """Run a statement outside any transaction, and return its rows."""
        try:
            cursor = self.open_with(sql, params)
            return cursor.fetchall() if cursor.description else []
        finally:
            self.release()

    def open_with(self, sql: str, params: Any = ()) -> Any:
        """Take a connection and run a first statement, reconnecting if the server restarted."""
        try:
            return self.link()[1].execute(sql, params)
        except self.driver.OperationalError:
            self.disconnect()
            return self.link()[1].execute(sql, params)


class Transaction:
    """Begins with its first statement. As a context manager, commits unless an error escapes."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.dialect = database.dialect
        self._cursor: Any = None
        self._unlock: Unlock | None = None
        self._session: Session | None = None
        self._ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if kind is None:
            self.commit()
        else:
            self.rollback()

    def all(self, statement: Statement, params: Params = NO_PARAMS) -> list[Row]:
        if not isinstance(statement, Query):
            return list(self.connection.execute(statement, params))
        plan = statement.plan(self.dialect)
        cursor = self._cursor or self._begin()
        if plan.around:
            cursor.execute(plan.around[0], **plan.options)
        fetched = cursor.execute(plan.sql, plan.bind(params), **plan.options).fetchall()
        if plan.around:
            cursor.execute(plan.around[1], **plan.options)
        return plan.rows(fetched)

    def one(self, statement: Statement, params: Params = NO_PARAMS) -> Row | None:
        rows = self.all(statement, params)
        return rows[0] if rows else None

    def value(self, statement: Statement, params: Params = NO_PARAMS) -> Any:
        rows = self.all(statement, params)
        return rows[0][0] if rows else None

    def run(self, statement: Statement, params: Params = NO_PARAMS) -> int:
        """Run a write, and return how many rows it changed."""
        self._require_writing()
        if not isinstance(statement, Query):
            return self.connection.execute(statement, params).rowcount
        plan = statement.plan(self.dialect)
        try:
            return int(self._cursor.execute(plan.sql, plan.bind(params)).rowcount)
        except self.database.driver.IntegrityError as error:
            raise Conflict("That clashes with something that already exists.") from error

    def run_many(self, query: Query, rows: Iterable[Params]) -> None:
        self._require_writing()
        plan = query.plan(self.dialect)
        self._cursor.executemany(plan.sql, map(plan.bind, rows))

    @property
    def connection(self) -> Connection:
        if self._cursor is None:
            self._begin()
        return self.database.link()[0]

    @property
    def orm(self) -> Session:
        """For accounts and credentials. Workspace data is written through the journal."""
        if self._session is None:
            self._session = Session(self.connection, join_transaction_mode="rollback_only")
        return self._session

    @property
    def writing(self) -> bool:
        return self._unlock is not None

    def start_writing(self, scope: str) -> None:
        """Wait for the turn to write `scope`: a workspace's id, or a name such as "accounts".

        This ends the snapshot, so read again whatever a decision will rest on.
        """
        if self._unlock is None:
            if self._cursor is None:
                self._begin()  # Finds a broken connection while it is still safe to replace.
            self._commit()
            cursor = self.database.link()[1]
            self._unlock = self.database.locking.begin_writing(cursor)
            self._cursor = cursor
        self.database.locking.lock(self._cursor, scope)

    def go_on_to_write(self, scope: str) -> bool:
        """As `start_writing`. True if nobody has written since this object's first statement."""
        unbroken = False
        if self._cursor and not (self._ended or self._unlock or self._session):
            self._unlock = self.database.locking.upgrade(self._cursor)
            unbroken = self.writing
        self.start_writing(scope)
        return unbroken

    @contextmanager
    def savepoint(self) -> Iterator["Savepoint"]:
        """What the block writes is rolled back unless it calls `keep()` and ends without error."""
        self._require_writing()
        savepoint, cursor = Savepoint(), self._cursor
        cursor.execute("SAVEPOINT trial")
        try:
            yield savepoint
        except BaseException:
            savepoint.kept = False
            raise
        finally:
            if not savepoint.kept:
                self.database.locking.roll_back(cursor, "ROLLBACK TO trial")
            cursor.execute("RELEASE trial")

    def update_statistics(self) -> None:
        """Tell PostgreSQL's planner what the tables hold, after adding many rows.

        SQLite is left without statistics: its plans are then the same at every size.
        """
        self._require_writing()
        if self.dialect.name == "postgresql":
            self._cursor.execute("ANALYZE")

    def commit(self) -> None:
        if self._cursor is not None:
            self._commit()
            self.database.release()

    def _commit(self) -> None:
        try:
            if self._session is not None:
                if self._session.new or self._session.dirty or self._session.deleted:
                    self._require_writing()
                self._session.flush()
            self._cursor.execute("COMMIT")
        except BaseException:
            self.rollback()
            raise
        self._end()

    def rollback(self) -> None:
        if self._cursor is None:
            return
        try:
            self.database.locking.roll_back(self._cursor, "ROLLBACK")
        except self.database.driver.Error:
            self.database.disconnect()
        finally:
            self._end()
            self.database.release()

    def _begin(self) -> Any:
        self._cursor = self.database.open_with(self.database.locking.begin_reading)
        return self._cursor

    def _end(self) -> None:
        session, unlock = self._session, self._unlock
        self._cursor = self._session = self._unlock = None
        self._ended = True
        if unlock is not None:
            unlock()
        if session is not None:
            session.close()

    def _require_writing(self) -> None:
        if self._unlock is None:
            raise RuntimeError("Call start_writing() before a write")


class Savepoint:
    kept = False

    def keep(self) -> None:
        self.kept = True
