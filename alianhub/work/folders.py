"""Folders and subfolders, which group a project's lists."""

from sqlalchemy import bindparam, select, union_all

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import Permission
from alianhub.access.things import FOLDER, PROJECT
from alianhub.errors import Conflict, Invalid
from alianhub.journal import Field, Kind, Values
from alianhub.storage.projects import folders, lists
from alianhub.storage.query import Query, Row
from alianhub.work.inputs import Input, OptionalName, ShortName

# Null or "" is the top level.

_FOLDERS = select(folders).where(
    folders.c.project_id == bindparam("project_id"), folders.c.trashed_at.is_(None)
)
_BY_NAME = Query(_FOLDERS.order_by(folders.c.folded, folders.c.id))
_HOLDS_SOMETHING = Query(
    union_all(
        *(
            select(table.c.id).where(
                table.c.project_id == bindparam("project_id"),
                column == bindparam("id"),
                table.c.trashed_at.is_(None),
            )
            for table, column in ((lists, lists.c.folder_id), (folders, folders.c.parent_id))
        )
    ).limit(1)
)
_FINDER = Finder(
    FOLDER,
    "folder",
    _FOLDERS,
    by_name=folders.c.folded == bindparam("name"),
    describe=lambda folder: folder.name,
    advice="Use the id or the name of a folder of that project; lists_list names them.",
)


def _in_use(actor: Actor, row: Values) -> str | None:
    held = actor.one(_HOLDS_SOMETHING, project_id=row["project_id"], id=row["id"])
    return "it holds a list or a subfolder" if held else None


def _check(actor: Actor, row: Values, _replaced: Values) -> None:
    if row["parent_id"] and not row["trashed_at"]:
        _parent(actor, row["project_id"], row["parent_id"], row["id"])


FOLDER_ROW = Kind(
    folders,
    "folder",
    subject=PROJECT,
    subject_column="project_id",
    permission=Permission.LIST_CREATE,
    fields={
        "name": Field("Name", Permission.LIST_RENAME),
        "parent_id": Field("Inside", Permission.LIST_RENAME, names=FOLDER),
    },
    in_use=_in_use,
    check=_check,
)


class FolderDetails(Input):
    name: ShortName
    parent_id: OptionalName = None


def folders_of(actor: Actor, project_id: str) -> list[Row]:
    """Of a project that the actor has opened: by name, each followed by its subfolders."""
    rows = actor.all(_BY_NAME, project_id=project_id)
    place = {row.id: n for n, row in enumerate(rows)}
    return sorted(rows, key=lambda row: (place[row.parent_id or row.id], bool(row.parent_id)))


def find_folder(actor: Actor, project_id: str, text: str) -> Row:
    return _FINDER.find(actor, text, project_id=project_id)


def create_folder(actor: Actor, project: Row, new: FolderDetails) -> str:
    actor.require(Permission.LIST_CREATE, project.overrides)
    parent_id = new.parent_id and _parent(actor, project.id, new.parent_id)
    return journal.insert(FOLDER_ROW, project_id=project.id, name=new.name, parent_id=parent_id)


def edit_folder(actor: Actor, project: Row, folder: Row, edits: FolderDetails) -> None:
    actor.require(Permission.LIST_RENAME, project.overrides)
    parent_id = edits.parent_id and _parent(actor, project.id, edits.parent_id, folder.id)
    journal.update(FOLDER_ROW, folder.id, name=edits.name, parent_id=parent_id)


def remove_folder(actor: Actor, project: Row, folder: Row) -> None:
    actor.require(Permission.LIST_CREATE, project.overrides)
    if why := _in_use(actor, folder._asdict()):
        raise Conflict(f"The folder stays, because {why}.", "Move what it holds first.")
    journal.update(FOLDER_ROW, folder.id, trashed_at=actor.now)


def _parent(actor: Actor, project_id: str, text: str, of: str = "") -> str:
    parent = find_folder(actor, project_id, text)
    has_children = any(row.parent_id == of for row in folders_of(actor, project_id))
    if parent.parent_id or parent.id == of or has_children:
        raise Invalid("Folders nest two levels deep, and never inside themselves.")
    return str(parent.id)
