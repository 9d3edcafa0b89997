"""A project, a task or a doc as one Markdown text, for clients that read whole things."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from alianhub.access.actor import Actor, credit
from alianhub.access.permissions import Permission, Scope
from alianhub.access.things import PAGE, PROJECT, TASK, Ref
from alianhub.work.choices import search_projects
from alianhub.work.comments import comments_of
from alianhub.work.docs import docs_titled, find_doc
from alianhub.work.inputs import parse
from alianhub.work.lists import lists_of
from alianhub.work.people import names_of
from alianhub.work.projects import find_project, list_projects
from alianhub.work.statuses import statuses_of
from alianhub.work.tags import tags_of
from alianhub.work.tasks.brief import brief_of
from alianhub.work.tasks.finding import find_task, tasks_keyed_like
from alianhub.work.tasks.listing import search_tasks
from alianhub.work.tasks.relations import RELATION_LABELS
from alianhub.work.tasks.selecting import TaskFilter

COMMENTS_INCLUDED = 100


@dataclass(frozen=True)
class Document:
    ref: Ref
    title: str
    text: str


@dataclass(frozen=True)
class Source:
    scope: Scope
    read: Callable[[Actor, str], Document]
    # Names that `read` takes, for what has been typed so far; at most so many.
    suggest: Callable[[Actor, str, int], list[str]]


def _section(heading: str, lines: Iterable[str]) -> str:
    body = "\n".join(f"- {line}" for line in lines)
    return body and f"## {heading}\n\n{body}"


def _document(ref: Ref, title: str, *parts: str) -> Document:
    return Document(ref, title, "\n\n".join(filter(None, (f"# {title}", *parts))))


def _project(actor: Actor, text: str) -> Document:
    project = find_project(actor, text)
    actor.require(Permission.PROJECT_DETAILS)
    return _document(
        PROJECT(project.id),
        f"{project.name} ({project.key})",
        project.description,
        _section("Statuses", (row.name for row in statuses_of(actor, project.id))),
        _section("Lists", (row.name for row in lists_of(actor, project.id))),
        _section("Task types", project.task_types),
        _section("Tags", (row.name for row in tags_of(actor, project.id))),
    )


def _task(actor: Actor, text: str) -> Document:
    task = find_task(actor, text)
    brief, comments = brief_of(actor, task), comments_of(actor, task, COMMENTS_INCLUDED)
    facts = {
        "Project": task.project_name,
        "List": task.list_name,
        "Status": task.status,
        "Priority": task.priority.capitalize(),
        "Assignees": ", ".join(sorted(names_of(actor, task.assignee_ids).values())),
        "Starts": task.start_date,
        "Due": task.due_date,
    }
    all_there = brief.comment_count <= COMMENTS_INCLUDED
    return _document(
        TASK(task.id),
        f"{task.key} {task.title}",
        "\n".join(f"- {label}: {value}" for label, value in facts.items() if value),
        brief.description,
        _section(
            "Checklist", (f"[{'x' if i['done'] else ' '}] {i['text']}" for i in brief.checklist)
        ),
        _section(
            "Relations", (f"{RELATION_LABELS[how]} {t.key} {t.title}" for how, t in brief.relations)
        ),
        _section("Links", (f"{link.label} {link.url}".strip() for link in brief.links)),
        _section("Transcripts", (file.transcript for file in brief.attachments if file.transcript)),
        _section(
            "Comments"
            if all_there
            else f"The last {len(comments)} of {brief.comment_count} comments",
            (f"{credit(c.author, c.agent_name)}: {c.text}" for c in reversed(comments)),
        ),
    )


def _doc(actor: Actor, text: str) -> Document:
    doc = find_doc(actor, text)
    return Document(PAGE(doc.id), doc.title, doc.text)


def _task_keys(actor: Actor, text: str, limit: int) -> list[str]:
    rows = tasks_keyed_like(actor, text, limit) or search_tasks(
        actor, parse(TaskFilter, {"query": text}), None, limit
    )
    return [row.key for row in rows]


def _project_keys(actor: Actor, text: str, limit: int) -> list[str]:
    if not text.strip():
        return [project.key for project in list_projects(actor, limit=limit)]
    return [project.key for project in search_projects(actor, text, limit).rows]


SOURCES = {
    "project": Source(Scope.PROJECTS_READ, _project, _project_keys),
    "task": Source(Scope.TASKS_READ, _task, _task_keys),
    "doc": Source(Scope.DOCS_READ, _doc, docs_titled),
}
