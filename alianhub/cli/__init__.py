"""The `alianhub` command."""
