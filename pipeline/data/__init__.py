"""What a store's data is: parsed chunks, shards of games, examples and patterns."""
