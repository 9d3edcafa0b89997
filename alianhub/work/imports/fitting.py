"""Fitting an export's rows to this workspace: its people, its fields, and our invariants."""

import re
from collections import Counter, defaultdict
from contextlib import suppress
from types import SimpleNamespace

from alianhub.access.actor import Actor
from alianhub.errors import Invalid, NotFound, Refused
from alianhub.journal import Kind, Values
from alianhub.journal.describe import spell_minutes
from alianhub.storage.imports import UNSEEN, UNSEEN_VERSION
from alianhub.storage.query import Row
from alianhub.storage.types import fold
from alianhub.work.attachments.attaching import spell_size
from alianhub.work.chat.rooms import list_spaces
from alianhub.work.comments import COMMENT_ROW, MENTION
from alianhub.work.exports.part import Part
from alianhub.work.fields.finding import fields_of
from alianhub.work.fields.formulas import read_formula
from alianhub.work.fields.rules import PLACING_ROW
from alianhub.work.fields.types import COMPUTED, NUMERIC, Held, read_value
from alianhub.work.github.connection import MAX_REPOSITORIES
from alianhub.work.imports.archives import Archive, Known, damaged
from alianhub.work.imports.attaching import Attaching
from alianhub.work.imports.inputs import Warnings
from alianhub.work.imports.own import Own
from alianhub.work.imports.people import People, in_pieces
from alianhub.work.imports.settings import Settings
from alianhub.work.inputs import parse
from alianhub.work.statuses import StatusType
from alianhub.work.time import require_unlocked
from alianhub.work.views.inputs import ByField
from alianhub.work.views.saving import field_test

Fitted = list[tuple[Kind, Values]]
_SIGNATURES = (
    *("author_id", "created_by", "saved_by", "added_by", "made_by", "reviewer_id"),
    *("assigned_by", "checked_by"),
)
# What is one person's alone goes to the importer, sooner than to everyone.
_OWNERS = ("owner_id", "private_to")
_UNIQUE = {
    "project_member": ("project_id", "user_id"),
    "list_member": ("list_id", "user_id"),
    "goal_person": ("goal_id", "user_id"),
    "channel_member": ("channel_id", "user_id"),
    "exception": ("event_id", "day"),
    "repository": ("project_id", "name"),
    "task": ("project_id", "number"),
    "relation": ("task_id", "other_id"),
    "added_list": ("task_id", "list_id"),
    "value": ("task_id", "field_id"),
    "source": ("target_id", "list_id", "task_id"),
}


