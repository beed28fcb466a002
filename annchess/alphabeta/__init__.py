"""The compiled alpha-beta search. `annchess.search.alphabeta` makes a player of it."""
