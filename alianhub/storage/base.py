"""The base of every model."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any, cast

from flask_sqlalchemy import SQLAlchemy
from sqlalchemy import BigInteger, ForeignKey, Index, MetaData, Table, Text, text
from sqlalchemy.orm import DeclarativeBase, MappedColumn, mapped_column, registry

from alianhub.storage.types import Json, Moment, SortKey, new_id, now

Id = Annotated[str, mapped_column(SortKey, primary_key=True, default=new_id)]
CreatedAt = Annotated[datetime, mapped_column(Moment, default=now)]
# The sequence number of the last change to the thing. The journal sets it.
Version = Annotated[int, mapped_column(BigInteger, default=0)]
Strings = Annotated[list[str], mapped_column(Json, default=list)]

# For tables of short rows: SQLite then finds a row by its key in one step, not two.
CLUSTERED = {"sqlite_with_rowid": False}


class _Base(DeclarativeBase):
    registry = registry(
        metadata=MetaData(
            naming_convention={
                "pk": "pk_%(table_name)s",
                "fk": "fk_%(table_name)s_%(column_0_name)s",
                "ix": "ix_%(table_name)s_%(column_0_N_name)s",
                "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            }
        ),
        type_annotation_map={str: Text, datetime: Moment},
    )


extension = SQLAlchemy(model_class=_Base, disable_autonaming=True)

if TYPE_CHECKING:
    Model = _Base
else:
    Model = extension.Model


def table_of(model: type[Model]) -> Table:
    return cast(Table, model.__table__)


def refers_to(table: str, **options: Any) -> MappedColumn[Any]:
    return mapped_column(SortKey, ForeignKey(f"{table}.id"), **options)


def folded_copy(of: str) -> MappedColumn[str]:
    """A column that the journal keeps equal to `fold` of another."""
    return mapped_column(SortKey, info={"folds": of})


def partial_index(*columns: str, where: str, unique: bool = False) -> Index:
    return Index(
        None, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where)
    )
