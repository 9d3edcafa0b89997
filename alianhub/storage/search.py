"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL.

Text is cut into words here, so both databases find the same things and neither parses a query.
The index is derived data: it has no model, and is built again whenever it is missing.

FTS5 takes as long over one text as over dozens, so on SQLite the newest few wait outside it, and a
search reads those directly.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import orjson
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Dialect,
    MetaData,
    Table,
    Text,
    bindparam,
    literal_column,
    select,
)
from sqlalchemy import text as plain
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from alianhub.storage.attachments import transcripts
from alianhub.storage.comments import comments
from alianhub.storage.database import Transaction
from alianhub.storage.docs import pages
from alianhub.storage.inserting import Inserts
from alianhub.storage.query import Params, Query, upsert
from alianhub.storage.tasks import tasks
from alianhub.storage.types import SortKey, fold

_LONGEST_WORD = 60
# A tsvector holds at most a megabyte.
_MOST_BYTES = 700_000
_REBUILD_BATCH = 2000
# Texts wait until there are so many, or one is so long.
_MOST_WAITING, _LONGEST_WAITING = 64, 4000
# Marks a second copy of each word of a title. No word holds it, and neither database splits at it.
_IN_TITLE = "§"

# Scripts that put no spaces between words: Thai, kana, Han and Hangul.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_RUNS = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")

texts = Table(
    "search_texts",
    MetaData(),
    Column("n", BigInteger, primary_key=True),
    # Of the task, comment, transcript or doc.
    Column("id", SortKey),
    Column("source", Text),
    # The task or doc that governs who may find it.
    Column("subject_id", SortKey),
    Column("words", Text),
)
# For each table: the column of its subject's id, of its title, and of its text.
_SOURCES = {
    tasks: ("id", "title", "description"),
    comments: ("task_id", None, "text"),
    transcripts: ("task_id", None, "text"),
    pages: ("id", "title", "text"),
}

_VECTOR = "array_to_tsvector(string_to_array(words, ' '))"
_ADD = "INSERT INTO search_index (rowid, words) VALUES (new.n, new.words);"
_DROP = "INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', old.n, old.words);"
# The last text that is in the index. SQLite gives out the numbers of deleted texts again.
_INDEXED = "(SELECT n FROM search_progress)"
_LAST = "(SELECT coalesce(max(n), 0) FROM search_texts)"
_STEP_BACK = f"UPDATE search_progress SET n = {_LAST} WHERE n > {_LAST};"
_WAITING = Query(select(literal_column(f"{_LAST} - {_INDEXED}", BigInteger).label("texts")))
_CATCH_UP = (
    Query(
        plain(
            "INSERT INTO search_index (rowid, words)"
            f" SELECT n, words FROM search_texts WHERE n > {_INDEXED}"
        )
    ),
    Query(plain(f"UPDATE search_progress SET n = {_LAST}")),
)
_DEFINITIONS = {
    "sqlite": (
        "CREATE TABLE IF NOT EXISTS search_texts (n INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
        " source TEXT NOT NULL, subject_id TEXT NOT NULL, words TEXT NOT NULL)",
        "CREATE VIRTUAL TABLE IF NOT EXISTS search_index USING fts5(words, content=search_texts,"
        " content_rowid=n, tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TABLE IF NOT EXISTS search_progress AS SELECT {_LAST} AS n",
        "CREATE TRIGGER IF NOT EXISTS search_changed AFTER UPDATE ON search_texts"
        f" WHEN old.n <= {_INDEXED} BEGIN {_DROP} {_ADD} END",
        "CREATE TRIGGER IF NOT EXISTS search_removed AFTER DELETE ON search_texts"
        f" BEGIN {_STEP_BACK} END",
        _STEP_BACK,
    ),
    "postgresql": (
        "CREATE TABLE IF NOT EXISTS search_texts (n BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY"
        ' KEY, id TEXT COLLATE "C" NOT NULL UNIQUE, source TEXT NOT NULL,'
        ' subject_id TEXT COLLATE "C" NOT NULL, words TEXT NOT NULL)',
        f"CREATE INDEX IF NOT EXISTS search_index ON search_texts USING gin (({_VECTOR}))",
    ),
}


