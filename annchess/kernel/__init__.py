"""The rules of chess, compiled with numba and written for the side to move only."""
