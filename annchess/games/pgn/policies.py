"""Move probabilities in PGN: `{ [%policy e2e4 0.6 d2d4 0.4] }` after the move played from that position."""

import contextlib
import re
from collections.abc import Mapping

import chess
import numpy as np

from annchess.games.games import MOST_POLICY_MOVES, policy_row, stack_policies
from annchess.kernel.convert import encode

POLICY_MARK = b"[%policy"
_COMMAND = re.compile(rb"\[%policy\s([^\[\]{}]*)\]")
_ENTRY = re.compile(rb"([a-h][1-8][a-h][1-8][nbrq]?)[\s:=]+([0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+)(?![\w.])")
# Only signs and the move's own comments may stand between: a variation's probabilities are not the game's.
_MOVE_AND_COMMENTS = re.compile(rb"[^\s{(]++(?:\s|\$[0-9]+|[!?]|\{[^{}]*\})*\{[^{}]*")
_LONGEST_GAP = 4096


def policy_comment(probabilities: Mapping[str, float]) -> str:
    """Return the `[%policy …]` command for some moves in UCI and their probabilities."""
    entries = " ".join(f"{move} {share:.3f}" for move, share in probabilities.items())
    return f"[%policy {entries}]"


def read_policies(text: bytes, places: np.ndarray, movers: np.ndarray) -> np.ndarray:
    """Return the column `Games.policies` from the `[%policy]` commands in a chunk's text.

    `places` has each main line move's index in the text, and `movers` is 1 where Black made it. The commands'
    moves are not checked, since learners skip any that is illegal.
    """
    policies = np.zeros((len(places), MOST_POLICY_MOVES), np.uint32)
    for command in _COMMAND.finditer(text):
        index = int(np.searchsorted(places, command.start())) - 1
        if index < 0 or command.start() - places[index] > _LONGEST_GAP:
            continue
        weights = {}
        for move, weight in _ENTRY.findall(command[1]):
            with contextlib.suppress(ValueError):
                weights[encode(chess.Move.from_uci(move.decode()), not movers[index])] = float(weight)
        if any(weights.values()) and _MOVE_AND_COMMENTS.fullmatch(text, places[index], command.start()):
            row = policy_row(np.array(list(weights)), np.array(list(weights.values())))
            policies[index, : len(row)] = row
    return stack_policies([policies])
