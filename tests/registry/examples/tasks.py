from tests.registry.scene import example


def on_task(**more):
    return lambda s: {"taskId": s.task, **more}


def on_list(**more):
    return lambda s: {"projectId": s.project, "sprintId": s.list, **more}


def pair(scene):
    return {"taskId": scene.task, "relatedTaskId": scene.other_task}


def to_other_list(scene):
    return {"taskId": scene.task, "projectId": scene.project, "sprintId": scene.other_list}


for name in ("project_get", "sprints_list", "lists_list", "statuses_list", "tags_list"):
    example(name, lambda s: {"projectId": s.project})
for name in ("members_list", "workdays_get", "changes_list"):
    example(name, lambda s: {"projectId": s.project})
for name in ("subtasks_list", "task_history", "task_links_list", "task_archive"):
    example(name, on_task())
for name in ("task_relations_list", "task_lists_list"):
    example(name, on_task())

example("person_place", lambda s: {})
example("changes_list", lambda s: {})
example("search", lambda s: {"query": "secret"})
example("search", lambda s: {"query": s.task_key})
example("fetch", lambda s: {"id": f"page:{s.doc}"})
example("fetch", lambda s: {"id": f"task:{s.task}"})
example("screen_link", lambda s: {"screen": "doc", "pageId": s.doc})
example("screen_link", lambda s: {"screen": "list", "sprintId": s.list, "view": "board"})
example("screen_link", on_task(screen="task"))
example("tasks_search", lambda s: {"tag": s.tag, "priority": "MEDIUM"})

example("task_update", on_task(edits=[{"find": "text", "replace": "words"}], storyPoints=3))
example("task_assign", on_task(mode="set", userIds=["me"]))
example("task_checklist_set", on_task(items=[{"text": "One"}]))
example("task_move", to_other_list)
example("task_restore", on_task(), before=lambda s: [("task_archive", {"taskId": s.task})])
example("comment_create", lambda s: {"taskId": s.task, "text": "Yes", "replyTo": s.comment})
example("comment_update", lambda s: {"taskId": s.task, "commentId": s.agents_comment, "text": "N"})
example("task_tags_add", lambda s: {"taskId": s.task, "tag": s.tag})
example(
    "task_tags_remove",
    lambda s: {"taskId": s.task, "tag": s.tag},
    before=lambda s: [("task_tags_add", {"taskId": s.task, "tag": s.tag})],
)
example("tag_create", lambda s: {"projectId": s.project, "name": "New", "color": "#112233"})
example("task_relation_add", lambda s: pair(s) | {"type": "blocked_by"})
example(
    "task_relation_remove",
    pair,
    before=lambda s: [("task_relation_add", pair(s) | {"type": "blocks"})],
)
example("task_lists_add", to_other_list)
example("task_lists_remove", to_other_list, before=lambda s: [("task_lists_add", to_other_list(s))])
example("list_create", lambda s: {"projectId": s.project, "name": "New", "folderId": s.folder})
example("list_rename", on_list(name="New"))
example("list_move", lambda s: on_list(folderId=s.folder)(s))
example("sprint_complete", lambda s: on_list(sprintId=s.sprint, rollOverTo=s.list)(s))
