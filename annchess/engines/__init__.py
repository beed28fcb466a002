"""Outside engines: Stockfish, Gaviota and any other UCI program, as players and as evaluations."""
