"""An export's automations. Each is saved as one typed by hand is, and stays switched off."""

from collections.abc import Callable
from typing import Any

from pydantic.alias_generators import to_camel

from alianhub.access.actor import Actor
from alianhub.errors import Problem
from alianhub.journal import Values
from alianhub.journal.change import open_change
from alianhub.work.automations.inputs import RuleParts
from alianhub.work.automations.rules import create_rule
from alianhub.work.imports.inputs import Warnings
from alianhub.work.inputs import parse
from alianhub.work.projects import find_project


def add_rule(
    actor: Actor, row: Values, new_id_of: Callable[[str], str | None], warnings: Warnings
) -> None:
    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {to_camel(name): renamed(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(renamed, value))
        return (new_id_of(value) or value) if isinstance(value, str) else value

    tests = [
        {"field": test["field"], "op": test["op"], "value": _value(renamed(test["values"]))}
        for test in row["conditions"]
    ]
    rule = {"name": row["name"][:100], "trigger": row["trigger"], "conditions": tests}
    try:
        parts = parse(RuleParts, rule | {"actions": renamed(row["steps"])})
        with open_change().attempt():
            create_rule(actor, find_project(actor, row["project_id"]), parts, reacts=row["reacts"])
    except Problem as problem:
        warnings.add(f"The automation {row['name']} was left out ({problem.message})")


def _value(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values or None
