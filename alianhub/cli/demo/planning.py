"""Sample sprints, folders, relations and threads."""

from datetime import timedelta
from typing import Any

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.storage.query import Row
from alianhub.work.comments import add_comment
from alianhub.work.folders import FolderDetails, create_folder
from alianhub.work.inputs import parse
from alianhub.work.lists import NewList, create_list, find_list, move_list
from alianhub.work.sprints import complete_sprint, start_sprint
from alianhub.work.statuses import find_status
from alianhub.work.tasks import changing
from alianhub.work.tasks.added_lists import add_to_list
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import NewTask, TaskEdits, read_checklist
from alianhub.work.tasks.moving import archive_task
from alianhub.work.tasks.relations import add_relation
from alianhub.work.trash import trash_task

PLANNED_TASKS = 5


def add_planning(owner: Actor, member: Actor, project: Row, launch: Row) -> None:
    """One sprint is over, one is running and one is planned."""

    def day(offset: int) -> str:
        return str(owner.today + timedelta(days=offset))

    def add_list(name: str, **details: Any) -> Row:
        return find_list(
            owner, create_list(owner, project, parse(NewList, {"name": name, **details}))
        )

    def add_task(title: str, home: Row, points: int, **details: Any) -> Row:
        new = parse(NewTask, {"title": title, "assigneeIds": [member.user_id], **details})
        task = changing.create_task(owner, project, home.id, new)
        changing.update_task(owner, task, parse(TaskEdits, {"storyPoints": points}))
        return task

    with journal.recording(owner, "demo"):
        folder = create_folder(owner, project, FolderDetails(name="Delivery"))
        next_up = find_list(owner, "Next up", project.id)
        move_list(owner, next_up, folder)
        backlog = add_list("Backlog", kind="backlog")
        past, running, _ = (
            add_list(f"Sprint {n}", kind="sprint", startDate=day(start), endDate=day(start + 13))
            for n, start in enumerate((-18, -4, 10), 1)
        )
        fonts = add_task("Choose the fonts", past, 3)
        add_task("Write the new home page", past, 5, status="In Progress", dueDate=day(2))
        announce = add_task("Announce the relaunch", running, 2, startDate=day(3), dueDate=day(7))
        shelved = add_task("Try a chat widget", backlog, 8)
        mistake = add_task("Announce the relaunch (copy)", backlog, 2)
    with journal.recording(owner, "demo"):
        start_sprint(owner, past)
        changing.set_status(owner, fonts, find_status(owner, project.id, "Done"))
        complete_sprint(owner, find_list(owner, past.id), running.id)
        start_sprint(owner, running)
        archive_task(owner, shelved)
        trash_task(owner, mistake)

    with journal.recording(member, "demo"):
        steps = "[x] Agree the new addresses\n[ ] Update the sitemap\n[ ] Tell the search engines"
        changing.set_checklist(member, launch, read_checklist(steps))
        changing.set_tags(member, launch, ["Customer request"])
        changing.update_task(member, launch, parse(TaskEdits, {"storyPoints": 5}))
        add_relation(member, launch, announce, "blocks")
        add_to_list(member, launch, next_up)
    with journal.recording(owner, "demo"):
        changing.watch(owner, find_task(owner, launch.id), on=True)
        mention = f"@[{member.name}]({member.user_id})"
        question = add_comment(owner, launch, f"{mention} do the old feeds redirect too?")
    with journal.recording(member, "demo"):
        add_comment(member, launch, "Yes, both of them.", question)
