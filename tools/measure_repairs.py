"""Checks the repairs of some people's openings with a deeper search. docs/results.md gives the command."""

import argparse
import time
from collections import Counter

import chess

import annchess
from annchess.coach.repair.results import Repair, board_after
from annchess.review.judge import judge_spec, started_judge
from annchess.review.judging import COSTS, Error, Judge, assess, assess_move, played_out

_REAL_GAIN = 0.03
"""A repair holds if the better move keeps this much more winning chance than the move played."""


def _loss(referee: Judge, board: chess.Board, move: chess.Move) -> float:
    """Return the winning chance that a move gives up beside the referee's."""
    best = assess(referee, board)[0]
    return 0.0 if move == best.moves[0] else best.chance - assess_move(referee, board, move).chance


def _checks(referee: Judge, repair: Repair) -> dict[str, bool]:
    """Return whether the referee agrees with each of a repair's claims."""
    board = board_after(repair.moves)
    played = _loss(referee, board, repair.played)
    better = _loss(referee, board, repair.better)
    checks = {
        "the move played is an error": played >= COSTS[Error.INACCURACY],
        "the better move is no error": better < COSTS[Error.INACCURACY],
        "it gains at least 3 points": played - better >= _REAL_GAIN,
    }
    for reply in repair.replies[:1]:
        if reply.answer:
            loss = _loss(referee, played_out(board, [repair.better, reply.move]), reply.answer.move)
            checks["the answer to the likeliest reply is no error"] = loss < COSTS[Error.INACCURACY]
    return checks


def main() -> None:
    """Print how long each person's repairs take, and how many of their claims the referee confirms."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="one person's games each")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--referee", default="stockfish:depth=18")
    arguments = parser.parse_args()
    agreed: Counter[str] = Counter()
    asked: Counter[str] = Counter()
    with started_judge(judge_spec(arguments.referee)) as referee:
        for file in arguments.files:
            began = time.monotonic()
            found = annchess.repair(file, max_games=arguments.games, progress=lambda *_: None)
            print(f"{found.person.name}: {len(found.repairs)} repairs in {time.monotonic() - began:.0f} s")
            for repair in found.repairs:
                for claim, holds in _checks(referee, repair).items():
                    asked[claim] += 1
                    agreed[claim] += holds
                    if not holds:
                        print(
                            f"  {repair.san} {repair.played_san} ({repair.remedy.san}): not so that {claim}"
                        )
    for claim, count in asked.items():
        print(f"{claim}: {agreed[claim]} of {count}")


if __name__ == "__main__":
    main()
