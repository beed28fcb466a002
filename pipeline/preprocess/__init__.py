"""Turning parsed games into shards, and accounting for what a store holds."""
