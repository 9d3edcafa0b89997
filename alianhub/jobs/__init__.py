"""The outbox, and the runner that empties it."""
