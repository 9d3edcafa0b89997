"""Docs, which tools call pages."""

from alianhub.tools.docs.reading import MAX_TEXT

__all__ = ["MAX_TEXT"]
