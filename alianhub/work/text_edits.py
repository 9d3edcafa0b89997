"""Changing parts of a long text without sending all of it."""

from collections.abc import Iterable

from alianhub.errors import Invalid
from alianhub.work.tasks.inputs import TextEdit


def edited(text: str, edits: Iterable[TextEdit], noun: str, longest: int) -> str:
    for number, edit in enumerate(edits, 1):
        first = text.find(edit.find)
        if first < 0 or text.find(edit.find, first + 1) >= 0:
            how = f"is not in the {noun}" if first < 0 else "matches more than once"
            raise Invalid(
                f"The text to find in edit {number} {how}, so nothing was changed.",
                "Quote it exactly, with enough around it to match once.",
            )
        text = text.replace(edit.find, edit.replace)
    if len(text) > longest:
        raise Invalid(f"A {noun} holds at most {longest} characters.")
    return text
