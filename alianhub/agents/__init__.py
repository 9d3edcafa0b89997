"""Agents: their connections, the gate that every call passes, and the calls that wait."""
