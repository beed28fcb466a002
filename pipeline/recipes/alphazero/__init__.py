"""Training AlphaZero's network, on stored games or on its own."""
