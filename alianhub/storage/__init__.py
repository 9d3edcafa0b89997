"""The engine, the tables by area, and the scratch store."""
