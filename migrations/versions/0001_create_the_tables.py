"""Create the tables"""

import sqlalchemy as sa
from alembic import op

from alianhub.storage.types import Json, Moment, SortKey

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "instance_settings",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("chosen", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_instance_settings")),
    )
    op.create_table(
        "outbox",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("job", sa.Text(), nullable=False),
        sa.Column("due_at", Moment(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("payload", Json(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_outbox")),
    )
    with op.batch_alter_table("outbox", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_outbox_due_at"), ["due_at"], unique=False)

    op.create_table(
        "users",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("time_zone", sa.Text(), nullable=True),
        sa.Column("owns_instance", sa.Boolean(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_users")),
        sa.UniqueConstraint("email", name=op.f("uq_users_email")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "workspaces",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("working_days", Json(), nullable=False),
        sa.Column("agents_paused", sa.Boolean(), nullable=False),
        sa.Column("check_before_done", sa.Boolean(), nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workspaces")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "audit_heads",
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_audit_heads_workspace_id")
        ),
        sa.PrimaryKeyConstraint("workspace_id", name=op.f("pk_audit_heads")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "conversations",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("first_id", SortKey, nullable=False),
        sa.Column("second_id", SortKey, nullable=False),
        sa.Column("last_message_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(["first_id"], ["users.id"], name=op.f("fk_conversations_first_id")),
        sa.ForeignKeyConstraint(
            ["second_id"], ["users.id"], name=op.f("fk_conversations_second_id")
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_conversations_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_conversations")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("conversations", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_conversations_first_id_second_id_workspace_id"),
            ["first_id", "second_id", "workspace_id"],
            unique=True,
        )
        batch_op.create_index(batch_op.f("ix_conversations_second_id"), ["second_id"], unique=False)

    op.create_table(
        "goals",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("owner_id", SortKey, nullable=False),
        sa.Column("sharing", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("due_date", sa.Date(), nullable=True),
        sa.Column("archived_at", Moment(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("description", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name=op.f("fk_goals_owner_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_goals_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_goals")),
    )
    with op.batch_alter_table("goals", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_goals_workspace_id_id"), ["workspace_id", "id"], unique=False
        )

    op.create_table(
        "notifications",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("subject_kind", sa.Text(), nullable=False),
        sa.Column("subject_id", SortKey, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=True),
        sa.Column("read_at", Moment(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_notifications_user_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_notifications_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_notifications")),
    )
    with op.batch_alter_table("notifications", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_notifications_user_id_workspace_id_id"),
            ["user_id", "workspace_id", "id"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_notifications_workspace_id_user_id_id"),
            ["workspace_id", "user_id", "id"],
            unique=False,
            sqlite_where=sa.text("read_at IS NULL"),
            postgresql_where=sa.text("read_at IS NULL"),
        )

    op.create_table(
        "oauth_clients",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("redirect_uris", Json(), nullable=False),
        sa.Column("scopes", Json(), nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=True),
        sa.Column("workspace_id", SortKey, nullable=True),
        sa.Column("described_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_oauth_clients_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_oauth_clients")),
    )
    op.create_table(
        "password_resets",
        sa.Column("secret_hash", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("expires_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_password_resets_user_id")),
        sa.PrimaryKeyConstraint("secret_hash", name=op.f("pk_password_resets")),
    )
    with op.batch_alter_table("password_resets", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_password_resets_user_id"), ["user_id"], unique=False)

    op.create_table(
        "projects",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("overrides", Json(), nullable=True),
        sa.Column("agents_done", sa.Text(), nullable=False),
        sa.Column("agents_mode", sa.Text(), nullable=False),
        sa.Column("agents_paused", sa.Boolean(), nullable=False),
        sa.Column("queue_on", sa.Boolean(), nullable=False),
        sa.Column("agents_at_once", sa.Integer(), nullable=False),
        sa.Column("agents_brake", sa.Integer(), nullable=True),
        sa.Column("working_days", Json(), nullable=True),
        sa.Column("last_task_number", sa.Integer(), nullable=False),
        sa.Column("task_types", Json(), nullable=False),
        sa.Column("due_date", sa.Date(), nullable=True),
        sa.Column("created_by", SortKey, nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["created_by"], ["users.id"], name=op.f("fk_projects_created_by")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_projects_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_projects")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("projects", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_projects_workspace_id_folded"), ["workspace_id", "folded"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_projects_workspace_id_key"), ["workspace_id", "key"], unique=True
        )

    op.create_table(
        "roles",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("permissions", Json(), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_roles_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_roles")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("roles", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_roles_workspace_id"), ["workspace_id"], unique=False)

    op.create_table(
        "sign_ins",
        sa.Column("secret_hash", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("expires_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_sign_ins_user_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_sign_ins_workspace_id")
        ),
        sa.PrimaryKeyConstraint("secret_hash", name=op.f("pk_sign_ins")),
    )
    with op.batch_alter_table("sign_ins", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_sign_ins_user_id"), ["user_id"], unique=False)

    op.create_table(
        "spaces",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_spaces_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_spaces")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("spaces", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_spaces_workspace_id"), ["workspace_id"], unique=False)

    op.create_table(
        "timesheets",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("monday", sa.Date(), nullable=False),
        sa.Column("starts_at", Moment(), nullable=False),
        sa.Column("ends_at", Moment(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("total_minutes", sa.Integer(), nullable=False),
        sa.Column("entry_count", sa.Integer(), nullable=False),
        sa.Column("submitted_at", Moment(), nullable=False),
        sa.Column("reviewed_at", Moment(), nullable=True),
        sa.Column("reviewer_id", SortKey, nullable=True),
        sa.Column("sent_back_because", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["reviewer_id"], ["users.id"], name=op.f("fk_timesheets_reviewer_id")
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_timesheets_user_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_timesheets_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_timesheets")),
    )
    with op.batch_alter_table("timesheets", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_timesheets_user_id_workspace_id_monday"),
            ["user_id", "workspace_id", "monday"],
            unique=True,
        )
        batch_op.create_index(
            batch_op.f("ix_timesheets_workspace_id_status_monday"),
            ["workspace_id", "status", "monday"],
            unique=False,
        )

    op.create_table(
        "workspace_statuses",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("color", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_workspace_statuses_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workspace_statuses")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("workspace_statuses", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_workspace_statuses_workspace_id"), ["workspace_id"], unique=False
        )

    op.create_table(
        "client_approvals",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("client_id", SortKey, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("scopes", Json(), nullable=False),
        sa.Column("asked_scopes", Json(), nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("changed_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["client_id"], ["oauth_clients.id"], name=op.f("fk_client_approvals_client_id")
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_client_approvals_user_id")
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_client_approvals_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_client_approvals")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("client_approvals", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_client_approvals_client_id"), ["client_id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_client_approvals_workspace_id_client_id"),
            ["workspace_id", "client_id"],
            unique=True,
        )

    op.create_table(
        "dashboards",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("owner_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.Column("project_id", SortKey, nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name=op.f("fk_dashboards_owner_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_dashboards_project_id")
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_dashboards_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dashboards")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("dashboards", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_dashboards_workspace_id"), ["workspace_id"], unique=False
        )

    op.create_table(
        "direct_messages",
        sa.Column("room_id", SortKey, nullable=False),
        sa.Column("reply_to", SortKey, nullable=True),
        sa.Column("id", SortKey, nullable=False),
        sa.Column("author_id", SortKey, nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("edited_at", Moment(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["author_id"], ["users.id"], name=op.f("fk_direct_messages_author_id")
        ),
        sa.ForeignKeyConstraint(
            ["reply_to"], ["direct_messages.id"], name=op.f("fk_direct_messages_reply_to")
        ),
        sa.ForeignKeyConstraint(
            ["room_id"], ["conversations.id"], name=op.f("fk_direct_messages_room_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_direct_messages")),
    )
    with op.batch_alter_table("direct_messages", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_direct_messages_reply_to_id"),
            ["reply_to", "id"],
            unique=False,
            sqlite_where=sa.text("reply_to IS NOT NULL"),
            postgresql_where=sa.text("reply_to IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_direct_messages_room_id_id"), ["room_id", "id"], unique=False
        )

    op.create_table(
        "folders",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.Column("parent_id", SortKey, nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(["parent_id"], ["folders.id"], name=op.f("fk_folders_parent_id")),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_folders_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_folders")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("folders", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_folders_project_id"), ["project_id"], unique=False)

    op.create_table(
        "goal_people",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("goal_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.ForeignKeyConstraint(["goal_id"], ["goals.id"], name=op.f("fk_goal_people_goal_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_goal_people_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_goal_people")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("goal_people", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_goal_people_goal_id_user_id"), ["goal_id", "user_id"], unique=True
        )

    op.create_table(
        "goal_targets",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("goal_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("weight", sa.Integer(), nullable=False),
        sa.Column("start", Json(), nullable=True),
        sa.Column("target", Json(), nullable=True),
        sa.Column("current", Json(), nullable=True),
        sa.Column("unit", sa.Text(), nullable=True),
        sa.Column("done", sa.Boolean(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(["goal_id"], ["goals.id"], name=op.f("fk_goal_targets_goal_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_goal_targets")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("goal_targets", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_goal_targets_goal_id"), ["goal_id"], unique=False)

    op.create_table(
        "invitations",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("role_id", SortKey, nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("invited_by", SortKey, nullable=False),
        sa.Column("expires_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["invited_by"], ["users.id"], name=op.f("fk_invitations_invited_by")
        ),
        sa.ForeignKeyConstraint(["role_id"], ["roles.id"], name=op.f("fk_invitations_role_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_invitations_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_invitations")),
        sa.UniqueConstraint("secret_hash", name=op.f("uq_invitations_secret_hash")),
    )
    with op.batch_alter_table("invitations", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_invitations_workspace_id_email"), ["workspace_id", "email"], unique=True
        )

    op.create_table(
        "members",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("role_id", SortKey, nullable=False),
        sa.Column("removed_at", Moment(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(["role_id"], ["roles.id"], name=op.f("fk_members_role_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_members_user_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_members_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_members")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("members", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_members_user_id"), ["user_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_members_workspace_id_user_id"), ["workspace_id", "user_id"], unique=True
        )

    op.create_table(
        "project_members",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_project_members_project_id")
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_project_members_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_project_members")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("project_members", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_project_members_project_id_user_id"),
            ["project_id", "user_id"],
            unique=True,
        )

    op.create_table(
        "statuses",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("color", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_statuses_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_statuses")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("statuses", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_statuses_project_id"), ["project_id"], unique=False)

    op.create_table(
        "tags",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("color", sa.Text(), nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_tags_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tags")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("tags", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_tags_project_id"), ["project_id"], unique=False)

    op.create_table(
        "connections",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scopes", Json(), nullable=False),
        sa.Column("limited", sa.Boolean(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=True),
        sa.Column("token_hint", sa.Text(), nullable=True),
        sa.Column("approval_id", SortKey, nullable=True),
        sa.Column("resource", sa.Text(), nullable=True),
        sa.Column("expires_at", Moment(), nullable=True),
        sa.Column("revoked_at", Moment(), nullable=True),
        sa.Column("revoked_why", sa.Text(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["approval_id"], ["client_approvals.id"], name=op.f("fk_connections_approval_id")
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_connections_user_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_connections_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_connections")),
        sa.UniqueConstraint("token_hash", name=op.f("uq_connections_token_hash")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("connections", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_connections_approval_id"), ["approval_id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_connections_user_id_workspace_id"),
            ["user_id", "workspace_id"],
            unique=False,
        )

    op.create_table(
        "dashboard_cards",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("dashboard_id", SortKey, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("period", sa.Text(), nullable=True),
        sa.Column("project_id", SortKey, nullable=True),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dashboard_id"], ["dashboards.id"], name=op.f("fk_dashboard_cards_dashboard_id")
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_dashboard_cards_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dashboard_cards")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("dashboard_cards", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_dashboard_cards_dashboard_id"), ["dashboard_id"], unique=False
        )

    op.create_table(
        "lists",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("owner_id", SortKey, nullable=True),
        sa.Column("folder_id", SortKey, nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=True),
        sa.Column("start_date", sa.Date(), nullable=True),
        sa.Column("end_date", sa.Date(), nullable=True),
        sa.Column("committed_points", sa.Integer(), nullable=True),
        sa.Column("completed_points", sa.Integer(), nullable=True),
        sa.Column("completed_at", Moment(), nullable=True),
        sa.Column("archived_at", Moment(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(["folder_id"], ["folders.id"], name=op.f("fk_lists_folder_id")),
        sa.ForeignKeyConstraint(["owner_id"], ["users.id"], name=op.f("fk_lists_owner_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_lists_project_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lists")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("lists", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_lists_project_id"), ["project_id"], unique=False)

    op.create_table(
        "answered_requests",
        sa.Column("connection_id", SortKey, nullable=False),
        sa.Column("request_id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("anchors", Json(), nullable=False),
        sa.Column("answer", Json(), nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name=op.f("fk_answered_requests_connection_id")
        ),
        sa.PrimaryKeyConstraint("connection_id", "request_id", name=op.f("pk_answered_requests")),
    )
    with op.batch_alter_table("answered_requests", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_answered_requests_created_at"), ["created_at"], unique=False
        )

    op.create_table(
        "app_secrets",
        sa.Column("secret_hash", SortKey, nullable=False),
        sa.Column("connection_id", SortKey, nullable=False),
        sa.Column("scopes", Json(), nullable=False),
        sa.Column("asked_scopes", Json(), nullable=False),
        sa.Column("redirect_uri", sa.Text(), nullable=True),
        sa.Column("code_challenge", sa.Text(), nullable=True),
        sa.Column("used_at", Moment(), nullable=True),
        sa.Column("expires_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name=op.f("fk_app_secrets_connection_id")
        ),
        sa.PrimaryKeyConstraint("secret_hash", name=op.f("pk_app_secrets")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("app_secrets", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_app_secrets_expires_at"), ["expires_at"], unique=False)

    op.create_table(
        "changes",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("connection_id", SortKey, nullable=True),
        sa.Column("agent_name", sa.Text(), nullable=True),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("subject_kind", sa.Text(), nullable=False),
        sa.Column("subject_id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=True),
        sa.Column("private_to", SortKey, nullable=True),
        sa.Column("proposal_id", SortKey, nullable=True),
        sa.Column("approver_id", SortKey, nullable=True),
        sa.Column("edited", sa.Boolean(), nullable=False),
        sa.Column("standing_id", SortKey, nullable=True),
        sa.Column("undoable", sa.Boolean(), nullable=False),
        sa.Column("undone_by", SortKey, nullable=True),
        sa.Column("key_version", sa.Text(), nullable=False),
        sa.Column("link", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("notes", Json(), nullable=True),
        sa.ForeignKeyConstraint(["approver_id"], ["users.id"], name=op.f("fk_changes_approver_id")),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name=op.f("fk_changes_connection_id")
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_changes_user_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_changes_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_changes")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("changes", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_changes_approver_id_seq"),
            ["approver_id", "seq"],
            unique=False,
            sqlite_where=sa.text("approver_id IS NOT NULL"),
            postgresql_where=sa.text("approver_id IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_changes_connection_id_seq"),
            ["connection_id", "seq"],
            unique=False,
            sqlite_where=sa.text("connection_id IS NOT NULL"),
            postgresql_where=sa.text("connection_id IS NOT NULL"),
        )
        batch_op.create_index("ix_changes_of_project", ["project_id", "seq"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_changes_undone_by"),
            ["undone_by"],
            unique=False,
            sqlite_where=sa.text("undone_by IS NOT NULL"),
            postgresql_where=sa.text("undone_by IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_changes_user_id_workspace_id_seq"),
            ["user_id", "workspace_id", "seq"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_changes_workspace_id_seq"), ["workspace_id", "seq"], unique=True
        )
        batch_op.create_index(
            batch_op.f("ix_changes_workspace_id_seq_standing_id"),
            ["workspace_id", "seq", "standing_id"],
            unique=False,
            sqlite_where=sa.text("standing_id IS NOT NULL"),
            postgresql_where=sa.text("standing_id IS NOT NULL"),
        )

    op.create_table(
        "channels",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("space_id", SortKey, nullable=True),
        sa.Column("list_id", SortKey, nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("created_by", SortKey, nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.ForeignKeyConstraint(["created_by"], ["users.id"], name=op.f("fk_channels_created_by")),
        sa.ForeignKeyConstraint(["list_id"], ["lists.id"], name=op.f("fk_channels_list_id")),
        sa.ForeignKeyConstraint(["space_id"], ["spaces.id"], name=op.f("fk_channels_space_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_channels_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_channels")),
        sa.UniqueConstraint("list_id", name=op.f("uq_channels_list_id")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("channels", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_channels_workspace_id"), ["workspace_id"], unique=False
        )

    op.create_table(
        "connection_projects",
        sa.Column("connection_id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name=op.f("fk_connection_projects_connection_id")
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_connection_projects_project_id")
        ),
        sa.PrimaryKeyConstraint("connection_id", "project_id", name=op.f("pk_connection_projects")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "list_members",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("list_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.ForeignKeyConstraint(["list_id"], ["lists.id"], name=op.f("fk_list_members_list_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_list_members_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_list_members")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("list_members", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_list_members_list_id_user_id"), ["list_id", "user_id"], unique=True
        )

    op.create_table(
        "standing_approvals",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("connection_id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("created_by", SortKey, nullable=False),
        sa.Column("ends_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name=op.f("fk_standing_approvals_connection_id")
        ),
        sa.ForeignKeyConstraint(
            ["created_by"], ["users.id"], name=op.f("fk_standing_approvals_created_by")
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name=op.f("fk_standing_approvals_project_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_standing_approvals")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("standing_approvals", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_standing_approvals_connection_id_project_id_tool"),
            ["connection_id", "project_id", "tool"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_standing_approvals_project_id"), ["project_id"], unique=False
        )

    op.create_table(
        "tasks",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=False),
        sa.Column("list_id", SortKey, nullable=False),
        sa.Column("status_id", SortKey, nullable=False),
        sa.Column("parent_id", SortKey, nullable=True),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("archived_at", Moment(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("closed_at", Moment(), nullable=True),
        sa.Column("unchecked", sa.Boolean(), nullable=False),
        sa.Column("checked_by", SortKey, nullable=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("task_type", sa.Text(), nullable=False),
        sa.Column("priority", sa.Text(), nullable=False),
        sa.Column("assignee_ids", Json(), nullable=False),
        sa.Column("start_date", sa.Date(), nullable=True),
        sa.Column("due_date", sa.Date(), nullable=True),
        sa.Column("estimate_minutes", sa.Integer(), nullable=True),
        sa.Column("story_points", sa.Integer(), nullable=True),
        sa.Column("tag_ids", Json(), nullable=False),
        sa.Column("watcher_ids", Json(), nullable=False),
        sa.Column("created_by", SortKey, nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("updated_at", Moment(), nullable=False),
        sa.Column("checklist", Json(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["checked_by"], ["users.id"], name=op.f("fk_tasks_checked_by")),
        sa.ForeignKeyConstraint(["created_by"], ["users.id"], name=op.f("fk_tasks_created_by")),
        sa.ForeignKeyConstraint(["list_id"], ["lists.id"], name=op.f("fk_tasks_list_id")),
        sa.ForeignKeyConstraint(["parent_id"], ["tasks.id"], name=op.f("fk_tasks_parent_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_tasks_project_id")),
        sa.ForeignKeyConstraint(["status_id"], ["statuses.id"], name=op.f("fk_tasks_status_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_tasks_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tasks")),
    )
    with op.batch_alter_table("tasks", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_tasks_list_id_version_id"), ["list_id", "version", "id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_parent_id"),
            ["parent_id"],
            unique=False,
            sqlite_where=sa.text("parent_id IS NOT NULL"),
            postgresql_where=sa.text("parent_id IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_project_id_number"), ["project_id", "number"], unique=True
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_project_id_version_id"),
            ["project_id", "version", "id"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_status_id_version_id"),
            ["status_id", "version", "id"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_workspace_id_folded"), ["workspace_id", "folded"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_workspace_id_trashed_at_id"),
            ["workspace_id", "trashed_at", "id"],
            unique=False,
            sqlite_where=sa.text("trashed_at IS NOT NULL"),
            postgresql_where=sa.text("trashed_at IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_workspace_id_version_id"),
            ["workspace_id", "version", "id"],
            unique=False,
        )

    op.create_table(
        "added_lists",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("list_id", SortKey, nullable=False),
        sa.Column("added_by", SortKey, nullable=False),
        sa.Column("added_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(["added_by"], ["users.id"], name=op.f("fk_added_lists_added_by")),
        sa.ForeignKeyConstraint(["list_id"], ["lists.id"], name=op.f("fk_added_lists_list_id")),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_added_lists_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_added_lists")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("added_lists", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_added_lists_list_id"), ["list_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_added_lists_task_id_list_id"), ["task_id", "list_id"], unique=True
        )

    op.create_table(
        "channel_members",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("channel_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["channels.id"], name=op.f("fk_channel_members_channel_id")
        ),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_channel_members_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_channel_members")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("channel_members", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_channel_members_channel_id_user_id"),
            ["channel_id", "user_id"],
            unique=True,
        )

    op.create_table(
        "comments",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("reply_to", SortKey, nullable=True),
        sa.Column("author_id", SortKey, nullable=False),
        sa.Column("agent_name", sa.Text(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("edited_at", Moment(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["author_id"], ["users.id"], name=op.f("fk_comments_author_id")),
        sa.ForeignKeyConstraint(["reply_to"], ["comments.id"], name=op.f("fk_comments_reply_to")),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_comments_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_comments")),
    )
    with op.batch_alter_table("comments", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_comments_task_id_id"), ["task_id", "id"], unique=False)

    op.create_table(
        "entries",
        sa.Column("change_id", SortKey, nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("row_id", SortKey, nullable=False),
        sa.Column("subject_kind", sa.Text(), nullable=False),
        sa.Column("subject_id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=True),
        sa.Column("private_to", SortKey, nullable=True),
        sa.Column("root", sa.Text(), nullable=True),
        sa.Column("forward", sa.Boolean(), nullable=False),
        sa.Column("old", Json(), nullable=True),
        sa.Column("new", Json(), nullable=True),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("fk_entries_change_id")),
        sa.PrimaryKeyConstraint("change_id", "position", name=op.f("pk_entries")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("entries", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_entries_subject_id_seq"), ["subject_id", "seq"], unique=False
        )

    op.create_table(
        "goal_sources",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("goal_id", SortKey, nullable=False),
        sa.Column("target_id", SortKey, nullable=False),
        sa.Column("list_id", SortKey, nullable=True),
        sa.Column("task_id", SortKey, nullable=True),
        sa.ForeignKeyConstraint(["goal_id"], ["goals.id"], name=op.f("fk_goal_sources_goal_id")),
        sa.ForeignKeyConstraint(["list_id"], ["lists.id"], name=op.f("fk_goal_sources_list_id")),
        sa.ForeignKeyConstraint(
            ["target_id"], ["goal_targets.id"], name=op.f("fk_goal_sources_target_id")
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_goal_sources_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_goal_sources")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("goal_sources", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_goal_sources_goal_id"), ["goal_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_goal_sources_target_id_list_id"), ["target_id", "list_id"], unique=True
        )
        batch_op.create_index(
            batch_op.f("ix_goal_sources_target_id_task_id"), ["target_id", "task_id"], unique=True
        )

    op.create_table(
        "messages",
        sa.Column("room_id", SortKey, nullable=False),
        sa.Column("reply_to", SortKey, nullable=True),
        sa.Column("id", SortKey, nullable=False),
        sa.Column("author_id", SortKey, nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("edited_at", Moment(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["author_id"], ["users.id"], name=op.f("fk_messages_author_id")),
        sa.ForeignKeyConstraint(["reply_to"], ["messages.id"], name=op.f("fk_messages_reply_to")),
        sa.ForeignKeyConstraint(["room_id"], ["channels.id"], name=op.f("fk_messages_room_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_messages")),
    )
    with op.batch_alter_table("messages", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_messages_reply_to_id"),
            ["reply_to", "id"],
            unique=False,
            sqlite_where=sa.text("reply_to IS NOT NULL"),
            postgresql_where=sa.text("reply_to IS NOT NULL"),
        )
        batch_op.create_index(batch_op.f("ix_messages_room_id_id"), ["room_id", "id"], unique=False)

    op.create_table(
        "pages",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("project_id", SortKey, nullable=True),
        sa.Column("task_id", SortKey, nullable=True),
        sa.Column("parent_id", SortKey, nullable=True),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("author_id", SortKey, nullable=False),
        sa.Column("agent_name", sa.Text(), nullable=True),
        sa.Column("draft", sa.Boolean(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("updated_at", Moment(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("folded", SortKey, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["author_id"], ["users.id"], name=op.f("fk_pages_author_id")),
        sa.ForeignKeyConstraint(["parent_id"], ["pages.id"], name=op.f("fk_pages_parent_id")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("fk_pages_project_id")),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_pages_task_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_pages_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pages")),
    )
    with op.batch_alter_table("pages", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_pages_parent_id"), ["parent_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_pages_project_id"), ["project_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_pages_task_id"), ["task_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_pages_workspace_id_folded"), ["workspace_id", "folded"], unique=False
        )

    op.create_table(
        "proposals",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("connection_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("filed_at", Moment(), nullable=False),
        sa.Column("decided_at", Moment(), nullable=True),
        sa.Column("decided_by", SortKey, nullable=True),
        sa.Column("change_id", SortKey, nullable=True),
        sa.Column("edited_by", SortKey, nullable=True),
        sa.Column("call_digest", sa.Text(), nullable=False),
        sa.Column("effect_digest", sa.Text(), nullable=False),
        sa.Column("offer_nonce", sa.Text(), nullable=True),
        sa.Column("change_count", sa.Integer(), nullable=False),
        sa.Column("waits_because", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("decline_reason", sa.Text(), nullable=True),
        sa.Column("arguments", Json(), nullable=False),
        sa.Column("pins", Json(), nullable=False),
        sa.Column("preview", Json(), nullable=False),
        sa.ForeignKeyConstraint(["change_id"], ["changes.id"], name=op.f("fk_proposals_change_id")),
        sa.ForeignKeyConstraint(
            ["connection_id"], ["connections.id"], name=op.f("fk_proposals_connection_id")
        ),
        sa.ForeignKeyConstraint(["decided_by"], ["users.id"], name=op.f("fk_proposals_decided_by")),
        sa.ForeignKeyConstraint(["edited_by"], ["users.id"], name=op.f("fk_proposals_edited_by")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_proposals_user_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_proposals_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_proposals")),
    )
    with op.batch_alter_table("proposals", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_proposals_connection_id_state_id"),
            ["connection_id", "state", "id"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_proposals_workspace_id_state_id"),
            ["workspace_id", "state", "id"],
            unique=False,
        )

    op.create_table(
        "queue_items",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("asked_by", SortKey, nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("claimed_by", SortKey, nullable=True),
        sa.Column("claimed_as", sa.Text(), nullable=False),
        sa.Column("claimed_until", Moment(), nullable=True),
        sa.Column("finished_at", Moment(), nullable=True),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("asked", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["asked_by"], ["users.id"], name=op.f("fk_queue_items_asked_by")),
        sa.ForeignKeyConstraint(
            ["claimed_by"], ["connections.id"], name=op.f("fk_queue_items_claimed_by")
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_queue_items_task_id")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_queue_items_workspace_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_queue_items")),
    )
    with op.batch_alter_table("queue_items", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_queue_items_task_id_kind"),
            ["task_id", "kind"],
            unique=True,
            sqlite_where=sa.text("finished_at IS NULL AND trashed_at IS NULL"),
            postgresql_where=sa.text("finished_at IS NULL AND trashed_at IS NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_queue_items_workspace_id_id"),
            ["workspace_id", "id"],
            unique=False,
            sqlite_where=sa.text("finished_at IS NULL AND trashed_at IS NULL"),
            postgresql_where=sa.text("finished_at IS NULL AND trashed_at IS NULL"),
        )

    op.create_table(
        "task_assignees",
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("urgency", SortKey, nullable=True),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_task_assignees_task_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_task_assignees_user_id")),
        sa.PrimaryKeyConstraint("task_id", "user_id", name=op.f("pk_task_assignees")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("task_assignees", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_task_assignees_user_id_workspace_id_urgency"),
            ["user_id", "workspace_id", "urgency"],
            unique=False,
        )

    op.create_table(
        "task_links",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("created_by", SortKey, nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.ForeignKeyConstraint(
            ["created_by"], ["users.id"], name=op.f("fk_task_links_created_by")
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_task_links_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_task_links")),
    )
    with op.batch_alter_table("task_links", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_task_links_task_id"), ["task_id"], unique=False)

    op.create_table(
        "task_relations",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("other_id", SortKey, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["other_id"], ["tasks.id"], name=op.f("fk_task_relations_other_id")
        ),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_task_relations_task_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_task_relations")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("task_relations", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_task_relations_other_id"), ["other_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_task_relations_task_id_other_id"), ["task_id", "other_id"], unique=True
        )

    op.create_table(
        "time_entries",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("user_id", SortKey, nullable=False),
        sa.Column("started_at", Moment(), nullable=False),
        sa.Column("minutes", sa.Integer(), nullable=True),
        sa.Column("billable", sa.Boolean(), nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("description", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["task_id"], ["tasks.id"], name=op.f("fk_time_entries_task_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_time_entries_user_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_time_entries")),
    )
    with op.batch_alter_table("time_entries", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_time_entries_task_id"), ["task_id"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_time_entries_user_id_started_at"),
            ["user_id", "started_at"],
            unique=False,
        )
        batch_op.create_index(
            batch_op.f("ix_time_entries_user_id_task_id"),
            ["user_id", "task_id"],
            unique=True,
            sqlite_where=sa.text("minutes IS NULL AND trashed_at IS NULL"),
            postgresql_where=sa.text("minutes IS NULL AND trashed_at IS NULL"),
        )

    op.create_table(
        "page_comments",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("page_id", SortKey, nullable=False),
        sa.Column("thread_id", SortKey, nullable=True),
        sa.Column("author_id", SortKey, nullable=False),
        sa.Column("agent_name", sa.Text(), nullable=True),
        sa.Column("assignee_id", SortKey, nullable=True),
        sa.Column("assigned_by", SortKey, nullable=True),
        sa.Column("resolved", sa.Boolean(), nullable=False),
        sa.Column("trashed_at", Moment(), nullable=True),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assigned_by"], ["users.id"], name=op.f("fk_page_comments_assigned_by")
        ),
        sa.ForeignKeyConstraint(
            ["assignee_id"], ["users.id"], name=op.f("fk_page_comments_assignee_id")
        ),
        sa.ForeignKeyConstraint(
            ["author_id"], ["users.id"], name=op.f("fk_page_comments_author_id")
        ),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name=op.f("fk_page_comments_page_id")),
        sa.ForeignKeyConstraint(
            ["thread_id"], ["page_comments.id"], name=op.f("fk_page_comments_thread_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_page_comments")),
    )
    with op.batch_alter_table("page_comments", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_page_comments_page_id_id"), ["page_id", "id"], unique=False
        )
        batch_op.create_index(batch_op.f("ix_page_comments_thread_id"), ["thread_id"], unique=False)

    op.create_table(
        "page_versions",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("page_id", SortKey, nullable=False),
        sa.Column("saved_by", SortKey, nullable=False),
        sa.Column("agent_name", sa.Text(), nullable=True),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("created_at", Moment(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["page_id"], ["pages.id"], name=op.f("fk_page_versions_page_id")),
        sa.ForeignKeyConstraint(["saved_by"], ["users.id"], name=op.f("fk_page_versions_saved_by")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_page_versions")),
    )
    with op.batch_alter_table("page_versions", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_page_versions_page_id_id"), ["page_id", "id"], unique=False
        )

    op.create_table(
        "proposal_anchors",
        sa.Column("proposal_id", SortKey, nullable=False),
        sa.Column("subject_kind", sa.Text(), nullable=False),
        sa.Column("subject_id", SortKey, nullable=False),
        sa.ForeignKeyConstraint(
            ["proposal_id"], ["proposals.id"], name=op.f("fk_proposal_anchors_proposal_id")
        ),
        sa.PrimaryKeyConstraint(
            "proposal_id", "subject_kind", "subject_id", name=op.f("pk_proposal_anchors")
        ),
        sqlite_with_rowid=False,
    )
