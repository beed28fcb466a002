"""Flags that several commands share, and `--config`."""
