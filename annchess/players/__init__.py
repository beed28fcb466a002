"""Players: everything that picks a move within a limit."""
