"""Puzzles and drills from a person's own mistakes, and the decks that schedule them."""
