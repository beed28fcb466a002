"""The reports' figures. The macros `image` and `move_map` in `templates/parts.html` draw them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import chess
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from annchess.kernel.slots import SLOTS, slot_name

_COLOURS = colormaps["viridis"]


def curve_figure(points: Sequence[Mapping[str, float]]) -> Figure | None:
    """A learning curve. Names that end alike share a panel, and `_low` and `_high` are an interval's ends."""
    panels: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for point in points for name in point):
        if name != "x" and not name.endswith(("_low", "_high")):
            panels.setdefault(name.rpartition("_")[2], []).append(name)
    if not panels:
        return None
    figure = Figure(figsize=(4.6 * len(panels), 3), layout="constrained")
    for axes, names in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels.values(), strict=True):
        for name in names:
            having = [point for point in points if name in point]
            xs, ys = [point["x"] for point in having], [point[name] for point in having]
            axes.plot(xs, ys, marker="." if len(xs) < 20 else "", label=name.replace("_", " "))
            if any(f"{name}_low" in point for point in having):
                ends = ([point.get(name + end, point[name]) for point in having] for end in ("_low", "_high"))
                axes.fill_between(xs, *ends, alpha=0.2, label="95% interval")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        axes.legend()
    return figure


def square_maps_figure(maps: Mapping[str, Mapping[str, Sequence[float]]]) -> Figure:
    """`maps` holds 64 values, from a1 to h8, by piece and stage."""
    figure = Figure(figsize=(11, 4), layout="constrained")
    grid = figure.subplots(2, len(maps), sharex=True, sharey=True)
    reach = np.quantile(np.abs([list(stages.values()) for stages in maps.values()]), 0.98) or 1
    for column, (piece, stages) in zip(grid.T, maps.items(), strict=True):
        for axes, (stage, squares) in zip(column, stages.items(), strict=True):
            shown = axes.pcolormesh(np.reshape(squares, (8, 8)), cmap="RdBu", vmin=-reach, vmax=reach)
            axes.set(title=f"{piece}, {stage}", aspect="equal")
            axes.set_xticks(np.arange(8) + 0.5, chess.FILE_NAMES)
            axes.set_yticks(np.arange(8) + 0.5, chess.RANK_NAMES)
    figure.colorbar(shown, ax=grid, extend="both", shrink=0.8)
    return figure


def move_cells(shades: np.ndarray, describe: Callable[[int], str]) -> dict[str, Any]:
    """For `move_map`. `shades` is float[SLOTS] from 0 to 1, or NaN for no value; `describe` takes a slot."""
    moves = (chess.Move.from_uci(slot_name(slot)) for slot in range(SLOTS))
    return {
        "moves": [
            (move, "#ccc" if np.isnan(shade) else to_hex(_COLOURS(shade)), describe(slot))
            for slot, (move, shade) in enumerate(zip(moves, shades.tolist(), strict=True))
            if not move.promotion
        ],
        "scale": ",".join(map(to_hex, _COLOURS(np.linspace(0, 1, 9)))),
    }


def pattern_map(patterns: np.ndarray) -> tuple[Any, ...]:
    """The arguments of `move_map` for int[SLOTS] counts of patterns."""
    most = max(patterns.max(), 1)
    shades = np.where(patterns > 0, np.log1p(patterns) / np.log1p(most), np.nan)
    cells = move_cells(shades, lambda slot: f"{patterns[slot]:,} patterns")
    return "Patterns, on a log scale", cells, "1", f"{most:,}"
