"""The `standard` recipe: shared layers first, then the 1856 networks on what those leave."""
