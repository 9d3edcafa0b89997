"""Goals: `reading` gives them with their progress; `changing` and `targets` write them."""
