"""An export's attachments. Each file goes through what an upload goes through."""

from collections import Counter

from alianhub.access.actor import Actor
from alianhub.errors import Invalid, TooLarge
from alianhub.journal import Kind, Values
from alianhub.work.attachments.attaching import ATTACHMENT_ROW, MAX_ATTACHMENTS, columns_for
from alianhub.work.attachments.files import received_file, take_in
from alianhub.work.attachments.transcripts import TRANSCRIPT_ROW
from alianhub.work.imports.files import Files
from alianhub.work.imports.inputs import Warnings


class Attaching:
    def __init__(self, actor: Actor, files: Files, warnings: Warnings, *, stores: bool) -> None:
        self._actor, self._files, self._warnings = actor, files, warnings
        self._on_task: Counter[str] = Counter()
        self._stores = stores

    def fit(self, row: Values) -> list[tuple[Kind, Values]]:
        """Nothing, for a file that cannot be attached. Call it outside a write transaction."""
        actor = self._actor
        try:
            if self._on_task[row["task_id"]] == MAX_ATTACHMENTS:
                raise Invalid(f"A task holds at most {MAX_ATTACHMENTS} attachments.")
            with self._files.of(row) as source:
                if self._stores:
                    row |= columns_for(row["name"], received_file(actor, take_in(actor, source)))
        except (Invalid, TooLarge) as problem:
            why = problem.message.rstrip(".")
            self._warnings.add(f"Comments name the files that are left out ({why})", row["name"])
            return []
        self._on_task[row["task_id"]] += 1
        row["created_by"] = row["created_by"] or actor.user_id
        row["created_at"] = row["created_at"] or actor.now
        said = {"task_id": row["task_id"], "attachment_id": row["id"], "text": row["transcript"]}
        return [(ATTACHMENT_ROW, row), *([(TRANSCRIPT_ROW, said)] if said["text"] else [])]
