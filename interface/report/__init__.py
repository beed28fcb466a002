"""The report of a training run: one HTML file that needs no other."""

from annchess.interface.report.page import write_report

__all__ = ["write_report"]
