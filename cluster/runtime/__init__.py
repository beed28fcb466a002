"""Getting workers and running tasks on them. Nothing here knows about training."""
