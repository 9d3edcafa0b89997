"""Sample chat, logged time, a goal, a dashboard and a queued task."""

from datetime import timedelta

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.agents import queue
from alianhub.cli.demo.queue import add_agent_work
from alianhub.storage.query import Row
from alianhub.work.chat import conversations, messages, rooms
from alianhub.work.dashboards import editing
from alianhub.work.dashboards.cards import CARD_KINDS
from alianhub.work.goals import targets
from alianhub.work.goals.changing import GoalDetails, create_goal
from alianhub.work.inputs import parse
from alianhub.work.projects import find_project
from alianhub.work.tasks.changing import update_task
from alianhub.work.tasks.finding import find_task
from alianhub.work.tasks.inputs import TaskEdits
from alianhub.work.timesheets import weeks
from alianhub.work.timesheets.entries import NewEntry, log_time

_HOME, _MOVE, _LIST = (
    "Write the new home page",
    "Move to the new addresses",
    "List the old addresses",
)
_ESTIMATED_HOURS = {_HOME: 20, _MOVE: 24, _LIST: 6}
# From Monday to Friday: the task, its minutes and a note, for the morning and the afternoon.
_WORKING_WEEK = (
    ((_LIST, 150, "Crawled the old site"), (_HOME, 210, "Outline and headline")),
    ((_MOVE, 180, "Redirect rules"), (_LIST, 90, "Checked against the traffic")),
    ((_HOME, 165, "Drafted the copy"), (_MOVE, 240, "Blog and feeds")),
    ((_MOVE, 135, "Tests for the redirects"), (_HOME, 195, "Worked in the feedback")),
    ((_HOME, 120, "Pictures and captions"), (_MOVE, 105, "Tried it on staging")),
)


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
    _say(member, conversations.conversation_with(member, owner.user_id), "Could we talk on Monday?")

    _add_time(owner, member)
    add_agent_work(owner, member, task)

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


def _add_time(owner: Actor, member: Actor) -> None:
    """Last week, which waits for review, and this week until yesterday."""
    tasks = {title: find_task(member, title) for title in _ESTIMATED_HOURS}
    last_monday = member.today - timedelta(member.today.weekday() + 7)
    days = [last_monday + timedelta(n) for n in range((member.today - last_monday).days)]
    workdays = [day for day in days if day.weekday() < len(_WORKING_WEEK)]
    with journal.recording(member, "demo"):
        for title, hours in _ESTIMATED_HOURS.items():
            update_task(member, tasks[title], parse(TaskEdits, {"estimateMinutes": hours * 60}))
        for day in workdays:
            halves = zip(("09:15", "13:30"), _WORKING_WEEK[day.weekday()], strict=True)
            for start, (title, minutes, note) in halves:
                when = {"date": str(day), "startTime": start}
                entry = parse(NewEntry, {"minutes": minutes, "description": note, **when})
                log_time(member, tasks[title], entry)
    with journal.recording(member, "demo"):
        weeks.submit_week(member, last_monday, weeks.Sending(note="A full week on the relaunch."))
    with journal.recording(owner, "demo"):
        reviewing = {"minutes": 45, "description": "Read the day's changes", "billable": False}
        for day in (*workdays[::2], owner.today):
            log_time(owner, tasks[_MOVE], parse(NewEntry, {"date": str(day), **reviewing}))


def _say(person: Actor, room_id: str, text: str, reply_to: str | None = None) -> str:
    with journal.recording(person, "demo"):
        room = rooms.find_room(person, room_id)
        return messages.post_message(person, room, messages.Saying(text=text), reply_to)
