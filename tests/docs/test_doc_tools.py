"""Docs as an agent meets them."""

from alianhub.storage.notifications import notifications
from alianhub.storage.projects import projects
from tests.support.clients import field_value, words


def write(agent, title="Plan", **details):
    return agent.do("page_create", title=title, **details)["pageId"]


def test_a_doc_takes_its_project_and_privacy_from_where_it_is_put(team):
    agent, other = team.agent("owner"), team.agent("admin")
    team.project("APP")
    top = write(agent, projectId="WEB", private=True)
    child = agent.call("page_get", pageId=write(agent, "Part", parentPageId="plan"))
    assert (child["projectId"], child["parentPageId"]) == (team.web.id, top)
    assert child["private"] and child["draft"]
    budget = team.task(list=team.list("Budget", sharing="private"))
    assert agent.do("page_create", title="Sums", taskId=budget.key)["private"]
    assert other.call("pages_search")["pages"] == []
    astray = agent.fails("page_create", title="N", projectId="APP", parentPageId=top)
    assert "same project" in astray["error"]
    assert team.agent(projectIds=["WEB"]).fails("page_create", title="N")["refused"]
    assert "docs:manage" in team.agent(grants=[]).fails("page_create", title="N")["error"]

    first = agent.call("pages_search", limit=2)
    rest = agent.call("pages_search", limit=2, cursor=first["nextCursor"])
    assert [row["title"] for row in first["pages"] + rest["pages"]] == ["Part", "Plan", "Sums"]


def test_edits_keep_a_version_that_is_read_in_parts(team):
    agent, text = team.agent(), "é" * 40_000 + " old end"
    doc = write(agent, text=text)
    twice = agent.fails("page_update", pageId=doc, edits=[{"find": "éé", "replace": ""}])
    assert "more than once" in twice["error"]
    agent.do("page_update", pageId=doc, edits=[{"find": "old", "replace": "new"}])
    assert agent.do("page_update", pageId=doc, title="Plan")["changed"] == []
    assert agent.call("page_get", pageId=doc, offset=40_000)["text"] == " new end"

    [version] = agent.call("page_versions_list", pageId=doc)["versions"]
    assert (version["savedBy"], version["agent"]) == ("Sample Member", "Claude")
    wanted = {"pageId": doc, "versionId": version["versionId"]}
    first = agent.call("page_version_get", **wanted)
    rest = agent.call("page_version_get", **wanted, offset=first["nextOffset"])
    assert first["cut"] and "cut" not in rest and first["text"] + rest["text"] == text


def test_an_agent_does_not_overwrite_an_edit_that_it_has_not_read(team):
    agent = team.agent()
    doc = write(agent, text="One")
    agent.call("page_get", pageId=doc)
    agent.do("page_update", pageId=doc, text="Two")
    own = agent.call("page_update", pageId=doc, text="Three")
    team.person().submit(f"/docs/{doc}/edit", text="Three and mine")
    assert "changed since" in agent.fails("page_update", pageId=doc, text="Four")["reason"]
    agent.do("page_update", pageId=doc, edits=[{"find": "Three", "replace": "Four"}])
    assert agent.call("docs_read", pageId=doc)["text"] == "Four and mine"
    agent.do("page_update", pageId=doc, text="Five")

    assert "Nothing was undone" in words(team.person().undo(own["auditId"]))
    assert len(agent.call("page_versions_list", pageId=doc)["versions"]) == 5


def test_fetching_a_doc_or_its_resource_counts_as_reading_it(team):
    agent = team.agent()
    for read in (
        lambda doc: agent.call("fetch", id=f"page:{doc}"),
        lambda doc: agent.rpc("resources/read", {"uri": f"alianhub://doc/{doc}"}),
    ):
        doc = team.person().submit("/docs/new", title="Plan").url.path.removeprefix("/docs/")
        read(doc)
        team.person().submit(f"/docs/{doc}/edit", text="Mine")
        agent.call("fetch", id=f"page:{doc}", offset=2)
        assert "changed since" in agent.fails("page_update", pageId=doc, text="Over")["reason"]
        read(doc)
        agent.do("page_update", pageId=doc, text="Mine and more")


