"""Checks a person's cards against a deeper search, from each card's FEN alone."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import chess
import click

from annchess.coach.puzzles.cards import CARD_JSON, Card
from annchess.players.base import Limit
from annchess.review.judging import COSTS, Error, Judge, assess, assess_moves, played_out
from tools.explanations.stored_judge import stored_judge

_GOOD = COSTS[Error.INACCURACY]
_MISTAKE = COSTS[Error.MISTAKE]

Check = tuple[str, bool, str]
"""What is counted, whether it holds, and the figure behind that."""


def _chances(judge: Judge, board: chess.Board, right: Sequence[chess.Move]) -> dict[chess.Move, float]:
    """Return the winning chance after each of the `right` moves, and after the best other one at least."""
    lines = {line.moves[0]: line for line in assess(judge, board, Limit(lines=len(right) + 1))}
    lines |= assess_moves(judge, board, [move for move in right if move not in lines])
    return {move: line.chance for move, line in lines.items()}


def _first_move_checks(card: Card, judge: Judge) -> Iterator[Check]:
    """Check that each accepted move is good, that no other is, and that a threat is worth meeting."""
    board = chess.Board(card.fen)
    chances = _chances(judge, board, card.accepted)
    best = max(chances.values())
    for move in card.accepted:
        loss = best - chances[move]
        yield "Accepted moves that lose under 5 points", loss < _GOOD, f"{board.san(move)} loses {loss:.3f}"
    refused = max((move for move in chances if move not in card.accepted), key=chances.__getitem__)
    loss = best - chances[refused]
    yield "Cards that refuse no such move", loss >= _GOOD, f"{board.san(refused)} loses {loss:.3f}"
    turned = chess.Board(played_out(board, [chess.Move.null()]).fen())
    for move, line in assess_moves(judge, turned, card.threats).items():
        cost = best - (1 - line.chance)
        yield "Threats that would cost 10 points", cost >= _MISTAKE, f"{turned.san(move)} costs {cost:.3f}"


def _one_solution_check(card: Card, judge: Judge) -> Check:
    """Check that every other move is a mistake, at each of the solver's turns in a puzzle."""
    leads = []
    for ply in range(0, len(card.solution), 2):
        board = played_out(chess.Board(card.fen), card.solution[:ply])
        chances = _chances(judge, board, card.solution[ply : ply + 1])
        own = chances.pop(card.solution[ply])
        leads.append(own - max(chances.values(), default=0))
    return "Puzzles with one solution", min(leads) >= _MISTAKE, f"leads by {min(leads):.3f}"


def check_cards(cards: Sequence[Card], judge: Judge) -> dict[str, tuple[int, int]]:
    """Return how many checks of each sort hold, and how many were made. Each that fails is printed."""
    held: Counter[str] = Counter()
    made: Counter[str] = Counter()
    for card in cards:
        checks = list(_first_move_checks(card, judge))
        if card.kind == "puzzle":
            checks.append(_one_solution_check(card, judge))
        for name, holds, figure in checks:
            held[name] += holds
            made[name] += 1
            if not holds:
                click.echo(f"{card.kind} {card.fen}: {figure}")
    return {name: (held[name], made[name]) for name in made}


@click.command()
@click.argument("printed", type=click.Path(exists=True, path_type=Path))
@click.option("--judge", "spec", default="stockfish:depth=18")
@click.option("--cache", type=click.Path(path_type=Path), required=True, help="Keeps the searches.")
def main(printed: Path, spec: str, cache: Path) -> None:
    """Check the cards in PRINTED, which holds the output of `annchess puzzles --json`."""
    cards = [CARD_JSON.validate_python(card) for card in json.loads(printed.read_text())["puzzles"]]
    with stored_judge(spec, cache) as judge:
        for name, (held, made) in check_cards(cards, judge).items():
            click.echo(f"{name}: {held} of {made} ({held / made:.1%})")


if __name__ == "__main__":
    main()
