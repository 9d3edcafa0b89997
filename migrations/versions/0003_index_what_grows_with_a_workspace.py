"""Index what grows with a workspace"""

import sqlalchemy as sa
from alembic import op

from alianhub.storage.types import Json, Moment, SortKey

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "imported_things",
        sa.Column("row_id", SortKey, nullable=False),
        sa.Column("workspace_id", SortKey, nullable=False),
        sa.Column("origin", SortKey, nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("fk_imported_things_workspace_id")
        ),
        sa.PrimaryKeyConstraint("row_id", name=op.f("pk_imported_things")),
    )
    with op.batch_alter_table("imported_things", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_imported_things_workspace_id_origin"),
            ["workspace_id", "origin"],
            unique=False,
        )

    op.create_table(
        "imported_history",
        sa.Column("id", SortKey, nullable=False),
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("change", sa.Integer(), nullable=False),
        sa.Column("at", Moment(), nullable=False),
        sa.Column("made_by", SortKey, nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("agent_name", sa.Text(), nullable=True),
        sa.Column("automated", sa.Boolean(), nullable=False),
        sa.Column("about_project_ids", Json(), nullable=False),
        sa.Column("about_list_ids", Json(), nullable=False),
        sa.Column("private_to", SortKey, nullable=True),
        sa.Column("verb", sa.Text(), nullable=True),
        sa.Column("noun", sa.Text(), nullable=True),
        sa.Column("is_subject", sa.Boolean(), nullable=False),
        sa.Column("compares", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.Column("lines", Json(), nullable=False),
        sa.ForeignKeyConstraint(
            ["made_by"], ["users.id"], name=op.f("fk_imported_history_made_by")
        ),
        sa.ForeignKeyConstraint(
            ["task_id"], ["tasks.id"], name=op.f("fk_imported_history_task_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_imported_history")),
    )
    with op.batch_alter_table("imported_history", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_imported_history_task_id_change"), ["task_id", "change"], unique=False
        )

    op.create_table(
        "task_tags",
        sa.Column("task_id", SortKey, nullable=False),
        sa.Column("tag_id", SortKey, nullable=False),
        sa.ForeignKeyConstraint(
            ["task_id"], ["tasks.id"], name=op.f("fk_task_tags_task_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("task_id", "tag_id", name=op.f("pk_task_tags")),
        sqlite_with_rowid=False,
    )
    with op.batch_alter_table("task_tags", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_task_tags_tag_id_task_id"), ["tag_id", "task_id"], unique=False
        )

    with op.batch_alter_table("attachments", schema=None) as batch_op:
        batch_op.add_column(sa.Column("restorable_until", Moment(), nullable=True))
        batch_op.create_index(
            batch_op.f("ix_attachments_restorable_until_file_id"),
            ["restorable_until", "file_id"],
            unique=False,
            sqlite_where=sa.text("restorable_until IS NOT NULL"),
            postgresql_where=sa.text("restorable_until IS NOT NULL"),
        )

    with op.batch_alter_table("changes", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_changes_workspace_id_outcome_seq"),
            ["workspace_id", "outcome", "seq"],
            unique=False,
            sqlite_where=sa.text("outcome <> 'applied'"),
            postgresql_where=sa.text("outcome <> 'applied'"),
        )
        batch_op.create_index(
            batch_op.f("ix_changes_workspace_id_seq_approver_id"),
            ["workspace_id", "seq", "approver_id"],
            unique=False,
            sqlite_where=sa.text("approver_id IS NOT NULL"),
            postgresql_where=sa.text("approver_id IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_changes_workspace_id_seq_undone_by"),
            ["workspace_id", "seq", "undone_by"],
            unique=False,
            sqlite_where=sa.text("undone_by IS NOT NULL"),
            postgresql_where=sa.text("undone_by IS NOT NULL"),
        )

    with op.batch_alter_table("computed_values", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_computed_values_field_id_number_task_id"),
            ["field_id", "number", "task_id"],
            unique=False,
            sqlite_where=sa.text("number IS NOT NULL"),
            postgresql_where=sa.text("number IS NOT NULL"),
        )

    with op.batch_alter_table("entries", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_entries_project_id_seq"),
            ["project_id", "seq"],
            unique=False,
            sqlite_where=sa.text("project_id IS NOT NULL"),
            postgresql_where=sa.text("project_id IS NOT NULL"),
        )
        batch_op.create_index(
            batch_op.f("ix_entries_project_id_seq_subject_id"),
            ["project_id", "seq", "subject_id"],
            unique=False,
            sqlite_where=sa.text("replace(old, '\"project_id\":', '') <> old"),
            postgresql_where=sa.text("replace(old, '\"project_id\":', '') <> old"),
        )

    with op.batch_alter_table("field_values", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_field_values_field_id_number_task_id"),
            ["field_id", "number", "task_id"],
            unique=False,
            sqlite_where=sa.text("number IS NOT NULL"),
            postgresql_where=sa.text("number IS NOT NULL"),
        )

    with op.batch_alter_table("imports", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_imports_origin"), ["origin"], unique=False)

    with op.batch_alter_table("pages", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_pages_workspace_id_project_id"),
            ["workspace_id", "project_id"],
            unique=False,
            sqlite_where=sa.text("project_id IS NULL"),
            postgresql_where=sa.text("project_id IS NULL"),
        )

    with op.batch_alter_table("project_members", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_project_members_user_id"))
        batch_op.create_index(
            batch_op.f("ix_project_members_user_id_id"), ["user_id", "id"], unique=False
        )

    with op.batch_alter_table("projects", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_projects_workspace_id_private"))
        batch_op.create_index(
            batch_op.f("ix_projects_workspace_id_private_folded"),
            ["workspace_id", "private", "folded"],
            unique=False,
        )

    with op.batch_alter_table("statuses", schema=None) as batch_op:
        batch_op.create_index(
            "ix_statuses_by_name",
            ["folded", "project_id"],
            unique=False,
            sqlite_where=sa.text("id != ''"),
            postgresql_where=sa.text("id != ''"),
        )

    with op.batch_alter_table("tags", schema=None) as batch_op:
        batch_op.create_index(
            "ix_tags_by_name",
            ["folded", "project_id"],
            unique=False,
            sqlite_where=sa.text("id != ''"),
            postgresql_where=sa.text("id != ''"),
        )

    with op.batch_alter_table("tasks", schema=None) as batch_op:
        batch_op.drop_index(batch_op.f("ix_tasks_workspace_id_folded"))
        batch_op.create_index(
            "ix_tasks_of_project_by_assignee_ids",
            ["project_id", "assignee_ids", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_project_by_due_alone",
            ["project_id", "due_date", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1 AND start_date IS NULL"),
            postgresql_where=sa.text("number != -1 AND start_date IS NULL"),
        )
        batch_op.create_index(
            "ix_tasks_of_project_by_due_date",
            ["project_id", "due_date", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_project_by_estimate_minutes",
            ["project_id", "estimate_minutes", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_project_by_folded",
            ["project_id", "folded", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_project_by_priority",
            ["project_id", "priority", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_project_by_start_date",
            ["project_id", "start_date", "id", "due_date"],
            unique=False,
            sqlite_where=sa.text("number != -1 AND start_date IS NOT NULL"),
            postgresql_where=sa.text("number != -1 AND start_date IS NOT NULL"),
        )
        batch_op.create_index(
            "ix_tasks_of_project_by_story_points",
            ["project_id", "story_points", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_workspace_by_archived",
            ["workspace_id", "project_id", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1 AND archived_at IS NOT NULL"),
            postgresql_where=sa.text("number != -1 AND archived_at IS NOT NULL"),
        )
        batch_op.create_index(
            "ix_tasks_of_workspace_by_due_date",
            ["workspace_id", "due_date", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_workspace_by_estimate_minutes",
            ["workspace_id", "estimate_minutes", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_workspace_by_open",
            ["workspace_id", "project_id", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1 AND closed_at IS NULL"),
            postgresql_where=sa.text("number != -1 AND closed_at IS NULL"),
        )
        batch_op.create_index(
            "ix_tasks_of_workspace_by_priority",
            ["workspace_id", "priority", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            "ix_tasks_of_workspace_by_story_points",
            ["workspace_id", "story_points", "id"],
            unique=False,
            sqlite_where=sa.text("number != -1"),
            postgresql_where=sa.text("number != -1"),
        )
        batch_op.create_index(
            batch_op.f("ix_tasks_workspace_id_folded_id"),
            ["workspace_id", "folded", "id"],
            unique=False,
        )

    with op.batch_alter_table("timesheets", schema=None) as batch_op:
        batch_op.add_column(sa.Column("imported", sa.Boolean(), nullable=True))

    if op.get_context().dialect.name == "sqlite":
        # The full-text index is now filled in batches. Its triggers are made when a server starts.
        op.execute("DROP TRIGGER IF EXISTS search_added")
        op.execute("DROP TRIGGER IF EXISTS search_changed")

    # The tasks that are already there.
    each = (
        "json_each(tag_ids)"
        if op.get_context().dialect.name == "sqlite"
        else "json_array_elements_text(tag_ids::json)"
    )
    op.execute(
        "INSERT INTO task_tags (task_id, tag_id)"
        f" SELECT DISTINCT tasks.id, tag.value FROM tasks, {each} AS tag WHERE tag_ids != '[]'"
    )
