"""Docs: of a project or of the whole workspace, shared or their author's alone."""

from alianhub.work.docs.changing import NewDoc, create_doc
from alianhub.work.docs.finding import docs_of_task, docs_titled, find_doc
from alianhub.work.docs.rules import PAGE_ROW

__all__ = ["PAGE_ROW", "NewDoc", "create_doc", "docs_of_task", "docs_titled", "find_doc"]
