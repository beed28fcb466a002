"""Reading what a UCI engine prints while it searches."""

import re
from dataclasses import dataclass, replace

import chess
import chess.engine

from annchess.players.base import Decision, Variation

_NUMBERS = re.compile(r" (depth|nodes|multipv|cp|mate) ([+-]?[0-9]{1,19})\b")
_WDL = re.compile(r" wdl ([0-9]{1,9}) ([0-9]{1,9}) ([0-9]{1,9})")
_RECENT_DEPTHS = 2
"""A move's exact score from further back says less than its bound now. At depth 1 it may be pawns off."""


@dataclass(frozen=True)
class _Scored:
    """An `info` line with a score, kept as text: most are replaced before anyone needs their moves."""

    numbers: dict[str, str]
    """Those of `depth`, `nodes`, `multipv`, `cp` and `mate` that it has."""
    head: str
    """All that stands before `pv`."""
    pv: list[str]

    @property
    def depth(self) -> int:
        """Its depth, or 0 if it names none."""
        return int(self.numbers.get("depth", 0))


def legal_move(board: chess.Board, text: str) -> chess.Move | None:
    """Return the move that `text` names in UCI notation, or None if it is no legal move on the board."""
    try:
        move = board.parse_uci(text.lower())
    except ValueError:
        return None
    return None if move == chess.Move.null() else move


class Analysis:
    """The state of one search, fed with the engine's lines."""

    def __init__(self) -> None:
        self.depth = 0
        self.nodes = 0
        self._by_rank: dict[int, _Scored] = {}
        self._by_move: dict[str, _Scored] = {}

    def read(self, line: str) -> bool:
        """Take in an engine's `info` line, and return whether it brought a new score."""
        fields, _, _free_text = " ".join(line.split()).partition(" string ")
        head, _, pv = fields.partition(" pv ")
        numbers = dict(_NUMBERS.findall(head))
        self.nodes = int(numbers.get("nodes", self.nodes))
        if "cp" not in numbers and "mate" not in numbers:
            return False
        rank = int(numbers.get("multipv", 1))
        scored = _Scored(numbers, head, pv.lower().split())
        first = scored.pv[0] if scored.pv else ""
        earlier = self._by_move.get(first)
        is_recent = earlier is not None and earlier.depth >= scored.depth - _RECENT_DEPTHS
        if "bound" in head and earlier and is_recent and "bound" not in earlier.head:
            # An unfinished iteration says less than the last whole one, but the move has this rank now.
            self._by_rank[rank] = earlier
            return False
        self.depth = max(self.depth, scored.depth)
        self._by_rank[rank] = self._by_move[first] = scored
        return True

    def leader(self, board: chess.Board) -> chess.Move | None:
        """Return the move that the engine prefers so far, or None if it has named no legal one."""
        best = self._by_rank.get(1)
        return legal_move(board, best.pv[0]) if best and best.pv else None

    def decision(self, board: chess.Board, move: chess.Move, lines: int) -> Decision:
        """Return the decision to play `move`, with at most `lines` variations, its own first.

        An engine that draws its move at random may play one that it never printed, which has no score.
        """
        own = self._by_move.get(move.uci())
        best = self._by_rank.get(1)
        if own is not None:
            first = _variation(own, _legal_start(board, own.pv))
        elif best is None:
            return Decision(move, (), self.depth, self.nodes)
        elif self.leader(board) is None:  # a score with no line is that of the move played
            first = _variation(best, (move,))
        else:
            first = Variation((move,))
        variations = {move: first}
        for _, scored in sorted(self._by_rank.items()):
            if len(variations) >= lines:
                break
            moves = _legal_start(board, scored.pv)
            if moves:
                variations.setdefault(moves[0], _variation(scored, moves))
        return Decision(move, tuple(variations.values()), self.depth, self.nodes)


def _legal_start(board: chess.Board, words: list[str]) -> tuple[chess.Move, ...]:
    """Return the moves that `words` name in UCI notation from the board, up to the first that is illegal."""
    ahead = board.copy(stack=False)
    for word in words:
        move = legal_move(ahead, word)
        if move is None:
            break
        ahead.push(move)
    return tuple(ahead.move_stack)


def _wdl_in(text: str) -> tuple[float, float, float] | None:
    """Return the shares of a win, a draw and a loss in an `info` line, or None if it has none."""
    found = _WDL.search(text)
    if found is None:
        return None
    win, draw, loss = map(int, found.groups())
    total = win + draw + loss
    return (win / total, draw / total, loss / total) if total else None


def _variation(scored: _Scored, moves: tuple[chess.Move, ...]) -> Variation:
    """Return the variation of `moves`, with the score and the chances of an `info` line."""
    score: chess.engine.Score
    if "mate" in scored.numbers:
        score = chess.engine.Mate(int(scored.numbers["mate"]))
    else:
        score = chess.engine.Cp(int(scored.numbers["cp"]))
    return replace(Variation.scored(moves, score), wdl=_wdl_in(scored.head))
