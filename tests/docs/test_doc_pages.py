"""Docs as a person meets them, without JavaScript and in a browser."""

import re

from playwright.sync_api import expect

from tests.support.browsing import sign_in, sound
from tests.support.clients import field_value, words


def write(person, title, **fields):
    return person.submit("/docs/new", title=title, **fields).url.path


def test_the_tree_shows_what_each_person_can_open(team):
    member, owner = team.person("member"), team.person()
    top = write(member, "Zebra", projectId="WEB")
    mine = write(member, "Mine", parentPageId="Zebra", private="true")
    write(member, "Apple", parentPageId="Mine")

    def tree(person):
        return re.findall(r'depth-(\d)">.*?<a [^>]*>(\w+)', person.get("/docs").text, re.DOTALL)

    assert tree(member) == [("0", "Zebra"), ("1", "Mine"), ("2", "Apple")]
    assert tree(owner) == [("0", "Apple"), ("0", "Zebra")]
    assert "Mine" not in owner.read("/docs/Apple") and owner.get(mine).status_code == 404
    assert "Apple" not in member.read(f"{top}/move")
    assert "under itself" in words(owner.post(f"{top}/move", parentPageId="Apple"))
    member.submit("/docs/Apple/move", parentPageId="Zebra")
    assert tree(owner) == [("0", "Zebra"), ("1", "Apple")]
    member.submit(f"{top}/trash")
    assert tree(owner) == [("0", "Apple")] and "Zebra" in owner.read("/trash", kind="docs")
    assert team.person("guest").post("/docs/Apple/edit", text="No").status_code == 403


def test_the_editor_previews_and_loses_nothing(team):
    member, task = team.person("member"), team.task()
    assert field_value(member.get(f"/tasks/{task.id}/docs/new"), "taskId") == task.id
    shown = member.submit("/docs/new", title="", text="**Bold** <script>", preview="1")
    assert "<strong>Bold</strong> &lt;script&gt;" in shown.text
    refused = member.post("/docs/new", title=" ", text="Typed with care")
    assert refused.status_code == 422 and "Typed with care</textarea>" in refused.text
    assert "No docs yet" in member.read("/docs")

    editor = write(member, "Plan", text="First") + "/edit"
    mine = {"title": "Plan", "text": "Mine", "version": field_value(member.get(editor), "version")}
    team.person().submit(editor, text="Theirs")
    assert field_value(member.submit(editor, **mine, preview="1"), "version") == mine["version"]
    clash = member.post(editor, **mine)
    assert clash.status_code == 409
    assert "Mine</textarea>" in clash.text and "<p>Theirs</p>" in clash.text
    orphan = member.post(f"/docs/Plan/comments/{'0' * 24}/replies", text="Too late")
    assert orphan.status_code == 404 and "Too late</textarea>" in orphan.text


def test_only_the_draft_that_was_read_is_approved(team):
    agent, owner = team.agent(), team.person()
    doc = agent.do("page_create", title="Report")["pageId"]
    read = field_value(owner.get(f"/docs/{doc}"), "version")
    agent.do("page_update", pageId=doc, text="Slipped in")
    assert owner.post(f"/docs/{doc}/approve", version=read).status_code == 409
    assert agent.call("page_get", pageId=doc)["draft"]


def test_a_draft_is_approved_edited_restored_and_discussed_in_a_browser(team, tab):
    agent = team.agent()
    doc = agent.do("page_create", title="Report", text="On time", projectId="WEB")["pageId"]

    def press(name, role="button"):
        tab.get_by_role(role, name=name, exact=True).click()

    sign_in(tab, team, "member", "/docs")
    press("Report", "link")
    press("Approve")
    press("Edit", "link")
    tab.get_by_label("Text").fill("## Late")
    expect(tab.locator("#preview h2")).to_have_text("Late")
    sound(tab)
    press("Save")
    press("Versions", "link")
    tab.locator(".list-group").get_by_role("link").click()
    expect(tab.locator(".diff del")).to_have_text("On time")
    press("Restore this version")
    tab.get_by_label("Add a comment").fill("<b>Sure?</b>")
    press("Comment")
    tab.get_by_text("Assign", exact=True).click()
    tab.get_by_label("Who holds this thread").select_option(label="Sample Owner")
    press("Save")
    expect(tab.get_by_text("Assigned to Sample Owner")).to_be_visible()
    press("Resolve")
    expect(tab.get_by_role("button", name="Reopen")).to_be_visible()
    expect(tab.locator(".doc-remark")).to_have_text("<b>Sure?</b>")
    sound(tab)
    now = agent.call("page_get", pageId=doc)
    assert (now["text"], now["draft"]) == ("On time", False)
