"""What an export holds, in the order in which it is read back, and who may take each part out."""

from typing import Any

from sqlalchemy import and_, case, exists, false, func, or_, select

from alianhub.access import visibility as sql
from alianhub.access.calendar import EVENT_REACHED
from alianhub.access.chat import CHANNEL_REACHED, CHANNELS, SPACE
from alianhub.access.dashboards import DASHBOARD
from alianhub.access.goals import GOAL
from alianhub.access.own import TIMESHEET
from alianhub.access.permissions import Scope
from alianhub.access.views import VIEW_VISIBLE, VIEWS
from alianhub.journal import Kind
from alianhub.storage.attachments import attachments, stored_files, transcripts
from alianhub.storage.chat import spaces
from alianhub.storage.imports import imported_tasks
from alianhub.work.attachments.attaching import ATTACHMENT_ROW
from alianhub.work.automations.rules import RULE_ROW
from alianhub.work.calendar.rows import EVENT_ROW, EXCEPTION_ROW
from alianhub.work.chat.messages import MESSAGE_ROW
from alianhub.work.chat.rooms import CHANNEL_MEMBER_ROW, CHANNEL_ROW, SPACE_ROW
from alianhub.work.comments import COMMENT_ROW
from alianhub.work.dashboards.editing import CARD_ROW, DASHBOARD_ROW
from alianhub.work.docs.comments import COMMENT_ROW as DOC_COMMENT_ROW
from alianhub.work.docs.rules import PAGE_ROW, VERSION_ROW
from alianhub.work.exports.part import Part, kept
from alianhub.work.exports.records import overviews, own, projects, tasks, workspace, writing
from alianhub.work.fields.rules import FIELD_ROW, VALUE_ROW
from alianhub.work.folders import FOLDER_ROW
from alianhub.work.github.connection import REPOSITORY_ROW
from alianhub.work.goals.changing import GOAL_PERSON_ROW, GOAL_ROW
from alianhub.work.goals.targets import SOURCE_ROW, TARGET_ROW
from alianhub.work.imports.history import HISTORY_ROW
from alianhub.work.links import LINK_ROW
from alianhub.work.lists import LIST_MEMBER_ROW, LIST_ROW
from alianhub.work.projects import PROJECT_MEMBER_ROW, PROJECT_ROW
from alianhub.work.roles import ROLE_ROW
from alianhub.work.spare_statuses import SPARE_STATUS_ROW
from alianhub.work.statuses import STATUS_ROW, WORKSPACE_STATUS_ROW
from alianhub.work.tags import TAG_ROW
from alianhub.work.tasks.added_lists import ADDED_LIST_ROW
from alianhub.work.tasks.relations import RELATION_ROW
from alianhub.work.tasks.rules import TASK_ROW
from alianhub.work.time import TIME_ROW
from alianhub.work.timesheets.weeks import SHEET_ROW
from alianhub.work.updates import UPDATE_ROW
from alianhub.work.views.saving import VIEW_ROW
from alianhub.work.workspaces import WORKSPACE_ROW

FORMAT, VERSION = "alianhub", 2
# Besides the parts.
OTHER_RECORDS = ("person", "hours", "piece")

_tasks, _versions, _time = TASK_ROW.table.c, VERSION_ROW.table.c, TIME_ROW.table.c
_messages, _replies = MESSAGE_ROW.table.c, MESSAGE_ROW.table.alias("replies")
_OLD_KEY = select(imported_tasks.c.old_key).where(imported_tasks.c.task_id == _tasks.id)
_TRANSCRIPT = select(func.nullif(func.max(transcripts.c.text), "")).where(
    transcripts.c.attachment_id == attachments.c.id, transcripts.c.trashed_at.is_(None)
)
_NOT_DELETED = _messages.trashed_at.is_(None)
_ANSWERED = exists().where(_replies.c.reply_to == _messages.id, _replies.c.trashed_at.is_(None))
_LIST_KEPT = kept(LIST_ROW.table)
_OF_TASK: dict[str, Any] = {"under": "task_id", "scope": Scope.TASKS_READ}
_OF_DOC: dict[str, Any] = {"scope": Scope.DOCS_READ, "at_once": 20}


def _setting(name: str, record: Any, kind: Kind, *limit: sql.Predicate) -> Part:
    here = kind.table.c[kind.subject_column] == sql.VIEWER_WORKSPACE
    return Part(name, record, kind, None, (here, sql.VIEWER_IS_ADMIN, *limit))


