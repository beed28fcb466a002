"""Training runs, and the stages that recipes share."""
