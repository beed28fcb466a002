"""AlphaZero in play: its encodings, its network and its searches. `annchess.pipeline.alphazero` trains it."""
