"""Apps that connect by address: who they are, where they are approved, and what they were given."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from alianhub.storage.base import CLUSTERED, CreatedAt, Id, Model, Strings, refers_to, table_of
from alianhub.storage.types import SortKey


class Source(StrEnum):
    """Who says that the app is what its name says."""

    ADMIN = "admin"
    DOCUMENT = "document"
    ITSELF = "itself"


class ApprovalState(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    DENIED = "denied"
    REVOKED = "revoked"


class OAuthClient(Model):
    __tablename__ = "oauth_clients"

    # The client_id: one of ours, or the address of a metadata document.
    id: Mapped[str] = mapped_column(SortKey, primary_key=True)
    source: Mapped[str]
    name: Mapped[str]
    redirect_uris: Mapped[Strings]
    scopes: Mapped[Strings]
    secret_hash: Mapped[str | None]
    # An app that an admin registered exists for that workspace alone.
    workspace_id: Mapped[str | None] = refers_to("workspaces")
    # When it was registered, or its document last read.
    described_at: Mapped[CreatedAt]


class ClientApproval(Model):
    __tablename__ = "client_approvals"
    __table_args__ = (Index(None, "workspace_id", "client_id", unique=True), CLUSTERED)

    id: Mapped[Id]
    workspace_id: Mapped[str] = refers_to("workspaces")
    client_id: Mapped[str] = refers_to("oauth_clients", index=True)
    state: Mapped[str]
    # The most that any of its connections holds.
    scopes: Mapped[Strings]
    asked_scopes: Mapped[Strings]
    # Who asked or, once it is decided, who decided.
    user_id: Mapped[str] = refers_to("users")
    changed_at: Mapped[CreatedAt]


class AppSecret(Model):
    """A code, an access token or a refresh token. Its prefix, which is hashed too, says which."""

    __tablename__ = "app_secrets"
    __table_args__ = CLUSTERED

    secret_hash: Mapped[str] = mapped_column(SortKey, primary_key=True)
    connection_id: Mapped[str] = refers_to("connections")
    # The most that a refresh may ask for.
    scopes: Mapped[Strings]
    # What the app named when it sent its person to consent, which a refresh may also repeat.
    asked_scopes: Mapped[Strings]
    redirect_uri: Mapped[str | None]
    code_challenge: Mapped[str | None]
    used_at: Mapped[datetime | None]
    expires_at: Mapped[datetime] = mapped_column(index=True)


oauth_clients = table_of(OAuthClient)
client_approvals = table_of(ClientApproval)
app_secrets = table_of(AppSecret)