_WORKSPACE = (
    _setting("workspace", workspace.Workspace, WORKSPACE_ROW),
    _setting(
        "role",
        workspace.Role,
        ROLE_ROW,
        and_(ROLE_ROW.table.c.kind != "owner", ROLE_ROW.table.c.kind != "admin"),
    ),
    _setting("starting_status", workspace.StartingStatus, WORKSPACE_STATUS_ROW),
    _setting("spare_status", workspace.SpareStatus, SPARE_STATUS_ROW),
)
_PROJECTS = (
    Part(
        "project",
        projects.Project,
        PROJECT_ROW,
        None,
        (sql.PROJECT_VISIBLE,),
        home=PROJECT_ROW.table.c.id,
        at_once=1,
    ),
    Part("project_member", projects.ProjectMember, PROJECT_MEMBER_ROW, "project_id"),
    Part("repository", projects.Repository, REPOSITORY_ROW, "project_id", (sql.VIEWER_IS_ADMIN,)),
    Part("status", projects.Status, STATUS_ROW, "project_id", (kept(STATUS_ROW.table),)),
    Part("tag", projects.Tag, TAG_ROW, "project_id"),
    Part("folder", projects.Folder, FOLDER_ROW, "project_id"),
    Part("list", projects.List, LIST_ROW, "project_id", (sql.LIST_REACHED, _LIST_KEPT), sql.LISTS),
    Part("list_member", projects.ListMember, LIST_MEMBER_ROW, "list_id"),
    Part("field", projects.CustomField, FIELD_ROW, None),
)
_TASKS = (
    Part(
        "task",
        tasks.Task,
        TASK_ROW,
        "project_id",
        (sql.TASK_REACHED, _LIST_KEPT, kept(TASK_ROW.table)),
        sql.TASKS,
        Scope.TASKS_READ,
        (_OLD_KEY.label("old_key"),),
    ),
    Part("comment", tasks.Comment, COMMENT_ROW, **_OF_TASK),
    Part("link", tasks.Link, LINK_ROW, **_OF_TASK),
    Part("relation", tasks.Relation, RELATION_ROW, **_OF_TASK),
    Part("added_list", tasks.AddedList, ADDED_LIST_ROW, **_OF_TASK),
    Part(
        "value", tasks.Value, VALUE_ROW, limit=(VALUE_ROW.table.c.words.is_not(None),), **_OF_TASK
    ),
    Part(
        "attachment",
        tasks.Attachment,
        ATTACHMENT_ROW,
        "task_id",
        source=attachments.join(stored_files, stored_files.c.id == attachments.c.file_id),
        scope=Scope.ATTACHMENTS,
        extra=(_TRANSCRIPT.label("transcript"), stored_files.c.sha256),
        at_once=20,
    ),
    Part(
        "time",
        tasks.TimeEntry,
        TIME_ROW,
        "task_id",
        (_time.minutes.is_not(None), or_(sql.VIEWER_IS_ADMIN, _time.user_id == sql.VIEWER)),
        scope=Scope.TIME_READ,
    ),
    Part("history", tasks.History, HISTORY_ROW, **_OF_TASK),
)
_WRITING = (
    Part(
        "doc",
        writing.Doc,
        PAGE_ROW,
        None,
        (sql.PAGE_REACHED, kept(PAGE_ROW.table)),
        sql.PAGES,
        **_OF_DOC,
    ),
    Part(
        "doc_version",
        writing.DocVersion,
        VERSION_ROW,
        "page_id",
        (or_(_versions.private == false(), _versions.saved_by == sql.VIEWER),),
        **_OF_DOC,
    ),
    Part("doc_comment", writing.DocComment, DOC_COMMENT_ROW, "page_id", **_OF_DOC),
    Part("update", writing.Update, UPDATE_ROW, "project_id"),
    Part("space", writing.Space, SPACE_ROW, None, (SPACE.reached,)),
    Part(
        "channel",
        writing.Channel,
        CHANNEL_ROW,
        None,
        (CHANNEL_REACHED, kept(CHANNEL_ROW.table), _LIST_KEPT, spaces.c.trashed_at.is_(None)),
        CHANNELS,
        home=LIST_ROW.table.c.project_id,
    ),
    Part("channel_member", writing.ChannelMember, CHANNEL_MEMBER_ROW, "channel_id"),
    Part(
        "message",
        writing.Message,
        MESSAGE_ROW,
        "room_id",
        (or_(_NOT_DELETED, _ANSWERED),),
        extra=(case((_NOT_DELETED, _messages.text), else_="").label("text"),),
    ),
)
_OVERVIEWS = (
    Part("view", overviews.View, VIEW_ROW, "project_id", (VIEW_VISIBLE,), VIEWS),
    Part("automation", projects.Automation, RULE_ROW, "project_id", (sql.VIEWER_IS_ADMIN,)),
    Part(
        "dashboard",
        overviews.Dashboard,
        DASHBOARD_ROW,
        None,
        (DASHBOARD.reached, kept(DASHBOARD_ROW.table)),
        DASHBOARD.source,
    ),
    Part("card", overviews.Card, CARD_ROW, "dashboard_id"),
    Part("goal", overviews.Goal, GOAL_ROW, None, (GOAL.reached, kept(GOAL_ROW.table))),
    Part("goal_person", overviews.GoalPerson, GOAL_PERSON_ROW, "goal_id"),
    Part("target", overviews.Target, TARGET_ROW, "goal_id"),
    Part("source", overviews.Source, SOURCE_ROW, "target_id"),
)
_OWN = (
    Part(
        "event",
        own.Event,
        EVENT_ROW,
        None,
        (EVENT_REACHED, kept(EVENT_ROW.table)),
        scope=Scope.EVENTS_READ,
    ),
    Part("exception", own.EventException, EXCEPTION_ROW, "event_id", scope=Scope.EVENTS_READ),
    Part("timesheet", own.Timesheet, SHEET_ROW, None, (TIMESHEET.reached,), scope=Scope.TIME_READ),
)

PARTS = {
    part.name: part for part in (*_WORKSPACE, *_PROJECTS, *_TASKS, *_WRITING, *_OVERVIEWS, *_OWN)
}
