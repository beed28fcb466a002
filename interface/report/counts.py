"""Counts that several summaries give."""

from annchess.kernel.slots import SLOTS


def networks_text(fallbacks: int) -> str:
    """A fallback is no trained network, though it has a slot."""
    trained = f"{SLOTS - fallbacks} of {SLOTS} trained"
    return f"{trained}, and {fallbacks} left at the fallback" if fallbacks else trained
