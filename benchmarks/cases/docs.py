from benchmarks.cases import PAGE_CASES, TOOL_CASES, Case, Samples, rng

_PLAN = "(SELECT min(id) FROM pages WHERE title = 'Launch plan')"


def _doc(samples: Samples) -> str:
    return samples.any(f"SELECT {_PLAN}")


def _version(samples: Samples) -> str:
    return samples.any(f"SELECT min(id) FROM page_versions WHERE page_id = {_PLAN}")


def _on_thread(samples: Samples, **more: str) -> dict[str, str]:
    thread = samples.any(
        f"SELECT id FROM page_comments WHERE page_id = {_PLAN} AND thread_id IS NULL"
        " ORDER BY id DESC LIMIT 1"
    )
    return {"pageId": _doc(samples), "commentId": thread, **more}


TOOL_CASES += [
    Case("pages_search", lambda s: {"query": "plan"}),
    Case("page_get", lambda s: {"pageId": _doc(s)}),
    Case("page_create", lambda s: {"projectId": s.project, "title": "Notes", "text": "# Notes"}),
    Case(
        "page_update",
        lambda s: {"pageId": _doc(s), "text": f"Take {rng.random()}"},
        before=lambda a: [("page_get", {"pageId": a["pageId"]})],
    ),
    Case("page_versions_list", lambda s: {"pageId": _doc(s)}),
    Case("page_version_get", lambda s: {"pageId": _doc(s), "versionId": _version(s)}),
    Case("page_comment_create", lambda s: {"pageId": _doc(s), "text": "Ready."}),
    Case("page_comment_reply", lambda s: _on_thread(s, text="Agreed.")),
    Case(
        "page_comment_assign",
        lambda s: _on_thread(s, assigneeId="me"),
        before=lambda a: [("page_comment_assign", a | {"assigneeId": None})],
    ),
    Case("page_comments_list", lambda s: {"pageId": _doc(s)}),
]
PAGE_CASES += [
    Case("Docs", lambda s: "/docs"),
    Case("A doc", lambda s: f"/docs/{_doc(s)}"),
    Case("New doc", lambda s: "/docs/new"),
    Case("Edit a doc", lambda s: f"/docs/{_doc(s)}/edit"),
    Case("Move a doc", lambda s: f"/docs/{_doc(s)}/move"),
    Case("A doc's versions", lambda s: f"/docs/{_doc(s)}/versions"),
    Case("A doc's version", lambda s: f"/docs/{_doc(s)}/versions/{_version(s)}"),
]
