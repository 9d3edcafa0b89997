"""Deleting what has expired and that no area clears itself. The audit log is never pruned."""

from datetime import timedelta

from sqlalchemy import delete

from alianhub.jobs.outbox import Payload, job
from alianhub.storage.accounts import password_resets, sign_ins
from alianhub.storage.install import Install
from alianhub.storage.outbox import outbox
from alianhub.storage.types import now
from alianhub.storage.workspaces import invitations
from alianhub.work.attachments.sweeping import release_removed

# Long enough for someone to see that an invitation lapsed, or why a job was given up.
KEPT_TO_SEE = timedelta(days=30)


@job("prune_expired", every=timedelta(hours=6))
def _prune(install: Install, _payload: Payload) -> None:
    long_ago = now() - KEPT_TO_SEE
    with install.database.transaction() as db:
        db.start_writing("accounts")
        db.run(delete(sign_ins).where(sign_ins.c.expires_at < now()))
        db.run(delete(password_resets).where(password_resets.c.expires_at < now()))
        db.run(delete(invitations).where(invitations.c.expires_at < long_ago))
        db.run(delete(outbox).where(outbox.c.due_at.is_(None), outbox.c.created_at < long_ago))
        release_removed(install, db)
