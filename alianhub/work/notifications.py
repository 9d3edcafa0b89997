"""Telling people things. Call this from `journal.on_sealed`, so that a preview tells nobody."""

from collections.abc import Iterable

from alianhub.access.actor import Actor
from alianhub.access.things import Ref, labels, path_of
from alianhub.integrations.mail import queue_mail
from alianhub.storage.accounts import User
from alianhub.storage.notifications import notifications
from alianhub.storage.query import insert_into, with_defaults


def notify(
    actor: Actor, user_ids: Iterable[str], subject: Ref, text: str, path: str | None = None
) -> None:
    """Tell those of the people who can open `subject`, by mail too where that is set up.

    `text` does not name the subject: its name is added for readers who can still open it.
    """
    for user_id in dict.fromkeys(user_ids):
        reader = actor.colleague(user_id)
        if reader is None or (name := labels(reader, [subject]).get(subject)) is None:
            continue
        row = {
            "workspace_id": actor.workspace_id,
            "user_id": user_id,
            "subject_kind": subject.kind,
            "subject_id": subject.id,
            "text": text,
            "path": path,
        }
        actor.db.run(insert_into(notifications), with_defaults(notifications, row))
        if actor.settings.smtp_url:
            email = actor.db.orm.get_one(User, user_id).email
            link = actor.settings.web_address + (path or path_of(subject) or "/")
            headline = f"{text}: {name}"
            queue_mail(actor.db, actor.settings, email, headline, f"{headline}\n\n{link}\n")
