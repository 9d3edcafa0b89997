"""The settings page for a project's sprints, lists, folders and tags."""

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.access.permissions import Permission
from alianhub.storage.query import Row
from alianhub.web.views import action, page, read_form, see_other
from alianhub.work import folders, lists, sprints, tags
from alianhub.work.people import list_people
from alianhub.work.projects import find_project
from alianhub.work.trash import trash_list

blueprint = Blueprint("lists", __name__, url_prefix="/projects/<project_id>")


@page(blueprint, "/lists")
def index(actor: Actor, project_id: str) -> str:
    project = find_project(actor, project_id)
    actor.require(Permission.PROJECT_LIST)
    rows = lists.lists_of(actor, project.id, with_archived=True)
    return render_template(
        "lists/index.html",
        project=project,
        lists=rows,
        members=lists.members_of(actor, rows),
        totals=sprints.totals_of(
            actor, [row for row in rows if row.state in ("planned", "active")]
        ),
        folders=folders.folders_of(actor, project.id),
        tags=tags.tags_of(actor, project.id),
        people=list_people(actor),
        permission_to_keep=lists.permission_to_keep,
    )


def _find(actor: Actor, project_id: str, list_id: str) -> Row:
    return lists.find_list(actor, list_id, find_project(actor, project_id).id)


def _done(project_id: str, message: str = "Saved.") -> ResponseReturnValue:
    flash(message)
    return see_other(url_for("lists.index", project_id=project_id))


@action(blueprint, "/lists/add/<kind>", form_on="lists.index")
def create(actor: Actor, project_id: str, kind: str) -> ResponseReturnValue:
    new = read_form(lists.NewList, kind=kind)
    lists.create_list(actor, find_project(actor, project_id), new)
    return _done(project_id, f"Added {new.name}.")


@action(blueprint, "/lists/<list_id>/edit", form_on="lists.index")
def edit(actor: Actor, project_id: str, list_id: str) -> ResponseReturnValue:
    found, details = _find(actor, project_id, list_id), read_form(lists.ListDetails)
    lists.rename_list(actor, found, details.name)
    lists.move_list(actor, found, details.folder_id)
    if found.kind == "sprint":
        lists.schedule_sprint(actor, found, details)
    return _done(project_id)


@action(blueprint, "/lists/<list_id>/share", form_on="lists.index")
def share(actor: Actor, project_id: str, list_id: str) -> ResponseReturnValue:
    lists.share_list(actor, _find(actor, project_id, list_id), read_form(lists.Sharing))
    return _done(project_id)


@action(blueprint, "/lists/<list_id>/archive", form_on="lists.index")
def archive(actor: Actor, project_id: str, list_id: str) -> ResponseReturnValue:
    lists.archive_list(actor, _find(actor, project_id, list_id), archived=True)
    return _done(project_id, "Archived.")


@action(blueprint, "/lists/<list_id>/unarchive", form_on="lists.index")
def unarchive(actor: Actor, project_id: str, list_id: str) -> ResponseReturnValue:
    lists.archive_list(actor, _find(actor, project_id, list_id), archived=False)
    return _done(project_id, "Brought back.")


@action(blueprint, "/lists/<list_id>/trash", form_on="lists.index")
def trash(actor: Actor, project_id: str, list_id: str) -> ResponseReturnValue:
    found = _find(actor, project_id, list_id)
    trash_list(actor, found)
    return _done(project_id, f"{found.name} is in the Trash, where you can restore it.")


@action(blueprint, "/lists/<list_id>/start", form_on="lists.index")
def start_sprint(actor: Actor, project_id: str, list_id: str) -> ResponseReturnValue:
    sprint = _find(actor, project_id, list_id)
    sprints.start_sprint(actor, sprint)
    return _done(project_id, f"{sprint.name} has started.")


@action(blueprint, "/lists/<list_id>/complete", form_on="lists.index")
def complete_sprint(actor: Actor, project_id: str, list_id: str) -> ResponseReturnValue:
    sprint = _find(actor, project_id, list_id)
    target, count = sprints.complete_sprint(actor, sprint, request.form.get("rollOverTo") or None)
    rolled = f" Open tasks moved to {target.name}: {count}." if target and count else ""
    return _done(project_id, f"{sprint.name} is complete.{rolled}")


@action(blueprint, "/folders", form_on="lists.index")
def create_folder(actor: Actor, project_id: str) -> ResponseReturnValue:
    folders.create_folder(actor, find_project(actor, project_id), read_form(folders.FolderDetails))
    return _done(project_id)


@action(blueprint, "/folders/<folder_id>", form_on="lists.index")
def edit_folder(actor: Actor, project_id: str, folder_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    folder = folders.find_folder(actor, project.id, folder_id)
    folders.edit_folder(actor, project, folder, read_form(folders.FolderDetails))
    return _done(project_id)


@action(blueprint, "/folders/<folder_id>/remove", form_on="lists.index")
def remove_folder(actor: Actor, project_id: str, folder_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    folders.remove_folder(actor, project, folders.find_folder(actor, project.id, folder_id))
    return _done(project_id, "Removed.")


@action(blueprint, "/tags", form_on="lists.index")
def create_tag(actor: Actor, project_id: str) -> ResponseReturnValue:
    _, created = tags.create_tag(actor, find_project(actor, project_id), read_form(tags.NewTag))
    return _done(project_id, "Saved." if created else "The project has that tag already.")


@action(blueprint, "/tags/<tag_id>", form_on="lists.index")
def edit_tag(actor: Actor, project_id: str, tag_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    tags.edit_tag(actor, project, tags.find_tag(actor, project.id, tag_id), read_form(tags.NewTag))
    return _done(project_id)


@action(blueprint, "/tags/<tag_id>/remove", form_on="lists.index")
def remove_tag(actor: Actor, project_id: str, tag_id: str) -> ResponseReturnValue:
    project = find_project(actor, project_id)
    tags.remove_tag(actor, project, tags.find_tag(actor, project.id, tag_id))
    return _done(project_id, "Removed.")
