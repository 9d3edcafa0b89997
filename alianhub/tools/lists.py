"""Lists, folders and sprints."""

from datetime import date

from typing_extensions import TypedDict

from alianhub.access.actor import Actor
from alianhub.access.permissions import Scope
from alianhub.agents.tool import Rating, Reach, WriteArguments
from alianhub.storage.query import Row
from alianhub.tools.paging import More, Paged, page
from alianhub.tools.projects import OnProject
from alianhub.tools.registry import DATA, IN_PROJECT, WORK, tool
from alianhub.work.folders import folders_of
from alianhub.work.inputs import Name, OptionalName, ShortName, parse
from alianhub.work.lists import NewList, create_list, find_list, lists_of, move_list, rename_list
from alianhub.work.projects import find_project
from alianhub.work.sprints import complete_sprint


class SprintsArguments(Paged, OnProject):
    pass


class Sprint(TypedDict):
    sprintId: str
    name: str
    projectId: str
    private: bool
    kind: str
    startDate: date | None
    endDate: date | None
    state: str | None


class Sprints(More):
    sprints: list[Sprint]


@tool(
    "sprints.list",
    "A project's lists, oldest first, with the dates and state of those that are sprints.",
    scope=Scope.PROJECTS_READ,
    settings=(DATA,),
    toolset="core",
)
def sprints_list(actor: Actor, args: SprintsArguments) -> Sprints:
    every = lists_of(actor, args.listed(actor).id)

    def fetch(after: str | None, limit: int) -> list[Row]:
        return [row for row in every if row.id > (after or "")][:limit]

    rows, more = page(actor, args, fetch, lambda row: row.id, without_later=True)
    sprints: list[Sprint] = [
        {
            "sprintId": row.id,
            "name": row.name,
            "projectId": row.project_id,
            "private": row.private,
            "kind": row.kind,
            "startDate": row.start_date,
            "endDate": row.end_date,
            "state": row.state,
        }
        for row in rows
    ]
    return {"sprints": sprints, **more}


class Folder(TypedDict):
    folderId: str
    name: str
    parentFolderId: str | None


class FiledList(TypedDict):
    sprintId: str
    name: str
    private: bool
    sprint: bool
    folderId: str | None
    folder: str | None
    parentFolderId: str | None
    parentFolder: str | None


class Layout(TypedDict):
    folders: list[Folder]
    lists: list[FiledList]


@tool(
    "lists.list",
    "A project's folders, and its lists with the folder that each is in.",
    scope=Scope.PROJECTS_READ,
    settings=(WORK,),
    toolset="projects",
)
def lists_list(actor: Actor, args: OnProject) -> Layout:
    project = args.listed(actor)
    folders = folders_of(actor, project.id)
    names, parents = {f.id: f.name for f in folders}, {f.id: f.parent_id for f in folders}
    return {
        "folders": [
            {"folderId": f.id, "name": f.name, "parentFolderId": f.parent_id} for f in folders
        ],
        "lists": [
            {
                "sprintId": row.id,
                "name": row.name,
                "private": row.private,
                "sprint": row.kind == "sprint",
                "folderId": row.folder_id,
                "folder": names.get(row.folder_id),
                "parentFolderId": parents.get(row.folder_id),
                "parentFolder": names.get(parents.get(row.folder_id)),
            }
            for row in lists_of(actor, project.id)
        ],
    }


class CreateArguments(WriteArguments, OnProject):
    name: ShortName
    folder_id: OptionalName = None


class ListWritten(TypedDict):
    sprintId: str
    name: str
    changed: bool


@tool(
    "list.create",
    "Add a list to a project, at its top level or in a folder.",
    scope=Scope.TASKS_WRITE,
    grant=Scope.TASKS_MANAGE,
    settings=(WORK,),
    toolset="projects",
    rating=IN_PROJECT,
)
def list_create(actor: Actor, args: CreateArguments) -> ListWritten:
    new = parse(NewList, {"name": args.name, "folderId": args.folder_id})
    list_id = create_list(actor, find_project(actor, args.project_id), new)
    return {"sprintId": list_id, "name": new.name, "changed": True}


class WriteOnList(WriteArguments, OnProject):
    sprint_id: Name

    def find(self, actor: Actor) -> Row:
        return find_list(actor, self.sprint_id, find_project(actor, self.project_id).id)


class RenameArguments(WriteOnList):
    name: ShortName


@tool(
    "list.rename",
    "Rename a list that is not archived.",
    scope=Scope.TASKS_WRITE,
    grant=Scope.TASKS_MANAGE,
    settings=(WORK,),
    toolset="projects",
    rating=IN_PROJECT,
)
def list_rename(actor: Actor, args: RenameArguments) -> ListWritten:
    found = args.find(actor)
    return {
        "sprintId": found.id,
        "name": args.name,
        "changed": rename_list(actor, found, args.name),
    }


class MoveArguments(WriteOnList):
    folder_id: OptionalName


@tool(
    "list.move",
    'Put a list in a folder of its project, or with folderId null or "" at the top level.',
    scope=Scope.TASKS_WRITE,
    grant=Scope.TASKS_MANAGE,
    settings=(WORK,),
    toolset="projects",
    rating=IN_PROJECT,
)
def list_move(actor: Actor, args: MoveArguments) -> ListWritten:
    found = args.find(actor)
    changed = move_list(actor, found, args.folder_id)
    return {"sprintId": found.id, "name": found.name, "changed": changed}


class CompleteArguments(WriteOnList):
    roll_over_to: Name | None = None


class Completed(TypedDict):
    sprintId: str
    rolledOver: int
    rolledOverTo: str | None


@tool(
    "sprint.complete",
    "Close a running sprint. Its open tasks go to the list rollOverTo, or else to the next "
    "planned sprint, or else to the backlog.",
    scope=Scope.TASKS_WRITE,
    grant=Scope.TASKS_MANAGE,
    settings=(WORK,),
    toolset="projects",
    rating=Rating(Reach.PROJECT, always_waits=True),
)
def sprint_complete(actor: Actor, args: CompleteArguments) -> Completed:
    sprint = args.find(actor)
    target, count = complete_sprint(actor, sprint, args.roll_over_to)
    return {"sprintId": sprint.id, "rolledOver": count, "rolledOverTo": target and target.id}
