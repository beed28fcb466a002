"""Explains every error in some amateurs' games, and counts how many get a concrete reason."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import chess.pgn
import click

from annchess.games.pgn.annotated import read_annotated
from annchess.review.judging import Judge, judge_move, score_text
from annchess.review.reasons import reason_for
from tools.explanations.stored_judge import stored_judge

_LEAST_PLIES = 20
_VAGUE = " is weaker than "
"""A sentence with these words gives only the better line and its evaluation."""


def _is_amateurs(game: chess.pgn.Game, below: int) -> bool:
    """Return whether both players are rated under `below`, and the game was really played."""
    ratings = [game.headers.get(tag, "") for tag in ("WhiteElo", "BlackElo")]
    are_amateurs = all(rating.isdigit() and int(rating) < below for rating in ratings)
    return are_amateurs and game.end().ply() >= _LEAST_PLIES


def _errors(game: chess.pgn.Game, judge: Judge) -> Iterator[dict[str, Any]]:
    """Yield each error of a game with its reason, as JSON."""
    board = game.board()
    for move in game.mainline_moves():
        judgement = judge_move(judge, board, move)
        reason = reason_for(board, judgement.best, judgement.played, judge) if judgement.error else None
        if judgement.error and reason:
            lines = (judgement.best, judgement.played)
            yield {
                "fen": board.fen(),
                "move": board.san(move),
                "error": judgement.error.name.lower(),
                "text": reason.text,
                "line": board.variation_san(reason.line),
                "themes": reason.themes,
                "scores": [score_text(chess.engine.PovScore(line.score, board.turn)) for line in lines],
                "judged": [board.variation_san(line.moves[:10]) for line in lines],
            }
        board.push(move)


@click.command(help=__doc__)
@click.argument("games", type=click.Path(exists=True, path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--count", default=100, show_default=True, help="How many games.")
@click.option("--skip", default=0, show_default=True, help="Pass over so many first, which served to tune.")
@click.option("--below", default=2000, show_default=True, help="Both players are rated under this.")
@click.option("--judge", "spec", default="stockfish:nodes=20000", show_default=True)
@click.option("--cache", type=click.Path(path_type=Path), required=True, help="Keeps the judge's answers.")
def main(games: Path, out: Path, count: int, skip: int, below: int, spec: str, cache: Path) -> None:
    """Write the errors to `out`, one line of JSON each, and print the shares with a concrete reason."""
    chosen = (game for game in read_annotated(games) if _is_amateurs(game, below))
    measured = itertools.islice(chosen, skip, skip + count)
    with stored_judge(spec, cache) as judge:
        errors = [error for game in measured for error in _errors(game, judge)]
    out.write_text("".join(json.dumps(error) + "\n" for error in errors))
    made: Counter[str] = Counter()
    concrete: Counter[str] = Counter()
    for error in errors:
        made.update([error["error"], "all"])
        if _VAGUE not in error["text"]:
            concrete.update([error["error"], "all"])
    for name, number in sorted(made.items()):
        click.echo(f"{name}: {concrete[name]} of {number} are concrete ({concrete[name] / number:.1%})")


if __name__ == "__main__":
    main()
