"""Explains the first move of Lichess puzzles, and compares the motifs named with the puzzles' themes."""

from collections import Counter
from pathlib import Path

import chess
import click

from annchess.games.notation.puzzles import read_puzzles
from annchess.review.judging import assess_move, played_out
from annchess.review.reasons import reason_for
from tools.explanations.stored_judge import stored_judge

MOTIFS = (
    "hangingPiece", "fork", "pin", "skewer", "discoveredAttack", "doubleCheck", "capturingDefender",
    "deflection", "trappedPiece", "backRankMate", "mate", "promotion",
)  # fmt: skip
MATES = (
    "smotheredMate", "anastasiaMate", "arabianMate", "hookMate", "bodenMate", "doubleBishopMate",
    "dovetailMate",
)  # fmt: skip
_OTHER_MATES = "other named mates"


def _counted(themes: tuple[str, ...]) -> set[str]:
    """Return those of the themes that are measured."""
    return set(themes) & {*MOTIFS, *MATES}


def _rows(themes: set[str]) -> list[str]:
    """Return the table's row for each theme. The rarer mates share one."""
    return [_OTHER_MATES if theme in MATES else theme for theme in themes]


def _plainly_true(board: chess.Board, line: tuple[chess.Move, ...]) -> set[str]:
    """Return the themes that python-chess alone can confirm in a line: a free piece, a promotion, a mate."""
    themes = set()
    ahead = board.copy(stack=False)
    victim = ahead.piece_type_at(line[0].to_square)
    ahead.push(line[0])
    if victim not in (None, chess.PAWN) and all(
        move.to_square != line[0].to_square for move in ahead.legal_moves
    ):
        themes.add("hangingPiece")
    if any(move.promotion for move in line[::2]):
        themes.add("promotion")
    for move in line[1:]:
        ahead.push(move)
    if ahead.is_checkmate():
        themes.add("mate")
    return themes


@click.command(help=__doc__)
@click.argument("puzzles", type=click.Path(exists=True, path_type=Path))
@click.option("--judge", "spec", default="stockfish:nodes=50000", show_default=True)
@click.option("--cache", type=click.Path(path_type=Path), required=True, help="Keeps the judge's answers.")
@click.option("--differences", is_flag=True, help="Print each puzzle that differs. Not for a test suite.")
def main(puzzles: Path, spec: str, cache: Path, differences: bool) -> None:
    """Print, for each motif, how often it is named where it is tagged, and tagged where it is named."""
    tagged: Counter[str] = Counter()
    named: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    confirmed = 0
    with stored_judge(spec, cache) as judge:
        for puzzle in read_puzzles(puzzles):
            theirs = _counted(puzzle.themes)
            if not theirs:
                continue
            board = played_out(puzzle.board, puzzle.moves[:1])
            solution = assess_move(judge, board, puzzle.moves[1])
            reason = reason_for(board, solution, solution, judge)
            ours = _counted(reason.themes if reason else ())
            tagged.update(_rows(theirs))
            named.update(_rows(ours))
            agreed.update(_rows(ours & theirs))
            if reason:
                confirmed += len((ours - theirs) & _plainly_true(board, reason.line))
            if differences and ours != theirs:
                signs = [f"-{theme}" for theme in theirs - ours] + [f"+{theme}" for theme in ours - theirs]
                lines = f"{board.variation_san(puzzle.moves[1:])} | {board.variation_san(solution.moves[:9])}"
                click.echo(f"{' '.join(signs)} | {board.fen()} | {lines} | {reason.text if reason else ''}")
    for row in sorted(tagged):
        click.echo(f"{row}: named in {agreed[row]} of {tagged[row]} tagged, and {named[row]} times in all")
    recall = sum(agreed[row] / tagged[row] for row in tagged) / len(tagged)
    click.echo(f"Named where tagged, averaged over the rows: {recall:.1%}")
    click.echo(
        f"Tagged where named: {agreed.total()} of {named.total()} ({agreed.total() / named.total():.1%})"
    )
    borne_out = agreed.total() + confirmed
    click.echo(f"Tagged or confirmed where named: {borne_out} ({borne_out / named.total():.1%})")


if __name__ == "__main__":
    main()