def test_what_was_written_in_private_stays_with_its_author(team):
    agent, other = team.agent(), team.agent("owner")
    doc = write(agent, text="Secret", private=True)
    cleaned = agent.call("page_update", pageId=doc, text="Fit to share")
    team.person("member").submit(f"/docs/{doc}/sharing", private="false")
    [version] = agent.call("page_versions_list", pageId=doc)["versions"]
    assert other.call("page_versions_list", pageId=doc)["versions"] == []
    assert other.fails("page_version_get", pageId=doc, versionId=version["versionId"])
    owner = team.person()
    assert owner.post(f"/docs/{doc}/versions/{version['versionId']}").status_code == 404
    assert owner.post(f"/docs/{doc}/sharing", private="true").status_code == 403
    assert "Secret" not in owner.read("/ai/audit")
    assert "private" in agent.fails("change_undo", auditId=cleaned["auditId"])["error"]
    assert other.call("page_get", pageId=doc)["text"] == "Fit to share"


def test_a_held_edit_shows_its_difference_in_the_inbox(team):
    agent, owner = team.agent(), team.person()
    doc = write(agent, text="Ship on Monday", projectId="WEB")
    team.force(projects, {"id": team.web.id}, agents_mode="propose_all")
    filed = agent.call("page_update", pageId=doc, text="Ship on Friday")["proposalId"]
    card = owner.get(f"/ai/inbox/{filed}")
    assert "Ship on Monday</del>" in card.text and "Ship on Friday</ins>" in card.text
    assert owner.approve(filed, field_value(card, "digest")).status_code == 200
    assert agent.call("page_get", pageId=doc)["text"] == "Ship on Friday"


def test_threads_are_assigned_told_and_taken_back_with_their_replies(team):
    agent, guest, ids = team.agent(), team.person("guest"), team.ids
    doc = write(agent, projectId="WEB")
    asked = agent.call("page_comment_create", pageId=doc, text=f"Why @[A]({ids['admin']})")
    thread = asked["result"]["commentId"]
    assert asked["result"]["mentioned"] == [ids["admin"]]
    guest.submit(f"/docs/{doc}/comments/{thread}/replies", text="Ask @sample owner")
    reply = agent.call("page_comments_list", pageId=doc)["comments"][1]["commentId"]
    on_reply = {"pageId": doc, "commentId": reply}
    assert agent.do("page_comment_reply", **on_reply, text="Thanks")["threadId"] == thread
    given = agent.call("page_comment_assign", **on_reply, assigneeId="Sample Admin")
    for deed, fields in (("assign", {"assigneeId": "me"}), ("resolve", {"resolved": "true"})):
        assert guest.post(f"/docs/{doc}/comments/{thread}/{deed}", **fields).status_code == 403
    assert guest.post(f"/docs/{doc}/comments/{thread}/remove").status_code == 403
    listed = agent.call("page_comments_list", pageId=doc)["comments"]
    assert [(row["threadId"], row["assignee"]) for row in listed] == [
        (None, "Sample Admin"),
        (thread, None),
        (thread, None),
    ]
    told = {(row.user_id, row.text) for row in team.rows(notifications, subject_id=doc)}
    assert told >= {
        (ids["owner"], "Sample Guest mentioned you"),
        (ids["member"], "Sample Guest replied in your thread"),
        (ids["admin"], "Claude, for Sample Member assigned you a comment"),
    }

    team.person("member").undo(given["auditId"])
    assert agent.call("page_comments_list", pageId=doc)["comments"][0]["assigneeId"] is None
    team.person("member").undo(asked["auditId"])
    assert agent.call("page_comments_list", pageId=doc)["comments"] == []
    assert "not found" in agent.fails("page_comment_reply", **on_reply, text="Hello?")["error"]


def test_someone_who_cannot_read_a_doc_is_neither_told_nor_assigned(team):
    agent, outsider = team.agent("owner"), team.ids["member"]
    doc = write(agent, projectId=team.project("OPS", private=True).id)
    said = agent.do("page_comment_create", pageId=doc, text=f"@[M]({outsider})")
    assert said["mentioned"] == team.rows(notifications, subject_id=doc) == []
    on_it = {"pageId": doc, "commentId": said["commentId"]}
    assert (
        "cannot open" in agent.fails("page_comment_assign", **on_it, assigneeId=outsider)["error"]
    )
    assert "assigneeId" in agent.fails("page_comment_assign", **on_it)["error"]
