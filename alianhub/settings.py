"""Every setting, read from the environment and from `.env` in the working folder."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

DEFAULT_ADDRESS = "http://127.0.0.1:4000"


def _origin(address: str) -> str:
    parts = urlsplit(address.strip())
    extras = parts.path.strip("/") or parts.query or parts.fragment or parts.username
    if parts.scheme not in ("http", "https") or not parts.hostname or extras:
        raise ValueError("must be a scheme and a host with no path, like https://hub.example.com")
    default_port = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(default_port)}"


Origin = Annotated[str, AfterValidator(_origin)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_file=".env", env_ignore_empty=True, extra="ignore")

    alianhub_data_dir: Path = Field(
        default=Path("data"), description="Folder for the SQLite files and the secret key."
    )
    database_url: str | None = Field(
        default=None, description="A postgresql:// address. Unset: SQLite in the data folder."
    )
    secret_key: str = Field(
        default="",
        repr=False,
        description="Signs cookies and cursors; 32 characters or more, and the same on every "
        "machine. Unset: one is made and kept in the data folder.",
    )
    apiurl: Origin = Field(
        default=DEFAULT_ADDRESS,
        description="The address that people and apps use. Unset: the loopback address served.",
    )
    weburl: Origin | None = Field(
        default=None, description="Where links to pages point, when that is not APIURL."
    )
    trusted_proxies: int = Field(
        default=0,
        ge=0,
        description="How many reverse proxies in front set X-Forwarded-For and X-Forwarded-Proto.",
    )
    cors_allowed_origins: Annotated[tuple[Origin, ...], NoDecode] = Field(
        default=("https://claude.ai", "https://claude.com", "https://chatgpt.com"),
        description="Other sites that may call /mcp from a browser, separated by commas.",
    )
    rate_limit_per_min: int = Field(
        default=1000,
        ge=0,
        description="Requests a minute for each connection, signed-in person or, failing those, "
        "address. 0 turns the limit off.",
    )
    undo_window_hours: int = Field(
        default=168, ge=1, le=87_600, description="How long a change can be undone."
    )
    mcp_tools_data: bool = Field(
        default=True, description="Offer the tools that read projects, comments, docs and time."
    )
    mcp_tools_manage: bool = Field(
        default=True, description="Offer the tools behind tasks:manage and docs:manage."
    )
    mcp_tools_work: bool = Field(
        default=True, description="Offer the tools for tags, links between tasks and lists."
    )
    mcp_tools_v2: bool = Field(
        default=False,
        description="Also hold for approval what is hard to take back or reaches the workspace.",
    )
    agent_taint_routing: bool = Field(
        default=True, description="Hold a connected app's write that reaches past one task."
    )
    smtp_url: str | None = Field(
        default=None,
        repr=False,
        pattern=r"^smtps?://",
        description="Mail server: smtp://user:password@host:587 (STARTTLS, except on loopback) "
        "or smtps://user:password@host:465. Unset: no mail is sent.",
    )
    mail_from: str = Field(default="alianhub@localhost", description="The sender of mail.")

    @field_validator("cors_allowed_origins", mode="before")
    @classmethod
    def _split_commas(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [part for part in value.split(",") if part.strip()]
        return value

    @field_validator("secret_key")
    @classmethod
    def _long_enough(cls, value: str) -> str:
        if 0 < len(value) < 32:
            raise ValueError("must be at least 32 characters")
        return value

    @cached_property
    def web_address(self) -> str:
        return self.weburl or self.apiurl
