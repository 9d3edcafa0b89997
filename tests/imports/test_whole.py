"""An export comes back whole, and no table or column is forgotten."""

import gzip
import json
import re
from collections import Counter
from datetime import timedelta
from pathlib import Path

from alianhub import journal
from alianhub.access.actor import load_person
from alianhub.access.permissions import Permission
from alianhub.agents.policy_settings import ProjectRules, set_project_rules
from alianhub.cli.demo import add_demo
from alianhub.storage.attachments import attachments
from alianhub.storage.base import Model
from alianhub.storage.calendar import calendar_events
from alianhub.storage.chat import messages
from alianhub.storage.projects import projects
from alianhub.storage.timesheets import timesheets
from alianhub.work import roles
from alianhub.work.attachments.transcripts import TRANSCRIPT_ROW
from alianhub.work.calendar import builtin
from alianhub.work.calendar.preferences import NewHours, set_hours
from alianhub.work.calendar.rows import occurrence_id
from alianhub.work.chat.messages import MESSAGE_ROW
from alianhub.work.docs.changing import NewDoc, Place, add_doc
from alianhub.work.docs.rules import PAGE_ROW
from alianhub.work.exports.parts import OTHER_RECORDS, PARTS
from alianhub.work.fields.rules import FIELD_ROW
from alianhub.work.github.connection import REPOSITORY_ROW
from alianhub.work.goals.changing import GoalDetails, create_goal
from alianhub.work.inputs import parse
from alianhub.work.lists import find_list
from alianhub.work.project_settings import set_overrides
from alianhub.work.projects import find_project
from alianhub.work.spare_statuses import add_spare_status
from alianhub.work.status_settings import StatusDetails, StatusEditor
from alianhub.work.tasks.finding import find_task
from alianhub.work.timesheets import weeks
from alianhub.work.trash import trash_list, trash_task
from alianhub.work.workspaces import WORKSPACE_ROW
from tests.support.clients import Person, words
from tests.support.importing import bring, tasks_in
from tests.support.rest import rest

ID = re.compile("[0-9a-f]{24}")

# Whole tables, and single columns as "table.column" or "*.column".
STAYS_OUT = {
    "credentials, and what is granted or sent with them": """
        connections connection_projects standing_approvals oauth_clients client_approvals
        app_secrets delivery_addresses webhooks github_connections google_accounts telegram_bots
        telegram_links calendar_preferences.feed_hash workspaces.has_webhooks""",
    "accounts and seats, which come by invitation": """
        users sign_ins password_resets identities authenticators members invitations
        subscriptions""",
    "direct messages": "conversations direct_messages",
    "run-time state": """
        outbox answered_requests notifications proposals proposal_anchors queue_items queue_looks
        agent_sessions session_activities automation_runs automation_clocks automation_notices
        speech_jobs webhook_deliveries google_events google_changes telegram_updates
        import_runs import_uploads import_batches""",
    "the server's own, not a workspace's": "instance_settings",
    "a signed chain, whose words about tasks go as history": "changes entries audit_heads",
    "worked out again from what is exported": """
        computed_values task_assignees task_tags pull_request_links stored_files *.folded *.version
        field_values.key field_values.number calendar_events.over_by automations.sentence
        automations.step_words""",
    "given by the import": """
        *.workspace_id imports imported_things
        imported_tasks.import_id imported_tasks.identity tasks.updated_at
        attachments.file_id timesheets.imported workspaces.name workspaces.created_at""",
    "a rule is saved anew as the importer's, switched off": """
        automations.enabled automations.owner_id automations.created_at automations.edited_at""",
    "deleted: the row is left out": """
        projects.trashed_at tags.trashed_at folders.trashed_at comments.trashed_at
        attachments.trashed_at transcripts.trashed_at time_entries.trashed_at spaces.trashed_at
        page_comments.trashed_at project_updates.trashed_at saved_views.trashed_at
        automations.trashed_at goal_targets.trashed_at workspace_statuses.trashed_at
        attachments.restorable_until""",
}
# Columns that go out in the record of another table.
CARRIED = {
    "field_projects": "id field_id project_id",
    "custom_fields": "project_id",
    "transcripts": "id task_id attachment_id text",
    "imported_tasks": "task_id old_key",
    "calendar_preferences": "user_id work_starts work_ends working_days",
}


def test_every_column_is_exported_or_has_a_reason_to_stay_out(server):
    assert server.install, "assembling it registers every table"
    out = {name for names in STAYS_OUT.values() for name in names.split()}
    exported = {f"{t}.{column}" for t, columns in CARRIED.items() for column in columns.split()}
    exported |= {f"{p.kind.name}.{name}" for p in PARTS.values() for name in p.record.model_fields}
    ways = {
        f"{table.name}.{column.name}": {
            table.name,
            f"{table.name}.{column.name}",
            f"*.{column.name}",
        }
        for table in Model.metadata.tables.values()
        for column in table.c
    }
    assert [column for column in ways if column not in exported and not ways[column] & out] == []
    assert out - set().union(*ways.values()) == set() and not out & exported


def shape(export):
    """Its records, each id replaced by a word that is the same in any workspace."""
    records = json.loads(export)["records"]
    names = {r["id"]: r.get("name") or r.get("title") or r["record"] for r in reversed(records)}
    names |= {r["id"]: r["name"] for r in records if r["record"] == "person"}
    for record in records:
        if "project_id" not in record:
            record.pop("updated_at", None)  # Publishing a doc of the workspace is a change to it.
        for differs in ("old_key", "email"):
            record.pop(differs, None)
        if record["record"] == "history":
            del record["id"]
        for column in ("tag_ids", "value", "about_list_ids", "about_project_ids"):
            if isinstance(record.get(column), list):
                record[column] = sorted(map(names.get, record[column]))
    texts = map(json.dumps, records)
    return Counter(ID.sub(lambda found: names.get(found[0], "id"), text) for text in texts)


