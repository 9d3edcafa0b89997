"""Sample chat, a goal, a dashboard and a queued task."""

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.agents import queue
from alianhub.storage.query import Row
from alianhub.work.chat import messages, rooms
from alianhub.work.dashboards import editing
from alianhub.work.dashboards.cards import CARD_KINDS
from alianhub.work.goals import targets
from alianhub.work.goals.changing import GoalDetails, create_goal
from alianhub.work.projects import find_project


def add_team_life(owner: Actor, member: Actor, project: Row, task: Row) -> None:
    with journal.recording(owner, "demo"):
        space_id = rooms.create_space(owner, rooms.NewSpace(name="Company"))
        general = rooms.create_channel(owner, space_id, rooms.ChannelDetails(name="general"))
        rooms.create_channel(owner, space_id, rooms.ChannelDetails(name="hiring", private=True))
        queue.switch_queue(owner, project, on=True)
        asked = queue.HandOver(asked="Check that every old address redirects.")
        queue.hand_over(owner, find_project(owner, project.id), task, asked)
    first = _say(owner, general, "The new site goes live in two weeks. What could hold it up?")
    _say(member, general, "The redirects. The list of old addresses is nearly done.", first)
    _say(member, general, "The pricing page still shows last year's plans.")
    _say(member, rooms.conversation_with(member, owner.user_id), "Could we talk on Monday?")

    with journal.recording(member, "demo"):
        goal = create_goal(member, GoalDetails(name="Launch the new site", sharing="workspace"))
        for details in (
            targets.TargetDetails(name="Launch tasks", kind="tasks", weight=2),
            targets.TargetDetails(name="Sign-ups a week", start=40, target=120),
            targets.TargetDetails(name="Old site switched off", kind="boolean"),
        ):
            targets.add_target(member, goal, details)
        counted, signups = (
            targets.find_target(member, goal, name) for name in ("Launch tasks", "Sign-ups a week")
        )
        targets.add_source(member, goal, counted, "list", task.list_id)
        targets.set_value(member, goal, signups, 72)

    with journal.recording(owner, "demo"):
        about = {"name": "Website overview", "shared": True, "projectId": project.id}
        dashboard = editing.create_dashboard(owner, editing.DashboardDetails.model_validate(about))
        for kind in CARD_KINDS:
            editing.add_card(owner, dashboard, kind, editing.CardDetails())


def _say(person: Actor, room_id: str, text: str, reply_to: str | None = None) -> str:
    with journal.recording(person, "demo"):
        room = rooms.find_room(person, room_id)
        return messages.post_message(person, room, messages.Saying(text=text), reply_to)
