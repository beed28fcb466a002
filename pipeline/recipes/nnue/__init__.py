"""The `nnue` recipe: labelling positions with a teacher, and training an evaluation on them."""
