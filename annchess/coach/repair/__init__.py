"""Repairing a person's own openings, and checking their games against a repertoire."""
