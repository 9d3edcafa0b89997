"""Tools for tasks."""
