"""Chat."""

from typing import Any

from flask import Blueprint, flash, render_template, request, url_for
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.errors import NotFound
from alianhub.storage.types import AFTER_ALL_IDS
from alianhub.web.views import action, fragment, page, read_form, see_other
from alianhub.work.chat import conversations, messages, rooms, to_task
from alianhub.work.chat.rooms import Room
from alianhub.work.lists import find_list
from alianhub.work.people import list_people

blueprint = Blueprint("chat", __name__, url_prefix="/chat")

SHOWN = 50


def _beside(actor: Actor) -> dict[str, Any]:
    return {
        "channels": rooms.list_channels(actor, limit=1000),
        "conversations": conversations.own_conversations(actor),
    }


def _stream(actor: Actor, room: Room) -> dict[str, Any]:
    thread_id, before = request.args.get("thread"), request.args.get("before") or AFTER_ALL_IDS
    thread = messages.find_message(actor, room, thread_id) if thread_id else None
    which = "thread" if thread else "top"
    rows = messages.recent_messages(actor, room, which, SHOWN + 1, before, thread_id or "")
    return {
        "room": room,
        "thread": thread,
        "messages": rows[:SHOWN][::-1],
        "older": len(rows) > SHOWN,
    }


def _back_to(room_id: str, thread: str | None = None) -> ResponseReturnValue:
    return see_other(url_for("chat.show", room_id=room_id, thread=thread))


@page(blueprint, "")
def index(actor: Actor) -> str:
    spaces, people = rooms.list_spaces(actor), list_people(actor)
    return render_template("chat/index.html", spaces=spaces, people=people, **_beside(actor))


@action(blueprint, "/spaces", form_on="chat.index")
def add_space(actor: Actor) -> ResponseReturnValue:
    space_id = rooms.create_space(actor, read_form(rooms.NewSpace))
    return _back_to(rooms.create_channel(actor, space_id, rooms.ChannelDetails(name="general")))


@action(blueprint, "/channels", form_on="chat.index")
def add_channel(actor: Actor) -> ResponseReturnValue:
    details = read_form(rooms.ChannelDetails)
    return _back_to(rooms.create_channel(actor, request.form.get("spaceId", ""), details))


@action(blueprint, "/direct", form_on="chat.index")
def open_direct(actor: Actor) -> ResponseReturnValue:
    return _back_to(conversations.conversation_with(actor, request.form.get("person", "")))


@action(blueprint, "/of-list/<list_id>", form_on="chat.index")
def open_of_list(actor: Actor, list_id: str) -> ResponseReturnValue:
    return _back_to(rooms.channel_of_list(actor, find_list(actor, list_id)))


@page(blueprint, "/<room_id>")
def show(actor: Actor, room_id: str) -> str:
    room = rooms.find_room(actor, room_id)
    shown = _beside(actor) | _stream(actor, room)
    return render_template("chat/room.html", may_post=messages.may_post(actor, room), **shown)


@page(blueprint, "/<room_id>/stream")
def stream(actor: Actor, room_id: str) -> ResponseReturnValue:
    shown = _stream(actor, rooms.find_room(actor, room_id))
    return fragment(render_template("chat/stream.html", **shown))


@action(blueprint, "/<room_id>", form_on="chat.show")
def post(actor: Actor, room_id: str) -> ResponseReturnValue:
    room, thread = rooms.find_room(actor, room_id), request.args.get("thread")
    messages.post_message(actor, room, read_form(messages.Saying), thread)
    return _back_to(room.row.id, thread)


@page(blueprint, "/<room_id>/settings")
def settings(actor: Actor, room_id: str) -> str:
    channel = rooms.find_channel(actor, room_id)
    chosen, people = rooms.member_ids(actor, channel), list_people(actor)
    return render_template("chat/settings.html", channel=channel, people=people, chosen=chosen)


@action(blueprint, "/<room_id>/settings", form_on="chat.settings")
def save_settings(actor: Actor, room_id: str) -> ResponseReturnValue:
    channel = rooms.find_channel(actor, room_id)
    rooms.change_channel(actor, channel, read_form(rooms.ChannelDetails))
    return _back_to(channel.id)


@action(blueprint, "/<room_id>/trash", form_on="chat.settings")
def trash(actor: Actor, room_id: str) -> ResponseReturnValue:
    rooms.trash_channel(actor, rooms.find_channel(actor, room_id))
    flash("The channel is in the trash.")
    return see_other(url_for("chat.index"))


@page(blueprint, "/<room_id>/messages/<message_id>")
def message(actor: Actor, room_id: str, message_id: str) -> str:
    room = rooms.find_room(actor, room_id)
    found = messages.find_message(actor, room, message_id)
    if found.trashed_at:
        raise NotFound("message")
    return render_template("chat/message.html", room=room, message=found)


@action(
    blueprint, "/<room_id>/messages/<message_id>/<any(edit, delete):verb>", form_on="chat.message"
)
def change(actor: Actor, room_id: str, message_id: str, verb: str) -> ResponseReturnValue:
    room = rooms.find_room(actor, room_id)
    found = messages.find_message(actor, room, message_id)
    if verb == "edit":
        messages.edit_message(actor, room, found, read_form(messages.Saying))
    else:
        messages.delete_message(actor, room, found)
    return _back_to(room.row.id, found.reply_to)


@action(blueprint, "/<room_id>/messages/<message_id>/task", form_on="chat.message")
def make_task(actor: Actor, room_id: str, message_id: str) -> ResponseReturnValue:
    source, project = to_task.find_source(actor, message_id), request.form.get("projectId") or None
    task = to_task.create_from(actor, source, project, None, {})
    return see_other(url_for("tasks.show", task_id=task.id))
