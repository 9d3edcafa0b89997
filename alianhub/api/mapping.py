"""A route that is one tool call: its path, query and body are the tool's arguments."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import orjson
from flask import Response, request

from alianhub.access.permissions import Scope
from alianhub.agents.tool import Tool, require_scope
from alianhub.api import answers
from alianhub.api.routing import (
    PATH_PART,
    ROUTES,
    Malformed,
    Route,
    WrongMediaType,
    calling_agent,
)
from alianhub.edge import guards
from alianhub.errors import Invalid, Problem, TooLarge
from alianhub.tools.registry import TOOLS
from alianhub.tools.schemas import TEXT, Schema, answer_schema, schema_of
from alianhub.work.inputs import MAX_PROBLEMS_NAMED, shapes_of

_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "A repeat gets the first answer. Other content under the same key gets 409.",
    "schema": TEXT | {"pattern": answers.KEY_PATTERN},
}
_MAPPED: dict[tuple[str, str], "Mapping"] = {}


def json_content(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def write_operation(tool: Tool, summary: str, *, creates: bool) -> Schema:
    """The part of an OpenAPI operation that every write has."""
    answer = answer_schema(tool)
    return {
        "summary": summary,
        "parameters": [_IDEMPOTENCY_KEY],
        "responses": {
            "200": json_content("Done, or decided since it was first sent.", answer),
            **({"201": json_content("Made.", answer)} if creates else {}),
            "202": json_content("Nothing has changed: it waits for a person's approval.", answer),
        },
    }


@dataclass(frozen=True)
class Mapping:
    method: str
    path: str
    tool_name: str
    summary: str
    made_at: str | None
    # Arguments of the tool that the route does not take.
    without: tuple[str, ...]
    grant: Scope | None

    @cached_property
    def tool(self) -> Tool:
        return TOOLS[self.tool_name]

    @cached_property
    def has_body(self) -> bool:
        return self.method not in ("GET", "DELETE")

    @cached_property
    def schema(self) -> Schema:
        """Of the body or, where there is none, of the query."""
        whole = schema_of(self.tool.arguments)
        elsewhere = {*PATH_PART.findall(self.path), *self.without, "requestId"}
        return whole | {
            "properties": {n: s for n, s in whole["properties"].items() if n not in elsewhere},
            "required": [n for n in whole.get("required", ()) if n not in elsewhere],
        }

    @cached_property
    def _errors_in(self) -> Callable[[Any], Any]:
        import jsonschema_rs

        return jsonschema_rs.validator_for(self.schema, mask="it").iter_errors

    @cached_property
    def _reading(self) -> "Mapping | None":
        """The GET whose ETag a change to this resource can name."""
        return None if self.method == "POST" else _MAPPED.get(("GET", self.path))

    def view(self, **parts: str) -> Response:
        # Read first, as a slow sender must not hold a transaction open. A 401 still comes first.
        sent: dict[str, Any] | Problem
        try:
            sent = self._sent()
        except (Invalid, TooLarge) as problem:
            sent = problem
        with calling_agent() as actor:
            if isinstance(sent, Problem):
                raise sent
            if self.grant:
                require_scope(actor, self.grant, "This route")
            if self.tool.rating is None:
                return answers.read(actor, self.tool, sent | parts)
            check = answers.matches_if_asked(self._reading.tool, parts) if self._reading else None
            return answers.write(actor, self.tool, sent | parts, self.made_at, check)

    def _sent(self) -> dict[str, Any]:
        sent = self._body() if self.has_body else self._query()
        problems = [
            ": ".join(filter(None, (".".join(map(str, error.instance_path)), error.message)))[:200]
            for error, _ in zip(self._errors_in(sent), range(MAX_PROBLEMS_NAMED), strict=False)
        ]
        if problems:
            takes = ", ".join(self.schema["properties"]) or "nothing"
            raise Malformed("; ".join(problems) + ".", f"This route takes {takes}.")
        return dict(sent)

    def _body(self) -> Any:
        if request.args:
            raise Malformed("This route takes its arguments in the body, not in the query.")
        if not request.content_length and "Transfer-Encoding" not in request.headers:
            return {}
        if not request.is_json:
            raise WrongMediaType("Send the body as application/json.")
        try:
            return guards.read_json(request.environ)
        except Invalid as problem:
            raise Malformed(problem.message) from None

    def _query(self) -> dict[str, Any]:
        query: dict[str, Any] = {}
        for name, (value, *others) in request.args.lists():
            if others:
                raise Malformed(f"{name[:50]}: is repeated.")
            query[name] = value
            if shapes_of(self.tool.arguments).get(name, str) is not str:
                with suppress(orjson.JSONDecodeError):
                    query[name] = orjson.loads(value) if value != "null" else value
        return query

    def operation(self) -> Schema:
        if self.tool.rating:
            operation = write_operation(self.tool, self.summary, creates=self.made_at is not None)
            condition = "If-Match" if self._reading else None
        else:
            answered = {
                "200": json_content("Found.", answer_schema(self.tool)),
                "304": {"description": "Unchanged since the ETag in If-None-Match."},
            }
            operation = {"summary": self.summary, "parameters": [], "responses": answered}
            condition = "If-None-Match"
        if condition:
            operation["parameters"].append({"name": condition, "in": "header", "schema": TEXT})
        if self.has_body:
            body = json_content("The arguments.", self.schema)
            operation["requestBody"] = body | {"required": bool(self.schema["required"])}
        else:
            operation["parameters"] += map(self._parameter, self.schema["properties"])
        scopes = sorted({*self.tool.scopes, *filter(None, [self.grant])})
        return operation | {"security": [{"token": scopes}]}

    def _parameter(self, name: str) -> Schema:
        schema = _never_null(self.schema["properties"][name])
        place = {"name": name, "in": "query", "required": name in self.schema["required"]}
        if schema.get("type") in ("object", "array"):
            return place | {"content": {"application/json": {"schema": schema}}}
        return place | {"schema": schema}


def _never_null(schema: Schema) -> Schema:
    """A query cannot say null: it leaves the parameter out."""
    plain = {key: value for key, value in schema.items() if value is not None}
    if "anyOf" in plain:
        plain |= plain.pop("anyOf")[0]
    return plain | ({"type": plain["type"][0]} if isinstance(plain.get("type"), list) else {})


def maps(
    request_line: str,
    tool: str,
    summary: str,
    *,
    made_at: str | None = None,
    without: tuple[str, ...] = (),
    grant: Scope | None = None,
) -> None:
    """With `made_at` it answers 201: "" if what it makes has no address of its own."""
    method, path = request_line.split()
    mapping = _MAPPED[method, path] = Mapping(method, path, tool, summary, made_at, without, grant)
    ROUTES.append(Route(method, path, mapping.view, mapping.operation))
