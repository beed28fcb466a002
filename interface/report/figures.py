"""The report's pictures, as HTML fragments."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from html import escape

import chess
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from annchess.kernel.slots import SLOTS, slot_name

_COLOURS = colormaps["viridis"]
_CELL, _GAP, _MARGIN = 7, 4, 16
_BOARD = 8 * _CELL + _GAP


def _image(figure: Figure, description: str) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg")
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
    return f'<img alt="{escape(description)}" src="{source}">'


def curve_image(title: str, points: Sequence[Mapping[str, float]]) -> str:
    """A learning curve. Names that end alike share a panel, and `_low` and `_high` are an interval's ends."""
    panels: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for point in points for name in point):
        if name != "x" and not name.endswith(("_low", "_high")):
            panels.setdefault(name.rpartition("_")[2], []).append(name)
    if not panels:
        return ""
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
    return _image(figure, f"Learning curve: {title}")


def square_maps_image(maps: Mapping[str, Mapping[str, Sequence[float]]]) -> str:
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
    return _image(figure, "The learned worth of each square")


def board_map(title: str, shades: np.ndarray, describe: Callable[[int], str], ends: tuple[str, str]) -> str:
    """A board of boards: a move is its target square, on the small board that stands on its origin.

    `shades` is float[SLOTS] from 0 to 1, or NaN for no value. `ends` label the colours of 0 and 1.
    """
    side, shapes = _MARGIN + 8 * _BOARD, []

    def corner(origin: int, target: int) -> str:
        x = _MARGIN + origin % 8 * _BOARD + target % 8 * _CELL
        return f'x="{x}" y="{(7 - origin // 8) * _BOARD + (7 - target // 8) * _CELL}"'

    def cell(origin: int, target: int, colour: str, tip: str) -> str:
        size = f'width="{_CELL}" height="{_CELL}"'
        return f'<rect {corner(origin, target)} {size} fill="{colour}"><title>{escape(tip)}</title></rect>'

    for square in chess.SQUARES:
        shapes.append(
            f'<rect {corner(square, chess.A8)} width="{8 * _CELL}" height="{8 * _CELL}" fill="#f3f3f0"/>'
        )
        shapes.append(cell(square, square, "#c33", f"from {chess.square_name(square)}"))
    for slot in range(SLOTS):
        if not (move := chess.Move.from_uci(slot_name(slot))).promotion:
            colour = "#ccc" if np.isnan(shades[slot]) else to_hex(_COLOURS(float(shades[slot])))
            shapes.append(cell(move.from_square, move.to_square, colour, f"{move}: {describe(slot)}"))
    for index in range(8):
        middle = index * _BOARD + _BOARD // 2
        shapes.append(f'<text x="{_MARGIN + middle - 5}" y="{side - 4}">{"abcdefgh"[index]}</text>')
        shapes.append(f'<text x="2" y="{middle + 2}">{8 - index}</text>')
    ramp = ",".join(to_hex(_COLOURS(shade)) for shade in np.linspace(0, 1, 9))
    return (
        f'<figure><svg role="img" aria-label="{escape(title)}" viewBox="0 0 {side} {side}">'
        f"{''.join(shapes)}</svg><figcaption><b>{escape(title)}</b> {escape(ends[0])} "
        f'<span class="ramp" style="background:linear-gradient(90deg,{ramp})"></span> {escape(ends[1])}'
        "</figcaption></figure>"
    )