def create_index(db: Transaction) -> None:
    db.start_writing("migrations")
    for definition in _DEFINITIONS[db.dialect.name]:
        db.connection.exec_driver_sql(definition)
    if db.one(select(texts.c.n).limit(1)):
        return
    for table in _SOURCES:
        in_order, after = select(table).order_by(table.c.id).limit(_REBUILD_BATCH), ""
        while rows := db.all(in_order.where(table.c.id > after)):
            index_rows(db, table, [row._asdict() for row in rows])
            after = rows[-1].id


def index_rows(db: Transaction, table: Table, rows: Iterable[Params]) -> None:
    subject, title, text = _SOURCES[table]
    indexed = [
        {
            "id": row["id"],
            "source": table.name,
            "subject_id": row[subject],
            "words": _indexed(row[title] if title else "", row[text]),
        }
        for row in rows
    ]
    _store(db.dialect).run(db, indexed)
    if db.dialect.name == "sqlite" and (
        any(len(each["words"]) > _LONGEST_WAITING for each in indexed)
        or db.value(_WAITING) >= _MOST_WAITING
    ):
        for statement in _CATCH_UP:
            db.run(statement)


@cache
def _store(dialect: Dialect) -> Inserts:
    new = upsert(dialect, texts).inline()
    storing = new.on_conflict_do_update(index_elements=["id"], set_={"words": new.excluded.words})
    return Inserts(list(texts.c["id", "source", "subject_id", "words"]), storing.values)


def _indexed(title: str, text: str) -> str:
    headline = list(_words(title, with_ends=True))
    words = (*(_IN_TITLE + word for word in headline), *headline, *_words(text, with_ends=True))
    return " ".join(dict.fromkeys(words)).encode()[:_MOST_BYTES].decode(errors="ignore").strip()


def _words(text: str, *, with_ends: bool) -> Iterator[str]:
    """Unspaced text gives each pair of neighbours; with its last character, each starts a word."""
    for unspaced, word in _RUNS.findall(fold(text)):
        if word:
            yield word[:_LONGEST_WORD]
        else:
            yield from map("".join, pairwise(unspaced))
            if with_ends or len(unspaced) == 1:
                yield unspaced[-1]


def words_of(query: str) -> list[str]:
    return list(dict.fromkeys(_words(query, with_ends=False)))


def expression(dialect: Dialect, words: list[str], *, in_title: bool) -> str:
    """For `matches`: every word in the title, or else every word somewhere but not all there."""
    quote, prefix, both, without = (
        ('"', "*", " AND ", " NOT ") if dialect.name == "sqlite" else ("'", ":*", " & ", " & !")
    )

    def every(mark: str) -> str:
        terms = (f"{quote}{mark}{w}{quote}{prefix if _is_lone(w) else ''}" for w in words)
        return f"({both.join(terms)})"

    def spaced(mark: str) -> list[str]:
        return [f" {mark}{w}{'' if _is_lone(w) else ' '}" for w in words]

    query = every(_IN_TITLE) if in_title else every("") + without + every(_IN_TITLE)
    if dialect.name != "sqlite":
        return query
    has, lacks = (spaced(_IN_TITLE), [" _ "]) if in_title else (spaced(""), spaced(_IN_TITLE))
    return orjson.dumps({"query": query, "has": has, "lacks": lacks}).decode()


def _is_lone(word: str) -> bool:
    return len(word) == 1 and bool(_RUNS.findall(word)[0][0])


def matches(parameter: str) -> ColumnElement[bool]:
    """Whether the row of `texts` fits the parameter, which `expression` made."""
    return _Matches(texts.c.n, bindparam(parameter, type_=Text)).as_comparison(1, 2)


class _Matches(FunctionElement[bool]):
    inherit_cache = True
    type = Boolean()


@compiles(_Matches)
def _spell(element: _Matches, compiler: SQLCompiler, **options: Any) -> str:
    n, wanted = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        has, lacks = (
            f"EXISTS (SELECT 1 FROM json_each({wanted}, '$.{terms}')"
            " WHERE NOT instr(' ' || waiting.words || ' ', value))"
            for terms in ("has", "lacks")
        )
        return (
            f"({n} IN (SELECT rowid FROM search_index"
            f" WHERE search_index MATCH json_extract({wanted}, '$.query') UNION ALL"
            f" SELECT n FROM search_texts AS waiting WHERE n > {_INDEXED}"
            f" AND NOT {has} AND {lacks}))"
        )
    # As an array, so that the planner never walks the whole table in search of a rare word.
    return f"({n} = ANY(ARRAY(SELECT n FROM search_texts WHERE {_VECTOR} @@ {wanted}::tsquery)))"
