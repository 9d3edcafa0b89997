"""Look-ups whose plan should not depend on their values.

PostgreSQL plans a prepared statement anew for as long as its values seem to help. For a look-up by
id, that takes several times as long as the look-up, so these keep the values from it.
"""

from typing import Any

import orjson
from sqlalchemy import (
    BindParameter,
    Boolean,
    ColumnElement,
    Dialect,
    Text,
    TypeDecorator,
    bindparam,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.visitors import replacement_traverse

_SPELLINGS = {
    "sqlite": "({} IN (SELECT value FROM json_each({})))",
    "postgresql": "({} = ANY(ARRAY(SELECT json_array_elements_text({}::json))))",
}


def with_id(column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
    """`one_of` for a key, where the same plan is right whatever the ids."""
    return _WithId(column, bindparam(parameter, type_=_Ids())).as_comparison(1, 2)


def unplanned(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """The same condition, with its parameters read only when it runs."""

    def hide(element: Any, **_options: Any) -> Any:
        named = isinstance(element, BindParameter) and element.required
        return select(element).scalar_subquery() if named else None

    return replacement_traverse(condition, {}, hide)


class _Ids(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return orjson.dumps(list(value)).decode()


class _WithId(FunctionElement[bool]):
    inherit_cache = True
    type = Boolean()


@compiles(_WithId)
def _spell(element: _WithId, compiler: SQLCompiler, **options: Any) -> str:
    operands = (compiler.process(clause, **options) for clause in element.clauses)
    return _SPELLINGS[compiler.dialect.name].format(*operands)
