"""Measuring a player without playing games: agreement with people, and test suites."""
