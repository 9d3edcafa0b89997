"""Comment threads on a doc's page."""

from flask import Blueprint
from flask.typing import ResponseReturnValue

from alianhub.access.actor import Actor
from alianhub.storage.query import Row
from alianhub.web.docs import back_to
from alianhub.web.views import action, read_form
from alianhub.work.docs import comments, find_doc
from alianhub.work.inputs import Input, OptionalName

blueprint = Blueprint("doc_comments", __name__, url_prefix="/docs/<page_id>/comments")


class _Holder(Input):
    assignee_id: OptionalName


class _State(Input):
    resolved: bool


def _say(actor: Actor, doc: Row, thread: Row | None = None) -> ResponseReturnValue:
    text = comments.with_mentions(actor, doc, read_form(comments.Remark).text)
    return back_to(doc.id, f"comment-{comments.add_comment(actor, doc, text, thread)}")


@action(blueprint, "", form_on="docs.show")
def add(actor: Actor, page_id: str) -> ResponseReturnValue:
    return _say(actor, find_doc(actor, page_id))


@action(blueprint, "/<comment_id>/replies", form_on="docs.show")
def reply(actor: Actor, page_id: str, comment_id: str) -> ResponseReturnValue:
    doc = find_doc(actor, page_id)
    return _say(actor, doc, comments.find_thread(actor, doc, comment_id))


@action(blueprint, "/<comment_id>/assign", form_on="docs.show")
def assign(actor: Actor, page_id: str, comment_id: str) -> ResponseReturnValue:
    thread = comments.find_thread(actor, find_doc(actor, page_id), comment_id)
    comments.assign_thread(actor, thread, read_form(_Holder).assignee_id)
    return back_to(thread.page_id, f"comment-{thread.id}")


@action(blueprint, "/<comment_id>/resolve", form_on="docs.show")
def resolve(actor: Actor, page_id: str, comment_id: str) -> ResponseReturnValue:
    thread = comments.find_thread(actor, find_doc(actor, page_id), comment_id)
    comments.resolve_thread(actor, thread, read_form(_State).resolved)
    return back_to(thread.page_id, f"comment-{thread.id}")


@action(blueprint, "/<comment_id>/remove", form_on="docs.show")
def remove(actor: Actor, page_id: str, comment_id: str) -> ResponseReturnValue:
    doc = find_doc(actor, page_id)
    comments.remove_comment(actor, doc, comment_id)
    return back_to(doc.id, "comments")
