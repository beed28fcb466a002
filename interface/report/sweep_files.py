"""A sweep as a CSV file and as a plot."""

import csv
import io
from pathlib import Path

from annchess.files import open_output, write_output
from annchess.interface.report.matches import sweep_json
from annchess.matches.sweep import Sweep, evaluation_of

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def write_csv(sweep: Sweep, path: Path) -> None:
    """An empty cell is an open end of an interval."""
    rows = sweep_json(sweep)["rows"]
    with open_output(path) as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def write_plot(sweep: Sweep, path: Path) -> None:
    # A bare Figure needs no display, and only this function pays for the import.
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    values, matches = list(sweep.matches), list(sweep.matches.values())
    # Values of A usually double and begin at 0, which suits neither a linear axis nor a logarithmic one.
    places, best = range(len(values)), values.index(sweep.best_a)
    lows, highs = [m.estimate.score_low for m in matches], [m.estimate.score_high for m in matches]
    figure = Figure(figsize=(6.4, 4), dpi=130, layout="constrained")
    axes = figure.subplots()
    axes.axhline(0.5, color="0.6", linestyle="--", linewidth=1)
    axes.vlines(places, lows, highs, color="C0", alpha=0.35, linewidth=7, label="95% interval")
    axes.plot(places, [match.score for match in matches], "o-", color="C0", clip_on=False, label="Score")
    axes.plot(best, matches[best].score, "o", color="C1", markersize=10, clip_on=False, label="Best")
    axes.set_xticks(places, [f"{a:g}" for a in values])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set(
        xlabel=f"A, the weight of the {evaluation_of(sweep.advisor)} evaluation", ylabel="Score", ylim=(0, 1)
    )
    against = sweep.against if len(sweep.against) <= 40 else f"{sweep.against[:14]}…{sweep.against[-25:]}"
    axes.set_title(
        f"{len(matches[0].games):,} games a value against {against}", parse_math=False, fontsize=10, pad=12
    )
    axes.grid(axis="y", alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(picture := io.BytesIO(), format=path.suffix[1:].lower())
    write_output(path, picture.getvalue())
