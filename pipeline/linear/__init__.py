"""SARSA and Q-learning."""
