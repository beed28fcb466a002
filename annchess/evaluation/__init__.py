"""Evaluations: the value of a position, on the scale where a pawn is 0.1 and mate is 20."""
