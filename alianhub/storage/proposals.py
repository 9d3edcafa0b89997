"""Agents' calls that wait for a person."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CLUSTERED, CreatedAt, Id, Model, refers_to, table_of
from alianhub.storage.types import Json, SortKey


class Proposal(Model):
    __tablename__ = "proposals"
    __table_args__ = (
        Index(None, "workspace_id", "state", "id"),
        Index(None, "connection_id", "state", "id"),
    )

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    connection_id: Mapped[str] = refers_to("connections")
    user_id: Mapped[str] = refers_to("users")
    state: Mapped[str]
    tool: Mapped[str]
    filed_at: Mapped[CreatedAt]
    decided_at: Mapped[datetime | None]
    decided_by: Mapped[str | None] = refers_to("users")
    change_id: Mapped[str | None] = refers_to("changes")
    change_count: Mapped[int]
    waits_because: Mapped[str]
    reason: Mapped[str | None]
    decline_reason: Mapped[str | None]
    arguments: Mapped[dict[str, Any]] = mapped_column(Json)
    # What each name in the arguments meant when the call was filed.
    pins: Mapped[dict[str, str]] = mapped_column(Json)
    # The entries that the call would have written then.
    preview: Mapped[list[dict[str, Any]]] = mapped_column(Json)


class ProposalAnchor(Model):
    """An existing thing that a proposal touches. These decide who sees the proposal."""

    __tablename__ = "proposal_anchors"
    __table_args__ = CLUSTERED

    proposal_id: Mapped[str] = refers_to("proposals", primary_key=True)
    subject_kind: Mapped[str] = mapped_column(primary_key=True)
    subject_id: Mapped[str] = mapped_column(SortKey, primary_key=True)


proposals = table_of(Proposal)
proposal_anchors = table_of(ProposalAnchor)
