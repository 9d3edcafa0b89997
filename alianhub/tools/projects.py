"""Projects."""

from datetime import date
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.storage.query import Row
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.registry import DATA, tool
from alianhub.work.projects import list_projects


class ProjectsArguments(Paged):
    query: Annotated[str, Field(max_length=100)] | None = None


class ProjectRow(TypedDict):
    projectId: str
    ref: str
    name: str
    key: str
    private: bool
    status: str
    dueDate: date | None


class Projects(More):
    projects: list[ProjectRow]


def project_row(project: Row) -> ProjectRow:
    return {
        "projectId": project.id,
        "ref": f"project:{project.id}",
        "name": project.name,
        "key": project.key,
        "private": project.private,
        "status": "open",
        "dueDate": project.due_date,
    }


@tool(
    "projects.list",
    "The projects that the person can open, by name. query matches a key or part of a name.",
    scope=Scope.PROJECTS_READ,
    settings=(DATA,),
    toolset="core",
)
def projects_list(actor: Actor, args: ProjectsArguments) -> Projects:
    def fetch(after: tuple[str, str] | None, limit: int) -> list[Row]:
        return list_projects(actor, (args.query or "").strip(), after or ("", ""), limit)

    rows, more = page(actor, args, fetch, lambda project: (project.folded, project.id))
    return {"projects": [project_row(row) for row in rows], **more}