def add_what_the_demo_lacks(team, demo):
    here = {"workspace_id": demo["workspaceId"]}
    [sheet], people = team.rows(timesheets, **here), demo["people"]
    [series] = team.rows(
        calendar_events, **here, title="Plan the week", user_id=people["owner"]["userId"]
    )
    with team.install.database.transaction() as db:
        db.start_writing(demo["workspaceId"])
        owner = load_person(team.install, db, demo["workspaceId"], people["owner"]["userId"])
        with journal.recording(owner, "arrange", "A sample reason"):
            task = find_task(owner, "List the old addresses")
            project = find_project(owner, task.project_id)
            shared = {"name": "Ours", "sharing": "people", "memberIds": [people["admin"]["userId"]]}
            create_goal(owner, parse(GoalDetails, shared))
            builtin.remove(owner, occurrence_id(series.id, sheet.monday + timedelta(14)), "THIS")
            set_hours(owner, NewHours(starts="08:00", ends="14:00"))
            add_spare_status(owner, "Parked", "teal")
            StatusEditor(owner, None).add(StatusDetails(name="Blocked"))
            journal.update(WORKSPACE_ROW, owner.workspace_id, check_before_done=True)
            journal.insert(REPOSITORY_ROW, project_id=project.id, name="sample/site")
            role = roles.create_role(owner, roles.RoleDetails(name="Reviewer"))
            roles.update_role(owner, "Guest", roles.RoleDetails(name="Guest"))
            set_overrides(owner, project, role, {Permission.TASK_COMMENT: True})
            set_project_rules(owner, project, parse(ProjectRules, {"agentsDone": "yes"}))
            week = weeks.week_of(owner, owner.colleague(sheet.user_id), sheet.monday)
            weeks.review_week(owner, week, weeks.Review(decision="approved", digest=week.digest))
            file = db.all(attachments.select().order_by(attachments.c.id.desc()).limit(1))[0]
            said = {"task_id": file.task_id, "attachment_id": file.id, "text": "Spoken zebras"}
            journal.insert(TRANSCRIPT_ROW, **said)
            replies = messages.select().where(messages.c.reply_to.is_not(None))
            reply = db.all(replies.order_by(messages.c.id.desc()).limit(1))[0]
            journal.update(MESSAGE_ROW, reply.reply_to, trashed_at=owner.now)
            field = {**here, "type": "text", "created_by": owner.user_id}
            journal.insert(FIELD_ROW, **field, name="Everywhere")
            journal.insert(
                FIELD_ROW, **field, name="Off", project_id=project.id, trashed_at=owner.now
            )
            trash_task(owner, task)
            trash_list(owner, find_list(owner, "Backlog"))
            doc = add_doc(owner, Place(None, None), NewDoc(title="Thrown away"))
            journal.update(PAGE_ROW, doc, trashed_at=owner.now)


def test_a_workspace_comes_back_whole(team):
    demo = add_demo(team.install, 30)
    add_what_the_demo_lacks(team, demo)
    login = demo["people"]["owner"]
    export = Person(team.server.url).sign_in(login["email"], login["password"]).get("/export.json")
    held = Counter(record["record"] for record in export.json()["records"])
    assert held.keys() == {*OTHER_RECORDS, *PARTS}
    assert "Could we talk" not in export.text and "What could hold it up" not in export.text

    team.force(projects, {"id": team.web.id}, key="GONE", trashed_at=team.web.created_at)
    report, owner = bring(team, export.content), team.person()
    assert report["created"] == held["task"] and len(report["projects"]) == 3
    before, after = shape(export.content), shape(owner.get("/export.json").content)
    assert (list(before - after), list(after - before)) == ([], [])
    for project in team.rows(projects, workspace_id=team.workspace_id, trashed_at=None):
        for task in [t for t in tasks_in(team, project.id).values() if t.list != "Backlog"][-3:]:
            assert task.title in owner.read(f"/tasks/{task.id}")
    assert "List the old addresses" in owner.read("/trash")
    assert "Spoken" in owner.read("/search", q="zebras")
    assert "Stand-up" in owner.read("/planner") and "hiring" in owner.read("/chat")
    assert "hiring" not in team.person("member").read("/chat")
    [sheet] = team.rows(timesheets, workspace_id=team.workspace_id)
    assert "Approved" in owner.read(f"/time/sheets/{sheet.id}")

    again = bring(team, export.content)
    assert (again["created"], again["skipped"], again["auditId"]) == (0, held["task"], None)
    assert "Undone." in words(owner.undo(report["auditId"]))
    left = {r["record"] for r in rest(team, "owner").get("/export").json()["records"]}
    assert left == {"workspace", "role", "starting_status", "spare_status", "hours", "person"}


def test_an_export_of_release_0_2_0_still_imports(team):
    content = gzip.decompress((Path(__file__).parent / "export-0.2.0.json.gz").read_bytes())
    team.force(projects, {"id": team.web.id}, key="GONE", trashed_at=team.web.created_at)
    report = bring(team, content)
    assert "sample-traffic.png" in " ".join(report["warnings"])
    after = team.person().get("/export.json")
    assert "It had the file sample-traffic.png" in after.text

    def without_newer(text):
        record = json.loads(text)
        return json.dumps(
            {name: record[name] for name in record if name in names[record["record"]]}
        )

    names = {kind: set() for kind in (*OTHER_RECORDS, *PARTS)}
    for record in json.loads(content)["records"]:
        names[record["record"]].update(record)
    missing = shape(content) - Counter(map(without_newer, shape(after.content).elements()))
    assert {json.loads(text)["record"] for text in missing} == {"attachment"}
