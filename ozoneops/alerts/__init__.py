"""Episodes, the messages about them, and their delivery."""
