"""Indexes that only a project's views need."""

from sqlalchemy import Index

from alianhub.storage.journal import changes

Index("ix_changes_of_project", changes.c.project_id, changes.c.seq)
