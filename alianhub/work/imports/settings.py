"""An export's roles, policies and settings. They loosen nothing that the importer could not."""

from collections.abc import Collection
from types import SimpleNamespace

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.access.permissions import OVERRIDABLE, RoleKind
from alianhub.errors import Conflict
from alianhub.journal import Values
from alianhub.storage.types import fold, new_id
from alianhub.work.exports.records.projects import POLICY, Project
from alianhub.work.fields.finding import placings_of
from alianhub.work.fields.rules import FIELD_ROW, PLACING_ROW
from alianhub.work.imports.archives import Archive
from alianhub.work.imports.inputs import Warnings
from alianhub.work.inputs import parse
from alianhub.work.projects import list_projects
from alianhub.work.roles import RoleDetails, create_role, update_role
from alianhub.work.spare_statuses import add_spare_status, known_status
from alianhub.work.statuses import WORKSPACE_STATUS_ROW, check_statuses, statuses_of_workspace
from alianhub.work.workspaces import WORKSPACE_ROW, roles_of

SETTINGS = ("workspace", "role", "starting_status", "spare_status")
_USUAL = {name: Project.model_fields[name].default for name in POLICY}


class Settings:
    """A workspace takes those of another only from an admin, and only while it has no project."""

    def __init__(self, actor: Actor, archive: Archive, warnings: Warnings) -> None:
        self._actor, self._archive, self._warnings = actor, archive, warnings
        self._whole = bool(archive.stored("workspace"))
        self.adopts = self._whole and actor.is_admin and not list_projects(actor, limit=1)
        self._company_fields: list[str] = []
        self._role_ids: dict[str, str] = {}
        self._new_roles: dict[str, Values] = {}
        here = {(r.kind, fold(r.name) * (r.kind == RoleKind.CUSTOM)): r.id for r in roles_of(actor)}
        names = {fold(role.name) for role in roles_of(actor)}
        for role in archive.stored("role"):
            custom, name = role["kind"] == RoleKind.CUSTOM, fold(role["name"])
            if same := here.get((role["kind"], name * custom)):
                self._role_ids[role["id"]] = same
            elif actor.is_admin and name not in names:
                self._role_ids[role["id"]] = role_id = new_id()
                self._new_roles[role_id] = role
                names.add(name)
                warnings.add("These roles are added, with nobody in them", role["name"])
        if self.adopts:
            warnings.add(
                "This workspace has no project yet, so it takes the export's settings, starting "
                "statuses and roles' permissions. Undo leaves those"
            )
        elif self._whole:
            warnings.add(
                "The workspace keeps its own settings, starting statuses and roles' permissions. "
                "Only one without projects takes an export's, from an owner or admin"
            )

    def fit_policy(self, project: Values) -> None:
        overrides = {}
        for old_id, keys in (project["overrides"] or {}).items():
            if old_id in self._role_ids:
                known = {key: allowed for key, allowed in keys.items() if key in OVERRIDABLE}
                overrides[self._role_ids[old_id]] = known
            else:
                self._warnings.add(
                    "Permissions for a role that is not here are left out", project["name"]
                )
        project["overrides"] = {role: keys for role, keys in overrides.items() if keys} or None
        strict = _no_looser_than_usual(project)
        if any(project[name] != value for name, value in strict.items()):
            what = "Agent policies and permissions that allow more than usual"
            if self._actor.is_admin:
                self._warnings.add(f"{what} come along", project["name"])
            else:
                self._warnings.add(f"{what} take an owner or admin to import", project["name"])
                project |= strict

    def fit_company_field(self, field: Values) -> None:
        """It is staged in its projects, out of sight, and made company-wide with the settings."""
        if self.adopts and set(field["input_ids"]) <= set(self._company_fields):
            self._company_fields.append(field["id"])

    def apply(self, actor: Actor, imported: Collection[str]) -> None:
        """As a change of its own, since one that holds a role cannot be undone."""
        if not (self.adopts or self._new_roles):
            return
        actor.require_admin("import roles and settings")
        if self.adopts and any(project.id not in imported for project in list_projects(actor)):
            raise Conflict("A project was made here meanwhile.", "Run this again.")
        with journal.recording(actor, "import_settings"):
            for role_id, role in self._new_roles.items():
                create_role(actor, _details(role), role_id)
            if self.adopts:
                self._adopt(actor)

    def _adopt(self, actor: Actor) -> None:
        stored = self._archive.stored
        settings = {name: value for name, value in stored("workspace")[0].items() if name != "id"}
        journal.update(WORKSPACE_ROW, actor.workspace_id, **settings)
        names = {role.id: role.name for role in roles_of(actor)}
        for role in stored("role"):
            if role_id := self._role_ids.get(role["id"]):
                update_role(actor, role_id, _details(role | {"name": names[role_id]}))
        for field_id in self._company_fields:
            journal.update(FIELD_ROW, field_id, project_id=None)
            for placing in placings_of(actor, field_id):
                journal.delete(PLACING_ROW, placing.id)
        self._adopt_statuses(actor)
        for status in stored("spare_status"):
            if not known_status(actor, status["name"]):
                add_spare_status(actor, status["name"], status["color"])

    def _adopt_statuses(self, actor: Actor) -> None:
        wanted = list(self._archive.stored("starting_status"))
        check_statuses([SimpleNamespace(**status) for status in wanted])
        here = {fold(status.name): status.id for status in statuses_of_workspace(actor)}
        for status in wanted:
            look = {name: value for name, value in status.items() if name != "id"}
            if same := here.pop(fold(status["name"]), None):
                journal.update(WORKSPACE_STATUS_ROW, same, **look)
            else:
                journal.insert(WORKSPACE_STATUS_ROW, workspace_id=actor.workspace_id, **look)
        for status_id in here.values():
            journal.update(WORKSPACE_STATUS_ROW, status_id, trashed_at=actor.now)


def _details(role: Values) -> RoleDetails:
    return parse(RoleDetails, {"name": role["name"], "permissions": role["permissions"]})


def _no_looser_than_usual(project: Values) -> Values:
    """The other settings are at their loosest in a new project."""
    denied = {
        role: forbidden
        for role, keys in (project["overrides"] or {}).items()
        if (forbidden := {key: False for key, allowed in keys.items() if not allowed})
    }
    done = project["agents_done"]
    return {
        "overrides": denied or None,
        "agents_done": _USUAL["agents_done"] if done == "yes" else done,
        "agents_at_once": min(project["agents_at_once"], _USUAL["agents_at_once"]),
        "queue_on": _USUAL["queue_on"],
    }
