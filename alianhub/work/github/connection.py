"""Connecting a workspace to GitHub, and choosing each project's repositories."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import AfterValidator
from pydantic import Field as Limits
from sqlalchemy import bindparam, delete, select, update

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import Actor
from alianhub.access.things import PROJECT
from alianhub.errors import Conflict, Invalid, NotFound, Refused
from alianhub.integrations import github, vault
from alianhub.journal import Field, Kind
from alianhub.storage.database import Transaction
from alianhub.storage.github import github_connections as connections
from alianhub.storage.github import repositories
from alianhub.storage.install import new_secret
from alianhub.storage.projects import projects
from alianhub.storage.query import Query, Row, upsert
from alianhub.work.github.addresses import index_older_links
from alianhub.work.inputs import Input

MAX_REPOSITORIES = 20

_ASK_AN_ADMIN = "An owner or admin can connect it under Settings, App connections."
_CONNECTION = Query(select(connections).where(connections.c.workspace_id == bindparam("id")))
_repositories = (
    select(repositories, projects.c.name.label("project_name"))
    .join(projects, projects.c.id == repositories.c.project_id)
    .where(sql.PROJECT_VISIBLE)
    .order_by(projects.c.folded, repositories.c.folded)
)
_REPOSITORIES = Query(_repositories)
_OF_PROJECT = Query(_repositories.where(projects.c.id == bindparam("id")))

REPOSITORY_ROW = Kind(
    repositories,
    "repository",
    subject=PROJECT,
    subject_column="project_id",
    permission=None,
    fields={"name": Field("On GitHub")},
)


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise ValueError("must be one word of ASCII characters")
    return text.strip()


def _repository(text: str) -> str:
    if not re.fullmatch(github.REPOSITORY, text.strip()):
        raise ValueError("must be written owner/name")
    return text.strip()


RepositoryName = Annotated[str, Limits(max_length=210), AfterValidator(_repository)]


class Credentials(Input):
    token: Annotated[str, Limits(max_length=500), AfterValidator(_token)]


class NewRepository(Input):
    repository: RepositoryName


def require_keeper(actor: Actor) -> None:
    actor.require_admin("set up app connections")
    if not actor.settings.app_connections:
        advice = "Whoever runs it can switch on APP_CONNECTIONS."
        raise Refused("App connections are off on this server.", advice)


def connection_of(db: Transaction, workspace_id: str) -> Row | None:
    return db.one(_CONNECTION, {"id": workspace_id})


def require_connection(actor: Actor) -> tuple[Row, Actor]:
    """The workspace's connection, and the person who made it."""
    connection = connection_of(actor.db, actor.workspace_id)
    if connection is None:
        raise Conflict("This workspace is not connected to GitHub.", _ASK_AN_ADMIN)
    if connection.api_url != actor.settings.github_api_url:
        raise Conflict("GitHub was connected at another address.", _ASK_AN_ADMIN)
    connector = actor.colleague(connection.user_id)
    if connector is None:
        raise Conflict("The person who connected GitHub has left the workspace.", _ASK_AN_ADMIN)
    return connection, connector


@contextmanager
def calling(actor: Actor, connection: Row) -> Iterator[github.Client]:
    """For a caller who has written nothing. After a rate limit, nobody calls until it lifts."""
    if connection.limited_until and connection.limited_until > actor.now:
        raise github.RateLimited(connection.limited_until)
    token = vault.unseal(actor.settings, connection.token)
    actor.db.rollback()  # No snapshot stays open while GitHub takes its time.
    try:
        yield github.Client(actor.settings, token)
    except github.RateLimited as limit:
        with actor.db as db:
            db.start_writing(actor.workspace_id)
            this = update(connections).filter_by(workspace_id=actor.workspace_id)
            db.run(this.filter_by(token=connection.token).values(limited_until=limit.until))
        raise


def login_for(actor: Actor, credentials: Credentials) -> str:
    """Asks GitHub whose token it is, so call this before taking the turn to write."""
    require_keeper(actor)
    return github.Client(actor.settings, credentials.token).account().login[:100]


def connect(actor: Actor, credentials: Credentials, login: str) -> str | None:
    """Returns the webhook's secret if it is a new one. A new token alone leaves it as it was."""
    require_keeper(actor)
    secret = None if connection_of(actor.db, actor.workspace_id) else new_secret()
    values = {
        "user_id": actor.user_id,
        "login": login,
        "api_url": actor.settings.github_api_url,
        "token": vault.seal(actor.settings, credentials.token),
        "limited_until": None,
        "connected_at": actor.now,
    }
    row = upsert(actor.db.dialect, connections).values(
        workspace_id=actor.workspace_id,
        webhook_secret=vault.seal(actor.settings, secret or ""),
        **values,
    )
    actor.db.run(row.on_conflict_do_update(index_elements=["workspace_id"], set_=values))
    index_older_links(actor)
    journal.record_event(actor, "github_connect", f"Connected GitHub as {login}.")
    return secret


def renew_webhook_secret(actor: Actor) -> str:
    require_keeper(actor)
    require_connection(actor)
    secret, this = new_secret(), update(connections).filter_by(workspace_id=actor.workspace_id)
    actor.db.run(this.values(webhook_secret=vault.seal(actor.settings, secret)))
    journal.record_event(actor, "github_secret", "Made a new secret for GitHub's webhook.")
    return secret


def disconnect(actor: Actor) -> None:
    """The projects keep their repositories, and the tasks their links."""
    require_keeper(actor)
    if actor.db.run(delete(connections).filter_by(workspace_id=actor.workspace_id)):
        journal.record_event(actor, "github_disconnect", "Disconnected GitHub.")


def repositories_of(actor: Actor, project_id: str | None = None) -> list[Row]:
    """Of the projects that the actor can open, or of one of them."""
    return actor.all(_OF_PROJECT if project_id else _REPOSITORIES, id=project_id)


def name_on_github(actor: Actor, new: NewRepository) -> str:
    """Asks GitHub whether the token can read it, so call this before taking the turn to write."""
    require_keeper(actor)
    with calling(actor, require_connection(actor)[0]) as client:
        spelled = client.repository(new.repository).full_name
    return spelled if spelled.lower() == new.repository.lower() else new.repository


def link_repository(actor: Actor, project: Row, name: str) -> None:
    require_keeper(actor)
    linked = [row.folded for row in repositories_of(actor, project.id)]
    if name.lower() not in linked:
        if len(linked) >= MAX_REPOSITORIES:
            raise Invalid(f"A project has at most {MAX_REPOSITORIES} repositories.")
        journal.insert(REPOSITORY_ROW, project_id=project.id, name=name)


def unlink_repository(actor: Actor, project: Row, repository_id: str) -> None:
    require_keeper(actor)
    if all(row.id != repository_id for row in repositories_of(actor, project.id)):
        raise NotFound("repository")
    journal.delete(REPOSITORY_ROW, repository_id)
