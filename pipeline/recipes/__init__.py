"""One package for each way to train a model: its settings, and the steps that workers run."""
