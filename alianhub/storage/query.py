"""Core statements compiled once, and the few SQL forms that the two databases spell apart."""

from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, cast

import orjson
from sqlalchemy import (
    Boolean,
    ClauseElement,
    ColumnElement,
    Dialect,
    Float,
    Join,
    Select,
    Table,
    Text,
    TypeDecorator,
    bindparam,
    insert,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType, TypeEngine

from alianhub.storage.types import Json, Moment, naive_utc

# A named tuple whose fields are the statement's columns.
Row = Any
Params = Mapping[str, Any]


class Query:
    """A statement that is compiled once and then run straight on the driver.

    Building and executing a statement costs several times what SQLite spends answering it.
    Pass a function in place of the statement when building must wait for later imports.
    """

    # A server never meets the other database, and a statement is many times the size of its SQL.
    keeps_statements = True

    def __init__(self, source: ClauseElement | Callable[[], ClauseElement]) -> None:
        self._source: ClauseElement | Callable[[], ClauseElement] | None = source
        self._plans: dict[str, Plan] = {}

    def plan(self, dialect: Dialect) -> "Plan":
        plan = self._plans.get(dialect.name)
        if plan is None:
            if (source := self._source) is None:
                return self._plans[dialect.name]  # Another thread has just compiled it.
            statement = source if isinstance(source, ClauseElement) else source()
            plan = self._plans[dialect.name] = Plan(statement, dialect)
            if not self.keeps_statements:
                self._source = None
        return plan


class SkewedQuery(Query):
    """One whose best plan depends on its values, as one project may hold most of the tasks.

    PostgreSQL plans it each time, where it would otherwise settle on a plan for average values.
    """

    def plan(self, dialect: Dialect) -> "Plan":
        plan = super().plan(dialect)
        if dialect.name == "postgresql":
            plan.options = {"prepare": False}
        return plan


class WalkingQuery(SkewedQuery):
    """One that reads an index in its order, and stops at a limit.

    Left alone, PostgreSQL takes few rows to pass the tests of visibility and sorts them all, or
    reads the whole table in the order of its pages, in the hope of meeting a project's tasks soon.
    """

    def plan(self, dialect: Dialect) -> "Plan":
        plan = super().plan(dialect)
        if dialect.name == "postgresql":
            plan.around = _AROUND_A_WALK
        return plan


_WALKING = (
    *(f"enable_{way}" for way in ("sort", "seqscan", "bitmapscan", "material")),
    *("seq_page_cost", "random_page_cost"),
)
_AROUND_A_WALK = (
    ";".join(f"SET LOCAL {name} = 0" for name in _WALKING),
    ";".join(f"SET LOCAL {name} = DEFAULT" for name in _WALKING),
)


class Plan:
    """One statement's SQL for one database, with the conversions of its column types."""

    def __init__(self, statement: ClauseElement, dialect: Dialect) -> None:
        compiled = cast(SQLCompiler, statement.compile(dialect=dialect))
        if compiled.post_compile_params:
            raise TypeError("A Query cannot expand a list; use one_of() in place of in_()")
        self.sql = str(compiled)
        # For the driver.
        self.options: dict[str, Any] = {}
        # Statements to run before it and after it.
        self.around: tuple[str, str] | None = None
        self._constants: dict[str, Any] = {}
        self._encoders: dict[str, Callable[[Any], Any]] = {}
        for bind, name in compiled.bind_names.items():
            if not bind.required:
                self._constants[name] = bind.effective_value
            if encode := _encoder(bind.type, dialect):
                self._encoders[name] = encode
        columns = getattr(statement, "exported_columns", {})
        self._row = _row_maker(tuple(columns.keys()))
        self._decoders = [
            (position, decode)
            for position, column in enumerate(columns.values())
            if (decode := _decoder(column.type, dialect))
        ]

    def bind(self, params: Params) -> dict[str, Any]:
        values = {**self._constants, **params}
        for name, encode in self._encoders.items():
            if values[name] is not None:
                values[name] = encode(values[name])
        return values

    def rows(self, fetched: list[Sequence[Any]]) -> list[Row]:
        if not self._decoders:
            return list(map(self._row, fetched))
        rows = []
        for raw in fetched:
            values = list(raw)
            for position, decode in self._decoders:
                if values[position] is not None:
                    values[position] = decode(values[position])
            rows.append(self._row(values))
        return rows


@cache
def _row_maker(names: tuple[str, ...]) -> Callable[[Sequence[Any]], Row]:
    return partial(tuple.__new__, namedtuple("Row", names, rename=True))


def _encoder(kind: TypeEngine[Any], dialect: Dialect) -> Callable[[Any], Any] | None:
    if isinstance(kind, Moment) and dialect.name == "sqlite":
        # The text that SQLAlchemy would write, without its formatting in Python.
        return lambda value: naive_utc(value).isoformat(" ", "microseconds")
    return kind.dialect_impl(dialect).bind_processor(dialect)


def _decoder(kind: TypeEngine[Any], dialect: Dialect) -> Callable[[Any], Any] | None:
    # Nulls never reach a decoder, so JSON needs none of the Python around the parser.
    if isinstance(kind, Json):
        return orjson.loads
    # Both drivers give a float as it is, and PostgreSQL's processor wants a result's type code.
    if isinstance(kind, Float):
        return None
    return kind.dialect_impl(dialect).result_processor(dialect, None)


def parameters(table: Table, names: Sequence[str] = ()) -> dict[str, Any]:
    """A parameter for each named column, or for all, to pass to `values()`."""
    return {name: bindparam(name, type_=table.c[name].type) for name in names or table.c.keys()}


@cache
def insert_into(table: Table) -> Query:
    """Insert one row; the parameters are all of the table's columns."""
    return Query(insert(table).values(parameters(table)))


def with_defaults(table: Table, values: Params) -> dict[str, Any]:
    """A whole row: the given values, and each other column's default."""
    fixed, computed = _defaults(table)
    row = {**fixed, **values}
    for name, compute in computed:
        if name not in values:
            row[name] = compute(None)
    return row


@cache
def _defaults(table: Table) -> tuple[dict[str, Any], list[tuple[str, Callable[[None], Any]]]]:
    given = {column.name: getattr(column.default, "arg", None) for column in table.c}
    return given, [(name, default) for name, default in given.items() if callable(default)]


def upsert(dialect: Dialect, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return sqlite.insert(table) if dialect.name == "sqlite" else postgresql.insert(table)


def one_of(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`column IN (…)` for a parameter that holds a list of strings, of any length."""
    return _OneOf(column, bindparam(parameter, type_=_StringList())).as_comparison(1, 2)


def among_few(column: ColumnElement[Any], values: Select[Any]) -> ColumnElement[bool]:
    """`column IN (…)`, where PostgreSQL is to start from the values and not join them."""
    return _AmongFew(column, values.scalar_subquery()).as_comparison(1, 2)


def contains(text: ColumnElement[Any], part: str | ColumnElement[Any]) -> ColumnElement[bool]:
    """Whether `text` holds a column's value or the parameter named, taken literally."""
    wanted = bindparam(part, type_=Text) if isinstance(part, str) else part
    return _Contains(text, wanted).as_comparison(1, 2)


class _StringList(TypeDecorator[Any]):
    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return orjson.dumps(list(value)).decode() if dialect.name == "sqlite" else list(value)


class _OneOf(FunctionElement[bool]):
    inherit_cache = True
    type = Boolean()
    spellings = {  # noqa: RUF012
        "sqlite": "({} IN (SELECT value FROM json_each({})))",
        "postgresql": "({} = ANY({}::text[]))",
    }


class _AmongFew(FunctionElement[bool]):
    inherit_cache = True
    type = Boolean()
    spellings = {"sqlite": "({} IN {})", "postgresql": "({} = ANY(ARRAY{}))"}  # noqa: RUF012


class _Contains(FunctionElement[bool]):
    inherit_cache = True
    type = Boolean()
    spellings = {"sqlite": "(instr({}, {}) > 0)", "postgresql": "(strpos({}, {}) > 0)"}  # noqa: RUF012


@compiles(_OneOf)
@compiles(_AmongFew)
@compiles(_Contains)
def _spell(element: _OneOf | _AmongFew | _Contains, compiler: SQLCompiler, **options: Any) -> str:
    operands = (compiler.process(clause, **options) for clause in element.clauses)
    return element.spellings[compiler.dialect.name].format(*operands)


def starting_from(rows: Select[Any], table: Table, index: str = "") -> Select[Any]:
    """Hold SQLite to the order of the joins as written, and to an index of the first table.

    Without statistics it takes a workspace to have ten projects, and would sooner start there.
    """
    return rows.with_hint(table, index and f"INDEXED BY {index}", "sqlite")


@compiles(Table, "sqlite")
def _table_as_hinted(table: Table, compiler: SQLCompiler, **options: Any) -> str:
    sql: str = compiler.visit_table(table, **options)  # type: ignore[no-untyped-call]
    hint = (options.get("fromhints") or {}).get(table)
    return f"{sql} {hint}" if hint else sql


@compiles(Join, "sqlite")
def _join_as_hinted(join: Join, compiler: SQLCompiler, **options: Any) -> str:
    first: Any = join
    while isinstance(first, Join):
        first = first.left
    hint = (options.get("fromhints") or {}).get(first)
    sql: str = compiler.visit_join(join, **options)  # type: ignore[no-untyped-call]
    if hint is None or join.isouter:
        return sql
    before, _, last = sql.rpartition(" JOIN ")
    return f"{before} CROSS JOIN {last}"
