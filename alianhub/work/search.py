"""Finding tasks, comments, transcripts and docs by the words in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field as Limits
from sqlalchemy import BigInteger, bindparam, case, exists, select

from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.access.things import PAGE, TASK, Ref
from alianhub.journal import Kind, Values
from alianhub.journal.audit import NEWEST
from alianhub.storage.attachments import attachments, transcripts
from alianhub.storage.comments import comments
from alianhub.storage.database import Transaction
from alianhub.storage.docs import pages
from alianhub.storage.lookups import with_id
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row, SkewedQuery, one_of
from alianhub.storage.search import expression, index_rows, matches, texts, words_of
from alianhub.storage.tasks import tasks
from alianhub.storage.types import fold
from alianhub.work.attachments.transcripts import STILL_WANTED, TRANSCRIPT_ROW
from alianhub.work.comments import COMMENT_ROW, MENTION
from alianhub.work.docs import PAGE_ROW
from alianhub.work.tasks.finding import task_sought_by_key
from alianhub.work.tasks.rules import TASK_ROW

EXCERPT_LENGTH = 200
_HEADING_MARKS = re.compile(r"^#{1,6} ", re.MULTILINE)

SearchText = Annotated[str, Limits(max_length=250)]
# Whether the last hit matched in its title, and its number in the index.
Position = tuple[bool, int]
START: Position = (True, NEWEST)

_MATCHING = SkewedQuery(
    select(texts.c.n, texts.c.source, texts.c.subject_id, comments.c.text.label("comment"))
    .add_columns(transcripts.c.text.label("transcript"))
    .outerjoin(comments, comments.c.id == texts.c.id)
    .outerjoin(transcripts, transcripts.c.id == texts.c.id)
    .outerjoin(attachments, attachments.c.id == transcripts.c.attachment_id)
    .where(
        matches("wanted"),
        texts.c.n < bindparam("before", type_=BigInteger),
        one_of(texts.c.source, "sources"),
        comments.c.trashed_at.is_(None),
        STILL_WANTED,
        case(
            (
                texts.c.source == pages.name,
                exists()
                .select_from(sql.PAGES)
                .where(pages.c.id == texts.c.subject_id, sql.PAGE_VISIBLE),
            ),
            else_=exists()
            .select_from(sql.TASKS)
            .where(tasks.c.id == texts.c.subject_id, sql.TASK_VISIBLE),
        ),
    )
    .order_by(texts.c.n.desc())
    .limit(bindparam("limit"))
)
_SUBJECTS = [
    Query(
        select(
            thing.table.c.id,
            thing.label.label("title"),
            projects.c.name.label("project"),
            text.label("text"),
        )
        .select_from(thing.source)
        .where(with_id(thing.table.c.id, "ids"), sql.checked(thing.reached))
    )
    for thing, text in ((TASK, tasks.c.description), (PAGE, pages.c.text))
]


@dataclass(frozen=True)
class Hit:
    subject: Ref
    title: str
    project: str | None
    excerpt: str
    in_comment: bool
    in_transcript: bool
    position: Position


def _keep_indexed(kind: Kind, *columns: str) -> None:
    @kind.derives(*columns)
    def index(db: Transaction, rows: Sequence[Values]) -> None:
        index_rows(db, kind.table, rows)


_keep_indexed(TASK_ROW, "title", "description")
_keep_indexed(COMMENT_ROW, "text")
_keep_indexed(TRANSCRIPT_ROW, "text")
_keep_indexed(PAGE_ROW, "title", "text")


def search(
    actor: Actor, query: str, limit: int, after: Position = START, *, docs: bool = True
) -> list[Hit]:
    """What holds every word: titles first, newest first. A task's key finds that task alone."""
    if task := task_sought_by_key(actor, query):
        return [
            Hit(
                TASK(task.id),
                f"{task.key} {task.title}",
                task.project_name,
                "",
                False,
                False,
                START,
            )
        ]
    if not (words := words_of(query)):
        return []
    sources = [tasks.name, comments.name, transcripts.name]
    if docs and actor.holds(Scope.DOCS_READ):
        sources.append(pages.name)

    def matching(in_title: bool, before: int, room: int) -> list[tuple[bool, Row]]:
        wanted = expression(actor.db.dialect, words, in_title=in_title)
        rows = actor.all(_MATCHING, wanted=wanted, before=before, sources=sources, limit=room)
        return [(in_title, row) for row in rows]

    found = matching(*after, limit)
    if after[0] and len(found) < limit:
        found += matching(False, NEWEST, limit - len(found))
    ids = {row.subject_id for _, row in found}
    subjects = {row.id: row for query in _SUBJECTS for row in actor.all(query, ids=ids)}

    def hit(in_title: bool, row: Row) -> Hit:
        subject = subjects[row.subject_id]
        return Hit(
            subject=(PAGE if row.source == pages.name else TASK)(subject.id),
            title=subject.title,
            project=subject.project,
            excerpt=_excerpt(row.comment or row.transcript or subject.text, words[0]),
            in_comment=row.comment is not None,
            in_transcript=row.transcript is not None,
            position=(in_title, row.n),
        )

    return [hit(in_title, row) for in_title, row in found]


def _excerpt(text: str, word: str) -> str:
    line = " ".join(_HEADING_MARKS.sub("", MENTION.sub(r"@\1", text)).split())
    # Folding can change a text's length a little, which only shifts the excerpt.
    start = max(0, fold(line).find(word) - EXCERPT_LENGTH // 3)
    start = (start and line.find(" ", start, start + 20) + 1) or start
    end = start + EXCERPT_LENGTH
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")
