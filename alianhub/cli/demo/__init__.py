"""The sample workspace."""

from alianhub.cli.demo.workspace import add_demo

__all__ = ["add_demo"]
