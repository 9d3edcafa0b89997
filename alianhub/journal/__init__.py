"""What changed, and its undo. Workspace data is written only through these functions."""

from alianhub.journal.change import Change, Outcome, on_sealed, record_event, recording
from alianhub.journal.entry import Entry
from alianhub.journal.kinds import Effect, Field, Kind, Values
from alianhub.journal.writing import delete, insert, load, update

__all__ = [
    "Change",
    "Effect",
    "Entry",
    "Field",
    "Kind",
    "Outcome",
    "Values",
    "delete",
    "insert",
    "load",
    "on_sealed",
    "record_event",
    "recording",
    "update",
]
