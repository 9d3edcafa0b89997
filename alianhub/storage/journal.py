"""The journal: every change, and the rows that it wrote."""

from typing import Any

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import (
    CLUSTERED,
    CreatedAt,
    Id,
    Model,
    partial_index,
    refers_to,
    table_of,
)
from alianhub.storage.types import Json, SortKey

NOT_APPLIED = "outcome <> 'applied'"
# Of an entry: its row may have come from another project.
CHANGES_PROJECT = """replace(old, '"project_id":', '') <> old"""


class ChangeRecord(Model):
    """One line of the audit log. Only `undone_by` is ever updated."""

    __tablename__ = "changes"
    __table_args__ = (
        Index(None, "workspace_id", "seq", unique=True),
        Index(None, "user_id", "workspace_id", "seq"),
        partial_index("connection_id", "seq", where="connection_id IS NOT NULL"),
        partial_index("undone_by", where="undone_by IS NOT NULL"),
        partial_index("approver_id", "seq", where="approver_id IS NOT NULL"),
        partial_index("workspace_id", "seq", "standing_id", where="standing_id IS NOT NULL"),
        partial_index("workspace_id", "seq", "approver_id", where="approver_id IS NOT NULL"),
        partial_index("workspace_id", "seq", "undone_by", where="undone_by IS NOT NULL"),
        partial_index("workspace_id", "outcome", "seq", where=NOT_APPLIED),
        partial_index("part_of", where="part_of IS NOT NULL"),
        CLUSTERED,
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    seq: Mapped[int] = mapped_column(BigInteger)
    at: Mapped[CreatedAt]
    user_id: Mapped[str] = refers_to("users")
    connection_id: Mapped[str | None] = refers_to("connections")
    agent_name: Mapped[str | None]
    action: Mapped[str]
    outcome: Mapped[str]
    # Whoever can open this thing may see the line.
    subject_kind: Mapped[str]
    subject_id: Mapped[str] = mapped_column(SortKey)
    project_id: Mapped[str | None] = mapped_column(SortKey)
    private_to: Mapped[str | None] = mapped_column(SortKey)
    proposal_id: Mapped[str | None] = mapped_column(SortKey)
    approver_id: Mapped[str | None] = refers_to("users")
    # The approver changed the call first, so it is not only the agent's doing.
    edited: Mapped[bool]
    # The "Always do this" that let it through.
    standing_id: Mapped[str | None] = mapped_column(SortKey)
    # The line that stands for a whole plan. Undoing that one undoes this too.
    part_of: Mapped[str | None] = mapped_column(SortKey)
    undoable: Mapped[bool]
    undone_by: Mapped[str | None] = mapped_column(SortKey)
    # See journal/chain.py.
    key_version: Mapped[str]
    link: Mapped[str]
    # Why, in the caller's words.
    reason: Mapped[str | None]
    # What we have to say: [[subject kind, subject id, text]], each shown to who can open that.
    notes: Mapped[list[list[str]] | None] = mapped_column(Json)


class EntryRecord(Model):
    __tablename__ = "entries"
    __table_args__ = (
        Index(None, "subject_id", "seq"),
        partial_index("project_id", "seq", where="project_id IS NOT NULL"),
        partial_index("project_id", "seq", "subject_id", where=CHANGES_PROJECT),
        CLUSTERED,
    )

    change_id: Mapped[str] = refers_to("changes", primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    seq: Mapped[int] = mapped_column(BigInteger)
    kind: Mapped[str]
    row_id: Mapped[str] = mapped_column(SortKey)
    subject_kind: Mapped[str]
    subject_id: Mapped[str] = mapped_column(SortKey)
    project_id: Mapped[str | None] = mapped_column(SortKey)
    # Written while the subject was this person's alone, so it stays theirs.
    private_to: Mapped[str | None] = mapped_column(SortKey)
    # On an undo: "<change id>:<position>" of the first entry that it takes back or redoes.
    root: Mapped[str | None]
    # False when the entry takes its root back.
    forward: Mapped[bool]
    # Null for an insert.
    old: Mapped[dict[str, Any] | None] = mapped_column(Json)
    # Null for a delete.
    new: Mapped[dict[str, Any] | None] = mapped_column(Json)


class AuditHead(Model):
    """The newest change of a workspace, signed so that removing it shows."""

    __tablename__ = "audit_heads"
    __table_args__ = CLUSTERED

    workspace_id: Mapped[str] = refers_to("workspaces", primary_key=True)
    seq: Mapped[int] = mapped_column(BigInteger)
    signature: Mapped[str]


audit_heads = table_of(AuditHead)
changes = table_of(ChangeRecord)
entries = table_of(EntryRecord)
