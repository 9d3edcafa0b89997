"""An agent's standing to act as one person in one workspace."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CLUSTERED, CreatedAt, Id, Model, Strings, refers_to, table_of
from alianhub.storage.types import Json


class ConnectionRecord(Model):
    __tablename__ = "connections"
    __table_args__ = (Index(None, "user_id", "workspace_id"), CLUSTERED)

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    user_id: Mapped[str] = refers_to("users")
    name: Mapped[str]
    scopes: Mapped[Strings]
    # Kept to the projects in `connection_projects`.
    limited: Mapped[bool] = mapped_column(default=False)
    token_hash: Mapped[str | None] = mapped_column(unique=True)
    token_hint: Mapped[str | None]
    # For a connected app: its workspace's approval, and the address that its tokens are for.
    approval_id: Mapped[str | None] = refers_to("client_approvals", index=True)
    resource: Mapped[str | None]
    expires_at: Mapped[datetime | None]
    revoked_at: Mapped[datetime | None]
    # Set when someone other than its person or its app ended it.
    revoked_why: Mapped[str | None]
    created_at: Mapped[CreatedAt]


class ConnectionProject(Model):
    __tablename__ = "connection_projects"
    __table_args__ = CLUSTERED

    connection_id: Mapped[str] = refers_to("connections", primary_key=True)
    project_id: Mapped[str] = refers_to("projects", primary_key=True)


class AnsweredRequest(Model):
    """The first answer to a `requestId`, committed with its change."""

    __tablename__ = "answered_requests"

    connection_id: Mapped[str] = refers_to("connections", primary_key=True)
    request_id: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]
    # [[kind, id]] that the caller must still be able to open to hear the answer again.
    anchors: Mapped[list[list[str]]] = mapped_column(Json)
    answer: Mapped[dict[str, Any]] = mapped_column(Json)
    created_at: Mapped[CreatedAt] = mapped_column(index=True)


connections = table_of(ConnectionRecord)
connection_projects = table_of(ConnectionProject)
answered_requests = table_of(AnsweredRequest)
