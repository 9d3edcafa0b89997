"""Apps that connect by address: their identity, their approval and their connections."""
