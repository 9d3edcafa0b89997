"""One of our own exports, into new projects."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from alianhub import journal
from alianhub.access.actor import Actor
from alianhub.errors import Conflict, Invalid
from alianhub.journal import Kind, Values
from alianhub.storage.types import new_id
from alianhub.work.comments import COMMENT_ROW
from alianhub.work.exports.part import Part
from alianhub.work.exports.parts import PARTS
from alianhub.work.fields.computing import work_out
from alianhub.work.imports.archives import Archive
from alianhub.work.imports.automations import add_rule
from alianhub.work.imports.fitting import Fitted, Fitting
from alianhub.work.imports.inputs import Choices, Report, Warnings
from alianhub.work.imports.needs import Needs
from alianhub.work.imports.origins import REMEMBERED, came_before, project_from, remember
from alianhub.work.imports.people import People
from alianhub.work.imports.reading.documents import Document
from alianhub.work.imports.rules import IMPORT_ROW, LIVE_IMPORTS
from alianhub.work.imports.settings import SETTINGS
from alianhub.work.imports.stage import Stage, in_batches
from alianhub.work.imports.targets import imported_projects
from alianhub.work.people import opens_project
from alianhub.work.projects import PROJECT_MEMBER_ROW, PROJECT_ROW, find_project, free_key
from alianhub.work.statuses import check_statuses
from alianhub.work.tasks.rules import TASK_ROW

SOURCE = "AlianHub"
_JUST_BROUGHT = "Another import has just brought that in."
# Few, and in sight whatever becomes of a project, so they are written as it is published.
_LATE = ("dashboard", "card", "goal", "goal_person", "target", "source", "automation")
# Those of them that are in no project have nothing else to keep them out of sight while staged.
_LOOSE = ("doc", "space", "channel", "event")
_LOOSE_KINDS = [PARTS[name].kind for name in _LOOSE]


class Restoring:
    def __init__(self, actor: Actor, choices: Choices, report: Report, warnings: Warnings) -> None:
        self._actor, self._choices, self._report, self._warnings = actor, choices, report, warnings
        self._people = People(actor, choices.people, warnings)
        self._import_ids: dict[str, str] = defaultdict(new_id)
        self._counts: Counter[tuple[str | None, str]] = Counter()
        self._late: list[tuple[Part, Values]] = []
        self._tops: list[str] = []
        self._loose: dict[str, list[Values]] = defaultdict(list)
        report["source"] = SOURCE

    def run(self, document: Document, file_name: str, stage: Stage | None) -> None:
        with Archive() as self._archive:
            self._archive.read(document, stage.show_life if stage else lambda: None)
            self._needs = Needs(self._archive)
            self._needs.require(self._actor)
            self._fitting = Fitting(
                self._actor, self._archive, self._people, self._warnings, for_real=bool(stage)
            )
            self._choose_projects()
            self._choose_the_rest()
            for part in (part for part in PARTS.values() if part.name not in SETTINGS):
                for batch in in_batches(self._fitted(part), max(part.at_once, 20)):
                    if stage:
                        with stage.step():
                            self._stage(stage, [each for fitted in batch for each in fitted])
            for project_id in self._fitting.projects:
                check_statuses(self._fitting.statuses[project_id])
            self._report["people"] = self._people.seen()
            if stage:
                self._publish(stage, file_name)

    def _choose_projects(self) -> None:
        """Leave out those that came in before."""
        actor, choices, archive, report = self._actor, self._choices, self._archive, self._report
        projects = list(archive.stored("project"))
        self._name = choices.new_project if len(projects) == 1 else None
        named = find_project(actor, choices.project_id) if choices.project_id else None
        for project in projects:
            if there := self._made_from(actor, project["id"], named):
                said = "Projects that came in before are skipped, with all that points into them"
                self._warnings.add(said, project["name"])
                archive.known["project"][project["id"]] = None
                report["projectId"] = report["projectId"] or there
            elif named:
                advice = "Import it as a new project, then move the tasks."
                raise Invalid("An AlianHub export makes projects of its own.", advice)
        left_out = archive.known["project"]
        if left_out:
            report["skipped"] = sum(row["project_id"] in left_out for row in archive.stored("task"))
        report["created"] = len(archive.stored("task")) - report["skipped"]

    def _choose_the_rest(self) -> None:
        """The same for what is in no project."""
        archive = self._archive
        # Release 0.2.0 remembered none of it, so its exports go by their projects.
        with_projects = archive.version == 1 and archive.known["project"]
        for name in REMEMBERED:
            own = filter(_in_no_project, archive.stored(name))
            had = [r["id"] for r in own] if with_projects else came_before(self._actor, name, own)
            archive.known[name].update(dict.fromkeys(had))
            if had:
                self._warnings.add("What came in before is skipped", f"{name}s")

    def _remember(self, actor: Actor) -> None:
        for name, rows in self._loose.items():
            if came_before(actor, name, rows):
                raise Conflict(_JUST_BROUGHT)
            remember(actor, {row["new_id"]: row["id"] for row in rows})

    def _made_from(self, actor: Actor, origin: str, named: Any = None) -> str | None:
        """A name that is chosen for it makes another copy, unless that one is here too."""
        if named:
            origins = (row.origin for row in actor.all(LIVE_IMPORTS, project_id=named.id))
            return named.id if origin in origins else None
        if not self._name:
            return project_from(actor, origin)
        alike = imported_projects(actor, self._name)
        return next((row.id for row in alike if row.origin == origin), None)

    def _fitted(self, part: Part) -> Iterator[Fitted]:
        for row in self._archive.rows(part):
            if part.name == "project":
                row |= {"old_key": row["key"], "name": self._name or row["name"]}
                row["private"] = row["private"] or self._choices.private
                self._report["projects"].append(row["name"])
            fitted = self._fitting.fit(part, row)
            comments = sum(kind is COMMENT_ROW for kind, _ in fitted)
            self._counts[row["home"], "comments"] += comments
            self._report["comments"] += comments
            if part.name == "task":
                self._counts[row["home"], "tasks"] += 1
                self._counts[row["home"], "closed"] += bool(row["closed_at"])
                self._tops += [] if row["parent_id"] or row["trashed_at"] else [row["id"]]
            if fitted and part.name in REMEMBERED and _in_no_project(row):
                was = {"id": row["old_id"], "trashed_at": row["trashed_at"], "new_id": row["id"]}
                self._loose[part.name].append(was)
            if part.name in _LATE:
                self._late += ((part, each) for _, each in fitted)
            else:
                yield fitted
        if part.name == "automation" and any(part is each for each, _ in self._late):
            self._warnings.add("Automations arrive switched off")

    def _stage(self, stage: Stage, rows: Fitted) -> None:
        by_kind = defaultdict(list)
        for kind, row in rows:
            if kind is PROJECT_ROW:
                row["key"] = free_key(self._actor, row["name"], row["old_key"])
            if kind is PROJECT_ROW or (kind in _LOOSE_KINDS and not row["home"]):
                stage.add_unseen(kind, [_columns(kind, row)])
            else:
                by_kind[kind].append(row)
        for kind, alike in by_kind.items():
            stage.load(kind, [_columns(kind, row) for row in alike])
        stage.mark_imported(
            [
                {
                    "task_id": row["id"],
                    "import_id": self._import_ids[row["project_id"]],
                    "identity": None,
                    "old_key": row["old_key"].upper(),
                }
                for row in by_kind.get(TASK_ROW, ())
            ]
        )

    def _publish(self, stage: Stage, file_name: str) -> None:
        for tops in in_batches(self._tops):
            with stage.step():
                work_out(self._actor, tops)
        projects = self._fitting.projects
        self._report["projectId"] = next(iter(projects), self._report["projectId"])
        with stage.publishing() as actor:
            self._needs.require(actor)
            self._remember(actor)
            self._fitting.settings.apply(actor, projects)
            self._fitting.own.add_sheets(actor)
            self._fitting.own.add_calendar(actor, self._fitting.member)
            for project_id, project in projects.items():
                if self._made_from(actor, project["old_id"]):
                    raise Conflict(_JUST_BROUGHT)
                if not opens_project(actor, project_id, actor.user_id):
                    journal.insert(PROJECT_MEMBER_ROW, project_id=project_id, user_id=actor.user_id)
            for part, row in self._late:
                if part.name == "automation":
                    add_rule(actor, row, self._renamed, self._warnings)
                else:
                    journal.insert(part.kind, **_columns(part.kind, row))
            self._report["warnings"] = self._warnings.lines()
            for project_id, project in projects.items():
                journal.insert(
                    IMPORT_ROW,
                    id=self._import_ids[project_id],
                    workspace_id=actor.workspace_id,
                    project_id=project_id,
                    file_name=file_name,
                    source=SOURCE,
                    origin=project["old_id"],
                    **{n: self._counts[project_id, n] for n in ("tasks", "closed", "comments")},
                )

    def _renamed(self, old_id: str) -> str | None:
        status = self._archive.known["status"].get(old_id)
        return status.id if status else self._fitting.member(old_id)


def _in_no_project(row: Values) -> bool:
    return not (row.get("project_id") or row.get("list_id"))


def _columns(kind: Kind, row: Values) -> Values:
    return {name: value for name, value in row.items() if name in kind.table.c}
