"""Measures whether a model sees what people see, for "Predicting people" in docs/results.md."""

from collections.abc import Iterator

import chess
import click
import numpy as np

from annchess.games.games import Games, Site
from annchess.games.pgn import load_games
from annchess.kernel.bits import widen
from annchess.kernel.convert import line_of
from annchess.kernel.exchange import exchange
from annchess.kernel.jit import jit
from annchess.kernel.moves import MAX_MOVES, generate, legal_moves
from annchess.kernel.position import checkers, load, play, victim_of
from annchess.models.library import load_model
from annchess.pipeline.data.examples import Examples
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context, contexts_of
from annchess.policies.many_positions import predict_moves

_OTHER, _WINS_A_PIECE, _MATES = range(3)
_PRIZE_NAMES = {_MATES: "mates in one", _WINS_A_PIECE: "captures that win a piece"}
_PAWNS_IN_A_PIECE = 3
_BAND_EDGES = (300, 700, 1100, 1500, 1900, 2300)
_FEWEST_POSITIONS = 100
_OPENINGS = ("", "e4", "d4", "e4 e5", "e4 c5", "e4 e6", "d4 d5", "d4 Nf6", "e4 e5 Nf3 Nc6", "d4 d5 c4")
_RATING_STEP = 25

model_option = click.option("--model", "reference", metavar="MODEL", help="[default: the shipped model]")


@jit
def _prizes_of(row: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Return int64[k]: whether each of k legal moves of a position mates, wins a piece, or does neither."""
    position = load(row)
    prizes = np.full(len(moves), _OTHER)
    replies = np.empty(MAX_MOVES, np.uint16)
    for index in range(len(moves)):
        move = widen(moves[index])
        after = play(position, move)
        if checkers(after) != 0 and generate(after, replies) == 0:
            prizes[index] = _MATES
        elif victim_of(position, move) and exchange(position, move) >= _PAWNS_IN_A_PIECE:
            prizes[index] = _WINS_A_PIECE
    return prizes


def _best_prizes(games: Games) -> np.ndarray:
    """Return int64[moves]: the best prize that was on offer before each move of the games."""
    positions = Examples.of(games, np.arange(len(games.moves))).positions()
    return np.array([_prizes_of(row, legal_moves(row)).max() for row in positions])


def _bands(games: Games) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name of each band of ratings on each scale, and bool[moves]: which moves its people made."""
    contexts = contexts_of(games, np.arange(len(games.moves)))
    band_numbers = np.searchsorted(_BAND_EDGES, contexts["elo"], "right") - 1
    for site in Site:
        for number, lowest in enumerate(_BAND_EDGES):
            yield f"{site.name.lower()} from {lowest}", (contexts["site"] == site) & (band_numbers == number)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("sources", metavar="PGN...", nargs=-1, required=True)
@click.option("--positions", default=2000, show_default=True, help="The most for each band and prize.")
@model_option
def prizes(sources: tuple[str, ...], positions: int, reference: str | None) -> None:
    """Print how often people take a mate in one or a piece, beside the model's probability that they do."""
    policy = policy_of(load_model(reference))
    games = load_games(sources)
    on_offer = _best_prizes(games)
    random = np.random.default_rng(0)
    for prize, prize_name in _PRIZE_NAMES.items():
        for band_name, in_band in _bands(games):
            moves = np.sort(random.permutation(np.flatnonzero(in_band & (on_offer == prize)))[:positions])
            if len(moves) < _FEWEST_POSITIONS:
                continue
            taken = expected = 0.0
            predicted = predict_moves(policy, games, moves)
            for played, (line, prediction) in zip(games.moves[moves], predicted, strict=True):
                takes_it = _prizes_of(line.history[-1], prediction.moves) == prize
                taken += played in prediction.moves[takes_it]
                expected += prediction.probabilities[takes_it].sum()
            shares = f"people {taken / len(moves):.1%}, model {expected / len(moves):.1%}"
            click.echo(f"{prize_name}, {band_name}: {shares}, in {len(moves)} positions")


@main.command()
@model_option
def steps(reference: str | None) -> None:
    """Print the most that a small step of rating changes any move's probability, in common openings."""
    policy = policy_of(load_model(reference))
    largest = 0.0
    for opening in _OPENINGS:
        board = chess.Board()
        for move in opening.split():
            board.push_san(move)
        for site in Site:
            contexts = [Context(elo, site) for elo in range(300, 2801, _RATING_STEP)]
            shares = [policy.predict_one(line_of(board), context).probabilities for context in contexts]
            largest = max(largest, np.abs(np.diff(shares, axis=0)).max())
    click.echo(f"The largest change over {_RATING_STEP} rating points is {100 * largest:.1f} points.")


if __name__ == "__main__":
    main()
