"""The report on one person as a page that needs no other file: its boards, its charts and its games."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import chess
import chess.pgn
import chess.svg

from annchess.coach.report.history import TrendPoint
from annchess.coach.report.plan import Cost
from annchess.coach.report.report import CitedGame, PlayerReport
from annchess.interface.report.person import report_view
from annchess.support.credentials import public_name

_SQUARE_SIZE = 45
"""In the units of a diagram, which are those of python-chess's pieces."""
_TRENDS = {"accuracy": ("Accuracy", "%", 10), "mistakes": ("Mistakes in 100 moves", "", 6)}
"""By a field of `TrendPoint`: its chart's title, its unit, and the least range that the chart spans."""


def _corner(square: chess.Square, colour: str) -> tuple[int, int]:
    """Return the x and y of a square's top left corner, in a diagram with `colour` at the bottom."""
    column = chess.square_file(square)
    row = chess.square_rank(square)
    if colour == "black":
        column = 7 - column
    else:
        row = 7 - row
    return _SQUARE_SIZE * column, _SQUARE_SIZE * row


def _diagram(example: dict[str, Any]) -> dict[str, Any]:
    """Return an example's `pieces` as (shape, x, y), and its `arrows` as (name, x, y, to x, to y)."""
    colour = example["colour"]
    pieces = []
    for square, piece in chess.Board(example["fen"]).piece_map().items():
        shape = f"{chess.COLOR_NAMES[piece.color]}-{chess.piece_name(piece.piece_type)}"
        pieces.append((shape, *_corner(square, colour)))
    arrows = []
    for name in ("reply", "better", "played"):
        if example[name]:
            move = chess.Move.from_uci(example[name])
            arrows.append((name, *_corner(move.from_square, colour), *_corner(move.to_square, colour)))
    return {"pieces": pieces, "arrows": arrows}


def _replay(game: CitedGame) -> dict[str, Any]:
    """Return a game as the page's script steps through it. The script knows no rules.

    `start` has a letter or a dot for each square from a1 on. Each of `moves` is its SAN, its UCI, and the
    squares that it changes, each with its new letter.
    """
    record = chess.pgn.read_game(io.StringIO(game.pgn))
    assert record is not None
    board = record.board()

    def letter(square: chess.Square) -> str:
        piece = board.piece_at(square)
        return piece.symbol() if piece else "."

    replay = {
        "title": game.title,
        "url": game.url,
        "colour": game.colour,
        "mistakes": game.mistakes,
        "start": "".join(map(letter, chess.SQUARES)),
        "firstPly": board.ply(),
    }
    moves = []
    for move in record.mainline_moves():
        occupied = board.occupied
        san = board.san_and_push(move)
        changed = chess.SquareSet(occupied ^ board.occupied | chess.BB_SQUARES[move.to_square])
        moves.append([san, move.uci(), {square: letter(square) for square in changed}])
    return replay | {"moves": moves}


def cost_chart(costs: Sequence[Cost]) -> dict[str, Any]:
    """Return the places in the chart of costs, in %, of `zero` and of each of the `bars` by topic."""
    least = min([0, *(cost.low for cost in costs)])
    span = max([0.01, *(cost.high for cost in costs)]) - least

    def place(points: float) -> float:
        return round(100 * (points - least) / span, 1)

    bars = {
        cost.topic: {name: place(getattr(cost, name)) for name in ("cost", "low", "high")} for cost in costs
    }
    return {"zero": place(0), "bars": bars}


def trend_charts(trends: Sequence[TrendPoint]) -> list[dict[str, Any]]:
    """Return each trend's `title`, and its `points` as (x, y, label) in a box of 100 by 100.

    A chart never spans less than its least range, so that chance does not look like a mountain.
    """
    charts = []
    for name, (title, unit, least_range) in _TRENDS.items():
        values = [getattr(point, name) for point in trends]
        if not values or None in values:
            continue
        middle = (min(values) + max(values)) / 2
        span = max(max(values) - min(values), least_range)
        points = [
            (
                round(100 * index / (len(values) - 1), 1),
                round(50 - 100 * (value - middle) / span, 1),
                f"{value:.0f}{unit}",
            )
            for index, value in enumerate(values)
        ]
        charts.append({"title": title, "points": points})
    return charts


def report_page(report: PlayerReport) -> bytes:
    """Return the report as one HTML page in UTF-8, which needs no other file."""
    from annchess.interface.report.render import render

    # A page gets passed on, so it names no folder.
    report = replace(
        report,
        sources=tuple(public_name(name) if Path(name).is_absolute() else name for name in report.sources),
    )
    return render(
        "person.html",
        **report_view(report),
        title=f"A plan for {report.name}",
        diagram=_diagram,
        cost_chart=cost_chart(report.costs),
        trend_charts=trend_charts(report.trends),
        replays={number: _replay(game) for number, game in report.cited.items()},
        piece_shapes="".join(chess.svg.PIECES.values()),
    )
