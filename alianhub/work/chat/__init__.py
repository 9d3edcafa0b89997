"""Chat: `rooms` are channels and conversations, and `messages` is what is said in either."""
