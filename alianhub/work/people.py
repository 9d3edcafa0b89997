"""Finding members, and who is let in where."""

from collections.abc import Iterable

from sqlalchemy import and_, bindparam, exists, or_, select, tuple_

from alianhub import journal
from alianhub.access import visibility as sql
from alianhub.access.actor import SEATS, Actor
from alianhub.access.naming import Finder
from alianhub.access.permissions import RoleKind
from alianhub.access.reach import WAYS
from alianhub.access.things import PERSON
from alianhub.errors import Invalid
from alianhub.journal import Effect, Kind, Values
from alianhub.storage.accounts import users
from alianhub.storage.database import Transaction
from alianhub.storage.projects import lists, projects
from alianhub.storage.query import Query, Row, contains, one_of
from alianhub.storage.types import SortKey, fold
from alianhub.storage.workspaces import members, roles

_IS_ADMIN = or_(roles.c.kind == RoleKind.OWNER.value, roles.c.kind == RoleKind.ADMIN.value)
_IN_PROJECT = sql.project_admits(users.c.id, _IS_ADMIN)


def _in_list(parameter: str) -> sql.Predicate:
    admitted = (_IN_PROJECT, sql.list_admits(users.c.id, _IS_ADMIN))
    return exists().select_from(sql.LISTS).where(lists.c.id == bindparam(parameter), *admitted)


def _shares_project(way: str) -> sql.Predicate:
    shared = WAYS[way].where(projects.c.trashed_at.is_(None), _IN_PROJECT)
    return shared.with_only_columns(projects.c.id).exists()


_IN_LIST = _in_list("list_id")
# Admins see everyone. Others, and connections kept to some projects, see their projects' people.
_VISIBLE = or_(
    users.c.id == sql.VIEWER,
    and_(sql.VIEWER_IS_ADMIN, sql.VIEWER_IS_UNLIMITED),
    and_(sql.VIEWER_IS_UNLIMITED, or_(_shares_project("public"), _shares_project("joined"))),
    _shares_project("kept to"),
)
_MEMBERS = (
    select(users.c.id, users.c.name, users.c.email, roles.c.kind.label("role"))
    .select_from(SEATS)
    .where(members.c.workspace_id == sql.VIEWER_WORKSPACE, members.c.removed_at.is_(None))
)
PEOPLE = _MEMBERS.where(_VISIBLE)

_FINDER = Finder(
    PERSON,
    "person",
    PEOPLE,
    by_name=users.c.folded == bindparam("name"),
    by_key=users.c.email == bindparam("email"),
    read_key=lambda text: {"email": text.lower()} if "@" in text else None,
    describe=lambda person: f"{person.name} ({person.email})",
    advice='Use an active member\'s id, email address or full name, or "me".',
)
_ALL = Query(PEOPLE.order_by(users.c.folded))
_order = (users.c.folded, users.c.id)
_PAGE = Query(
    PEOPLE.add_columns(
        users.c.folded,
        exists().where(projects.c.id == bindparam("project_id"), _IN_PROJECT).label("opens"),
    )
    .where(
        or_(contains(users.c.folded, "text"), users.c.email == bindparam("text")),
        tuple_(*_order) > tuple_(*(bindparam(n, type_=SortKey) for n in ("name", "id"))),
    )
    .order_by(*_order)
    .limit(bindparam("limit"))
)
_OF_LIST = Query(_MEMBERS.where(_IN_LIST).order_by(users.c.folded))
_AMONG_IN_LIST = Query(_MEMBERS.where(one_of(users.c.id, "ids"), _IN_LIST))
_of_project = _MEMBERS.where(exists().where(projects.c.id == bindparam("project_id"), _IN_PROJECT))
_OF_PROJECT = Query(_of_project.order_by(users.c.folded))
_IS_IN_PROJECT = Query(_of_project.where(users.c.id == bindparam("id")))
_GAINS_ACCESS = Query(
    select(users.c.id)
    .select_from(SEATS)
    .where(
        members.c.workspace_id
        == select(projects.c.workspace_id)
        .select_from(sql.LISTS)
        .where(lists.c.id == bindparam("new_list"))
        .scalar_subquery(),
        members.c.removed_at.is_(None),
        _in_list("new_list"),
        ~_in_list("old_list"),
    )
    .limit(1)
)
_SHARING = Query(
    select(lists.c.id, or_(lists.c.private, projects.c.private).label("restricted"))
    .select_from(sql.LISTS)
    .where(one_of(lists.c.id, "ids"))
)
_NAMES = Query(select(users.c.id, users.c.name).where(one_of(users.c.id, "ids")))


