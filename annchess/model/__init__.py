"""The model file, and the policies that score moves with it."""