class Fitting:
    def __init__(
        self, actor: Actor, archive: Archive, people: People, warnings: Warnings, *, for_real: bool
    ) -> None:
        self._actor, self._archive, self._people, self._warnings = actor, archive, people, warnings
        self.settings = Settings(actor, archive, warnings)
        self.own = Own(actor, archive, people, warnings)
        self._attaching = Attaching(actor, archive.files, warnings, stores=for_real)
        self._spaces = {space.folded: space.id for space in list_spaces(actor)}
        self._repositories: Counter[str] = Counter()
        self._company = {field.folded: field for field in fields_of(actor, None)}
        self._fields: dict[str, Row] = {}
        self.projects: dict[str, Values] = {}
        self.statuses: dict[str, list[Row]] = defaultdict(list)
        self._closing: set[str] = set()
        self._taken_from: set[str] = set()
        self._list_of: dict[str, str] = {}
        self._seen: set[tuple[str, ...]] = set()

    def member(self, old_id: str) -> str | None:
        return self._people.match(self.name(old_id)) if old_id in self._archive.people else None

    def name(self, old_id: str) -> str:
        person = self._archive.people.get(old_id)
        if person is None:
            return "Someone"
        return f"{person.name} ({person.email})" if person.email else person.name

    def fit(self, part: Part, row: Values) -> Fitted:
        """Usually one row. What has no place here becomes a comment on its task."""
        was = {column: row[column] for column in part.people}
        self._fit_people(part, row)
        if part.name in _UNIQUE:
            key = (part.name, *(str(row[column]).lower() for column in _UNIQUE[part.name]))
            if key in self._seen and not part.name.endswith(("member", "person")):
                raise damaged(part, f"{row['old_id']} repeats another")
            if key in self._seen or row.get("user_id", "") is None:
                return []
            self._seen.add(key)
        row["workspace_id"] = self._actor.workspace_id
        particular = getattr(self, f"_{part.name}", None)
        fitted: Fitted | None = particular(part, row, was) if particular else None
        return [(part.kind, row)] if fitted is None else fitted

    def _fit_people(self, part: Part, row: Values) -> None:
        me = self._actor.user_id
        for column in part.people:
            old = row[column]
            if isinstance(old, list):
                row[column] = list(dict.fromkeys(filter(None, map(self.member, old))))
            elif old and column == "author_id" and part.name != "doc":
                row |= self._signed(row, old)
            elif old:
                row[column] = user_id = self.member(old)
                if column in (*_SIGNATURES, *_OWNERS) and not self._people.may_sign_as(user_id):
                    row[column] = None if column == "checked_by" else me
                    self._warn_of_taking(part, old)

    def _warn_of_taking(self, part: Part, old_id: str) -> None:
        if part.name != "history" and (name := self.name(old_id)) not in self._taken_from:
            self._taken_from.add(name)
            self._warnings.add("What cannot go under these people's names goes under yours", name)

    def _signed(self, row: Values, author: str) -> Values:
        def mention(found: re.Match[str]) -> str:
            target = found[2] if found[2] == "everyone" else self.member(found[2])
            return f"@[{found[1]}]({target})" if target else f"@{found[1]}"

        text = MENTION.sub(mention, row["text"])
        signed = self._people.signed(self.member(author), self.name(author), text)
        # Where the author's name would not fit, the text matters more.
        return signed | ({"text": text} if in_pieces(signed["text"])[1:] else {})

    def _note(self, row: Values, text: str) -> Fitted:
        said = (self._people.signed(None, "", piece) for piece in in_pieces(text))
        return [(COMMENT_ROW, {"task_id": row["task_id"], **each}) for each in said]

    def _project(self, _part: Part, row: Values, _was: Values) -> None:
        self.settings.fit_policy(row)
        self.projects[row["id"]] = row

    def _repository(self, part: Part, row: Values, _was: Values) -> Fitted | None:
        self._repositories[row["project_id"]] += 1
        if self._repositories[row["project_id"]] > MAX_REPOSITORIES:
            raise damaged(part, f"A project has more than {MAX_REPOSITORIES}")
        if self._actor.is_admin:
            return None
        self._warnings.add("Only an owner or admin links repositories. Left out", row["name"])
        return []

    def _status(self, _part: Part, row: Values, _was: Values) -> None:
        if not row["trashed_at"]:
            self.statuses[row["project_id"]].append(SimpleNamespace(**row))
        if row["type"] == StatusType.CLOSED:
            self._closing.add(row["id"])

    def _field(self, part: Part, row: Values, _was: Values) -> Fitted | None:
        inputs = [self._fields[each] for each in row["input_ids"]]
        reads = len(read_formula(row["expression"]).names) if row["expression"] else None
        sound = {
            "formula": reads == len(inputs),
            "rollup": reads is None and row["function"] and len(inputs) < 2,
        }.get(row["type"], reads is None and not inputs)
        if not sound or any(each.type not in NUMERIC for each in inputs):
            raise damaged(part, f"{row['name']} does not fit its inputs")
        same = None if row["trashed_at"] else self._company.get(fold(row["name"]))
        labels = {option["label"] for option in same.options} if same else set()
        if same and same.type == row["type"] and labels >= {o["label"] for o in row["options"]}:
            self._archive.known["field"][row["old_id"]] = Known(same.id, None, 1)
            self._fields[same.id] = same
            return []
        if same:
            self._warnings.add("Fields that clash with a company-wide one were renamed", same.name)
            row["name"] = f"{row['name'][:69]} (imported)"
        row["project_id"], *others = dict.fromkeys(row["project_ids"])
        self._fields[row["id"]] = SimpleNamespace(**row)
        if row["company_wide"] and not same:
            self.settings.fit_company_field(row)
        placings = ({"field_id": row["id"], "project_id": each} for each in others)
        return [(part.kind, row), *((PLACING_ROW, placing) for placing in placings)]

    def _task(self, part: Part, row: Values, was: Values) -> Fitted:
        project = self.projects[row["project_id"]]
        self._list_of[row["id"]] = row["list_id"]
        if (
            self._list_of.get(row["parent_id"], row["list_id"]) != row["list_id"]
            # The trash does not keep a type from being removed.
            or (row["task_type"] not in project["task_types"] and not row["trashed_at"])
            or row["number"] > project["last_task_number"]
            or bool(row["closed_at"]) != (row["status_id"] in self._closing)
        ):
            raise damaged(part, f"{row['old_id']} does not fit its parent, project or status")
        row |= {"version": UNSEEN_VERSION, "tag_ids": sorted(set(row["tag_ids"]))}
        row["old_key"] = row["old_key"] or f"{project['old_key']}-{row['number']}"
        roles = [*(("Assignee", each) for each in was["assignee_ids"]), ("Lead", was["lead_id"])]
        lost = [f"- {role}: {self.name(i)}" for role, i in roles if i and not self.member(i)]
        notes = self._note({"task_id": row["id"]}, "\n".join(lost)) if lost else []
        return [(part.kind, row), *notes]

    def _value(self, part: Part, row: Values, _was: Values) -> Fitted:
        field, value, held = self._fields[row["field_id"]], row["value"], None
        if field.type == "people" and isinstance(value, list):
            ids = sorted(set(filter(None, map(self.member, value))))
            words = ", ".join(sorted(self._people.names[each] for each in ids))
            held = Held(ids, " ".join(ids), None, words) if len(ids) == len(value) else None
        elif field.type not in (*COMPUTED, "people"):
            relabelled = field.options and value not in (each["id"] for each in field.options)
            with suppress(Invalid):
                held = read_value(field, row["words"] if relabelled else value)
        if held:
            return [(part.kind, row | held._asdict())]
        self._warnings.add("Values that their field does not take are in comments", field.name)
        return self._note(row, f"{field.name}: {row['words']}")

    def _view(self, _part: Part, row: Values, _was: Values) -> None:
        """Its filter by a field may name a person or an option, which has another id here."""
        field, test = self._fields.get(row["filter_field_id"]), dict(row["field_test"] or {})
        row |= {"filter_field_id": None, "field_test": None}
        if field is None:
            return
        words, sought = test.pop("words", ""), test.get("fieldEquals", "")
        if field.type == "people":
            test["fieldEquals"] = self.member(sought) or ""
        elif field.options and sought not in (each["id"] for each in field.options):
            test["fieldEquals"] = words
        try:
            row |= field_test(self._actor, field, parse(ByField, test | {"fieldId": field.id}))
        except (Invalid, NotFound):
            self._warnings.add("Views whose filter by a field does not fit lost it", row["name"])

    def _attachment(self, _part: Part, row: Values, _was: Values) -> Fitted:
        had = f"It had the file {row['name']} ({spell_size(row['size'])})."
        said = f"{had}\n\n{row['transcript'] or ''}".strip()
        return self._attaching.fit(row) or self._note(row, said)

    def _doc(self, _part: Part, row: Values, _was: Values) -> None:
        row["updated_at"] = row["updated_at"] or row["created_at"]

    def _space(self, _part: Part, row: Values, _was: Values) -> Fitted | None:
        """It joins the one of the same name."""
        space_id = self._spaces.setdefault(fold(row["name"]), row["id"])
        self._archive.known["space"][row["old_id"]] = Known(space_id, None, 1)
        return None if space_id == row["id"] else []

    def _channel(self, part: Part, row: Values, _was: Values) -> None:
        if (key := (part.name, row["list_id"] or row["id"])) in self._seen:
            raise damaged(part, f"{row['old_id']} repeats another")
        self._seen.add(key)

    def _event(self, _part: Part, row: Values, was: Values) -> Fitted | None:
        if self.own.fit_event(row, self.name(was["user_id"])):
            return None
        self._archive.known["event"][row["old_id"]] = None
        return []

    def _exception(self, _part: Part, row: Values, _was: Values) -> None:
        self.own.fit_exception(row)

    def _timesheet(self, _part: Part, row: Values, was: Values) -> Fitted:
        self.own.fit_sheet(row, self.name(was["user_id"]))
        return []

    def _time(self, part: Part, row: Values, was: Values) -> Fitted:
        with suppress(Refused):
            if self._people.may_sign_as(row["user_id"]):
                require_unlocked(self._actor, row["user_id"], row["started_at"])
                return [(part.kind, row | {"trashed_at": UNSEEN})]
        who = self.name(was["user_id"])
        self._warnings.add("Time that cannot go on its person's timesheet is in comments", who)
        logged = f"{who} logged {spell_minutes(row['minutes'])} on {row['started_at'].date()}."
        return self._note(row, f"{logged} {row['description']}".strip())
