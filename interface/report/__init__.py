"""Results as text, CSV, plots and self-contained HTML pages."""
