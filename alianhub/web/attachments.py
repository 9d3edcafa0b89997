"""Files on the task page."""

from typing import Any

from flask import Blueprint, Response, render_template, request
from flask.typing import ResponseReturnValue

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.edge.files import file_response, sent_file
from alianhub.errors import Invalid, NotFound, TooLarge
from alianhub.integrations.media_types import RECORDINGS
from alianhub.integrations.speech import provider_of
from alianhub.storage.query import Row
from alianhub.web.tasks import back_to
from alianhub.web.views import action, current_actor, open_action, page, take_turn, takes_file
from alianhub.work.attachments import attaching
from alianhub.work.attachments.files import MAX_BYTES, TOO_LARGE, original_of, preview_of, take_in
from alianhub.work.attachments.transcripts import transcribe_attachment
from alianhub.work.inputs import Input, parse
from alianhub.work.tasks.finding import find_task

blueprint = Blueprint("attachments", __name__)
blueprint.add_app_template_filter(attaching.spell_size, "size")
takes_file(blueprint, "upload", MAX_BYTES, TooLarge(TOO_LARGE))

_ON_TASK = "/tasks/<task_id>/attachments"


class _Named(Input):
    name: attaching.FileName


@blueprint.app_template_global()
def files_on(task: Row) -> dict[str, Any]:
    actor = current_actor()
    return {
        "removed": attaching.removed_from(actor, task),
        "recordings": RECORDINGS,
        "transcribes": provider_of(actor.settings) is not None,
        "max_bytes": MAX_BYTES,
        "too_large": TOO_LARGE,
    }


@open_action(blueprint, _ON_TASK, form_on="tasks.show")
def upload(task_id: str) -> ResponseReturnValue:
    """Not an `action`: the file is stored before the turn to write is taken."""
    task = attaching.task_to_attach_to(current_actor(), task_id)
    if (file := sent_file(request)) is None:
        raise Invalid("Choose a file to attach.")
    name = parse(_Named, {"name": file.filename}).name
    receipt = take_in(current_actor(), file.stream)
    with journal.recording(actor := take_turn(), "attachments.upload"):
        attaching.attach(actor, task.id, name, receipt)
    return back_to(task, "attachments")


@action(blueprint, f"{_ON_TASK}/<attachment_id>/remove", form_on="tasks.show")
def remove(actor: Actor, task_id: str, attachment_id: str) -> ResponseReturnValue:
    attaching.remove_attachment(actor, attaching.find_attachment(actor, attachment_id))
    return back_to(find_task(actor, task_id), "attachments")


@action(blueprint, f"{_ON_TASK}/<attachment_id>/restore", form_on="tasks.show")
def restore(actor: Actor, task_id: str, attachment_id: str) -> ResponseReturnValue:
    attaching.restore_attachment(actor, task_id, attachment_id)
    return back_to(find_task(actor, task_id), "attachments")


@action(blueprint, f"{_ON_TASK}/<attachment_id>/transcribe", form_on="tasks.show")
def transcribe(actor: Actor, task_id: str, attachment_id: str) -> ResponseReturnValue:
    transcribe_attachment(actor, attaching.find_attachment(actor, attachment_id), None)
    return back_to(find_task(actor, task_id), "attachments")


@page(blueprint, "/attachments/<attachment_id>")
def download(actor: Actor, attachment_id: str) -> Response:
    attachment = attaching.find_attachment(actor, attachment_id)
    actor.db.commit()
    return file_response(actor.settings, request, original_of(attachment), attachment.name)


@page(blueprint, "/attachments/<attachment_id>/preview")
def preview(actor: Actor, attachment_id: str) -> Response:
    attachment = attaching.find_attachment(actor, attachment_id)
    if (small := preview_of(attachment)) is None:
        raise NotFound("picture")
    actor.db.commit()
    return file_response(actor.settings, request, small, "preview")


@page(blueprint, "/attachments/<attachment_id>/transcript")
def transcript(actor: Actor, attachment_id: str) -> str:
    attachment = attaching.find_attachment(actor, attachment_id)
    return render_template("attachments/transcript.html", file=attachment)