def find_person(actor: Actor, text: str) -> Row:
    return _FINDER.find(actor, actor.user_id if text.strip().lower() == "me" else text)


def list_people(actor: Actor) -> list[Row]:
    return actor.all(_ALL)


def search_people(
    actor: Actor, query: str, project_id: str | None, after: tuple[str, str], limit: int
) -> list[Row]:
    """By name, each with whether they open the project. `after` is a row's (folded, id)."""
    wanted = {"text": fold(query.strip()), "project_id": project_id}
    return actor.all(_PAGE, **wanted, name=after[0], id=after[1], limit=limit)


def people_of_list(actor: Actor, list_id: str) -> list[Row]:
    """Everyone who can open a list that the actor has opened."""
    return actor.all(_OF_LIST, list_id=list_id)


def admitted_to_list(actor: Actor, list_id: str, user_ids: Iterable[str]) -> set[str]:
    return {row.id for row in actor.all(_AMONG_IN_LIST, list_id=list_id, ids=user_ids)}


def people_of_project(actor: Actor, project_id: str) -> list[Row]:
    """Everyone who can open a project that the actor has opened."""
    return actor.all(_OF_PROJECT, project_id=project_id)


def opens_project(actor: Actor, project_id: str, user_id: str) -> bool:
    return actor.one(_IS_IN_PROJECT, project_id=project_id, id=user_id) is not None


def opens_to_more(db: Transaction, old_list: str, new_list: str) -> bool:
    """Whether the new list lets in anyone whom the old did not, counting people yet to join."""
    restricted = dict(db.all(_SHARING, {"ids": [old_list, new_list]}))
    if not restricted[new_list] or not restricted[old_list]:
        return bool(restricted[old_list])
    return db.one(_GAINS_ACCESS, {"old_list": old_list, "new_list": new_list}) is not None


def find_assignees(actor: Actor, list_id: str, texts: Iterable[str]) -> list[str]:
    """Ids of the people named, each of whom must be able to open the list."""
    people = {person.id: person for person in (find_person(actor, text) for text in texts)}
    admitted = admitted_to_list(actor, list_id, people) if people else set()
    if outside := [person.name for person in people.values() if person.id not in admitted]:
        raise Invalid(f"{', '.join(outside)} cannot open this task, so cannot be assigned to it.")
    return list(people)


def names_of(actor: Actor, user_ids: Iterable[str]) -> dict[str, str]:
    """Names for ids taken from things that the actor can open."""
    ids = set(user_ids)
    return dict(actor.db.all(_NAMES, {"ids": ids})) if ids else {}


def set_people(
    kind: Kind, subject_id: str, held: Iterable[Row], wanted: Iterable[str]
) -> list[str]:
    """Leave just these people on a thing, whose rows of `kind` are `held`. Returns those added."""
    rows, staying = {row.user_id: row.id for row in held}, dict.fromkeys(wanted)
    for user_id in sorted(rows.keys() - staying.keys()):
        journal.delete(kind, rows[user_id])
    added = [user_id for user_id in staying if user_id not in rows]
    for user_id in added:
        journal.insert(kind, **{kind.subject_column: subject_id, "user_id": user_id})
    return added


def widens_if_made_public(_db: Transaction, old: Values | None, _new: Values) -> set[Effect]:
    return {Effect.WIDENS_ACCESS} if old and old.get("private") else set()
