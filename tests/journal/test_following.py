"""Someone who is let into few projects is read for by project, and misses nothing by it."""

from alianhub.access.reach import FEW_PROJECTS
from tests.tasks.test_finding import every_page


def test_the_feed_is_the_same_for_few_projects_as_for_many(team):
    team.project("OPS", private=True)
    team.project("OWN", private=True, memberIds=[team.ids["member"]])
    owner, agent = team.person(), team.agent()
    moved, hidden = team.task("Moves in", "OPS"), team.task("Stays hidden", "OPS")
    owner.submit(f"/tasks/{moved.id}/edit", title="Renamed while hidden")
    owner.submit("/docs/new", title="For everyone", text="Hello")
    own, target = team.task("Own", "OWN"), team.task("Public")
    owner.submit(f"/tasks/{moved.id}/move", sprintId=target.list_id)
    owner.submit(f"/tasks/{hidden.id}/edit", title="Still hidden")
    owner.submit(f"/tasks/{own.id}/edit", title="Last")

    few = every_page(agent, "changes_list", "changes", limit=2)
    assert "changed Title from Moves in to Renamed while hidden" in str(few)
    assert "For everyone" in str(few)
    assert "Still hidden" not in str(few)
    assert few[-1]["items"][0]["text"] == "changed Title from Own to Last"

    for n in range(FEW_PROJECTS):
        team.project(f"P{n}")
    many = agent.call("changes_list", limit=100)["changes"]
    assert (many[: len(few)], len(many)) == (few, len(few) + FEW_PROJECTS)
    within = every_page(agent, "changes_list", "changes", projectId="OWN", limit=1)
    assert within == [change for change in few if "OWN" in str(change["items"])]
