"""The Model Context Protocol endpoint: `routes` speaks HTTP, `protocol` and `methods` JSON-RPC."""
