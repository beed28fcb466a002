"""Games, measurements and annotation on the workers."""
