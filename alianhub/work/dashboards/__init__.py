"""Dashboards: `editing` arranges cards, and `cards` works out what each shows its viewer."""
