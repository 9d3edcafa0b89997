from tests.registry.scene import example


def on_thread(scene, **more):
    return {"pageId": scene.doc, "commentId": scene.doc_comment, **more}


example("pages_search", lambda s: {"query": "doc"})
example("pages_search", lambda s: {"projectId": s.project})
example("page_get", lambda s: {"pageId": s.doc})
example("page_versions_list", lambda s: {"pageId": s.doc})
example("page_version_get", lambda s: {"pageId": s.doc, "versionId": s.doc_version})
example("page_create", lambda s: {"title": "N"})
example("page_create", lambda s: {"title": "N", "parentPageId": s.doc})
example("page_create", lambda s: {"title": "N", "projectId": s.project, "taskId": s.task})
example("page_update", lambda s: {"pageId": s.doc, "edits": [{"find": "text", "replace": "N"}]})
example("page_update", lambda s: {"pageId": s.doc, "title": "N", "text": "New"})
example("page_comments_list", lambda s: {"pageId": s.doc})
example("page_comment_create", lambda s: {"pageId": s.doc, "text": "Hello"})
example("page_comment_reply", lambda s: on_thread(s, text="Hello"))
example("page_comment_assign", lambda s: on_thread(s, assigneeId="me"))
