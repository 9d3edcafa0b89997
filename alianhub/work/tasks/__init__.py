"""Tasks: `finding` and `brief` read them, `changing` writes them, `rules` keeps them sound."""
