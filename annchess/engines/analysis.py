"""Reading what a UCI engine prints while it searches."""

import re
from dataclasses import dataclass

import chess

from annchess.players.base import Decision, Variation

_NUMBERS = re.compile(r" (depth|nodes|multipv|cp|mate) ([+-]?[0-9]{1,19})\b")
_WDL = re.compile(r" wdl ([0-9]{1,9}) ([0-9]{1,9}) ([0-9]{1,9})")


@dataclass(frozen=True)
class _Scored:
    """An `info` line with a score, kept as text: most are replaced before anyone needs their moves."""

    numbers: dict[str, str]
    head: str
    pv: list[str]


def legal_move(board: chess.Board, text: str) -> chess.Move | None:
    try:
        return board.parse_uci(text.lower()) or None
    except ValueError:
        return None


class Analysis:
    """The state of one search, fed with the engine's lines."""

    def __init__(self) -> None:
        self.depth = 0
        self.nodes = 0
        self._by_rank: dict[int, _Scored] = {}
        self._by_move: dict[str, _Scored] = {}

    def read(self, line: str) -> bool:
        """Take in an `info` line; returns whether it brought a score."""
        head, _, pv = " ".join(line.split()).partition(" string ")[0].partition(" pv ")
        numbers = dict(_NUMBERS.findall(head))
        self.nodes = int(numbers.get("nodes", self.nodes))
        if "cp" not in numbers and "mate" not in numbers:
            return False
        rank = int(numbers.get("multipv", 1))
        scored = _Scored(numbers, head, pv.lower().split())
        first = scored.pv[0] if scored.pv else ""
        if "bound" in head and first in self._by_move:
            # An unfinished iteration says less than the last whole one, but the move has this rank now.
            self._by_rank[rank] = self._by_move[first]
            return False
        self.depth = max(self.depth, int(numbers.get("depth", 0)))
        self._by_rank[rank] = self._by_move[first] = scored
        return True

    def leader(self, board: chess.Board) -> chess.Move | None:
        """The move that the engine prefers so far."""
        best = self._by_rank.get(1)
        return legal_move(board, best.pv[0]) if best and best.pv else None

    def decision(self, board: chess.Board, move: chess.Move, lines: int) -> Decision:
        """`move` leads. A weakened engine may play one that it never printed: that gets the best's score."""
        variations: dict[chess.Move, Variation] = {}
        own = self._by_move.get(move.uci())
        if first := own or self._by_rank.get(1):
            variations[move] = _variation(first, _legal_start(board, own.pv) if own else (move,))
            for _, scored in sorted(self._by_rank.items()):
                if len(variations) < lines and (moves := _legal_start(board, scored.pv)):
                    variations.setdefault(moves[0], _variation(scored, moves))
        return Decision(move, tuple(variations.values()), self.depth, self.nodes)


def _legal_start(board: chess.Board, words: list[str]) -> tuple[chess.Move, ...]:
    ahead = board.copy(stack=False)
    for word in words:
        if not (move := legal_move(ahead, word)):
            break
        ahead.push(move)
    return tuple(ahead.move_stack)


def _variation(scored: _Scored, moves: tuple[chess.Move, ...]) -> Variation:
    wdl = None
    if found := _WDL.search(scored.head):
        win, draw, loss = map(int, found.groups())
        if total := win + draw + loss:
            wdl = (win / total, draw / total, loss / total)
    if "mate" in scored.numbers:
        return Variation(moves, mate=int(scored.numbers["mate"]), wdl=wdl)
    return Variation(moves, centipawns=int(scored.numbers["cp"]), wdl=wdl)
