"""Checks the material claims of explanations with Stockfish and python-chess. It uses nothing of annchess.

A sentence such as "loses a rook for a pawn" is read as an amount. It is false if the quoted line does not
come to that amount, if the line stops just before much more falls or before the material comes back, or if a
defence that Stockfish finds about as good as its best keeps more. From three pawns up, it may be one off.
"""

import json
import random
import re
import shelve
from collections.abc import MutableMapping
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.engine
import click

_VALUES = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9}
_NUMBERS = {"a": 1, "the": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_PIECE = r"(a|the|two|three|four|five) (pawn|knight|bishop|rook|queen)s?\b"
_PIECES = rf"{_PIECE}(?:(?:,| and) {_PIECE})*"
_GIVEN = rf" for (?:at most )?(?P<given>{_PIECES})"
_AMOUNT = re.compile(rf"\b(?:wins|loses|hangs) (?P<won>the exchange|{_PIECES})(?:{_GIVEN})?")
_TAKES = re.compile(rf"takes (?P<given>{_PIECE}), but")
_MATE = 100
"""Pawns."""
_DEFENCES = 3
_NEAR_CENTIPAWNS = 100
_NEAR_SHARE = 0.25
_SETTLING_PLIES = 4
"""How far past the quoted line the material is followed."""


@dataclass(frozen=True)
class Claim:
    """That `winner` gains `pawns` in the `moves` from `board`."""

    board: chess.Board
    moves: list[chess.Move]
    winner: chess.Color
    pawns: int
    text: str

    @property
    def least(self) -> int:
        """The fewest pawns that bear the claim out."""
        return self.pawns - 1 if self.pawns >= 3 else self.pawns


def _worth(words: str | None) -> int:
    """Return the pawns that words such as `a rook and two pawns` come to."""
    if words == "the exchange":
        return 2
    return sum(_NUMBERS[number] * _VALUES[name] for number, name in re.findall(_PIECE, words or ""))


def claim_in(error: dict[str, str]) -> Claim | None:
    """Return the material claim in an explanation's sentence, or None if it names no amount."""
    amount = _AMOUNT.search(error["text"])
    if not amount:
        return None
    takes = _TAKES.search(error["text"])
    pawns = _worth(amount["won"]) - _worth(takes["given"] if takes else amount["given"])
    board = chess.Board(error["fen"])
    ahead = board.copy()
    moves = [ahead.push_san(san) for san in re.sub(r"\d+\.+", " ", error["line"]).split()]
    is_missed = " misses " in error["text"]
    return Claim(board, moves, board.turn if is_missed else not board.turn, pawns, error["text"])


def _lead(board: chess.Board, side: chess.Color) -> int:
    """Return the material lead of `side` in pawns."""
    return sum(
        _VALUES.get(chess.piece_name(piece.piece_type), 0) * (1 if piece.color == side else -1)
        for piece in board.piece_map().values()
    )


class Checker:
    """Tests claims against Stockfish's analysis, which it keeps in `stored`."""

    def __init__(
        self,
        engine: chess.engine.SimpleEngine,
        nodes: int,
        stored: MutableMapping[str, list[tuple[int, str]]],
    ) -> None:
        self._engine = engine
        self._nodes = nodes
        self._stored = stored

    def _good_lines(self, board: chess.Board) -> list[list[chess.Move]]:
        """Return Stockfish's best line, and those of its next few that are about as good."""
        key = f"{self._nodes} {board.epd()}"
        if key not in self._stored:
            limit = chess.engine.Limit(nodes=self._nodes)
            found = self._engine.analyse(board.copy(stack=False), limit, multipv=_DEFENCES, game=key)
            self._stored[key] = [
                (line["score"].relative.score(mate_score=100_000), " ".join(map(str, line.get("pv", []))))
                for line in found
            ]
        best = self._stored[key][0][0]
        least = best - _NEAR_CENTIPAWNS - _NEAR_SHARE * min(abs(best), 2000)
        good = [moves for score, moves in self._stored[key] if score >= least]
        return [list(map(chess.Move.from_uci, moves.split())) for moves in good]

    def _gain_after(self, claim: Claim, board: chess.Board, line: list[chess.Move], plies: int) -> int:
        """Return the winner's gain after `plies` of a line from `board`, and any captures or checks then."""
        ahead = board.copy(stack=False)
        for ply, move in enumerate(line):
            is_forcing = (
                ahead.is_capture(move) or move.promotion or ahead.is_check() or ahead.gives_check(move)
            )
            if ply >= plies and not is_forcing:
                break
            ahead.push(move)
        if ahead.is_checkmate() and ahead.turn != claim.winner:
            return _MATE
        return _lead(ahead, claim.winner) - _lead(claim.board, claim.winner)

    def _holds(self, claim: Claim, board: chess.Board, line: list[chess.Move], plies: int) -> bool:
        """Return whether the winner has the claimed material `plies` after the first move of `line`.

        In Stockfish's own line the winner may dawdle or give material back, so all its good moves are tried.
        """
        if self._gain_after(claim, board, line, plies) >= claim.least:
            return True
        if plies <= 1 or not line:
            return False
        after = board.copy(stack=False)
        after.push(line[0])
        replies = self._good_lines(after)
        if after.turn != claim.winner:
            replies = replies[:1]
        return any(self._holds(claim, after, reply, plies - 1) for reply in replies)

    def fault_in(self, claim: Claim) -> str | None:
        """Return why a claim is false, or None if it stands."""
        boards = [claim.board]
        for move in claim.moves:
            boards.append(boards[-1].copy(stack=False))
            boards[-1].push(move)
        end = boards[-1]
        counted = _lead(end, claim.winner) - _lead(claim.board, claim.winner)
        if counted != claim.pawns:
            return f"the line comes to {counted}"
        if end.turn == claim.winner:
            onward = self._good_lines(end)
            if not any(self._holds(claim, end, line, _SETTLING_PLIES) for line in onward):
                return "the material comes back"
            much_more = claim.pawns + max(3, claim.pawns // 2 + 1)
            if much_more <= self._gain_after(claim, end, onward[0], 1) < _MATE:
                return "much more falls at once"
        for ply, board in enumerate(boards[1:], 1):
            plies = len(claim.moves) - ply + _SETTLING_PLIES
            for line in self._good_lines(board) if board.turn != claim.winner else []:
                if line and not self._holds(claim, board, line, plies):
                    return f"{board.variation_san(line[:plies])} keeps more"
        return None


@click.command(help=__doc__)
@click.argument("errors", type=click.Path(exists=True, path_type=Path))
@click.option("--sample", default=500, show_default=True, help="How many claims to draw.")
@click.option("--nodes", default=50_000, show_default=True, help="For each of Stockfish's searches.")
@click.option("--stockfish", default="stockfish", show_default=True, help="The program.")
@click.option("--cache", type=click.Path(), required=True, help="Keeps Stockfish's analysis.")
def main(errors: Path, sample: int, nodes: int, stockfish: str, cache: str) -> None:
    """Print each false claim in a sample of those in `errors`, which `tools.explanations.games` wrote."""
    found = [claim_in(json.loads(line)) for line in errors.read_text().splitlines()]
    claims = [claim for claim in found if claim]
    drawn = random.Random(0).sample(claims, min(sample, len(claims)))
    false = 0
    with chess.engine.SimpleEngine.popen_uci(stockfish) as engine, shelve.open(cache) as stored:
        engine.configure({"Hash": 2})
        checker = Checker(engine, nodes, stored)
        for claim in drawn:
            fault = checker.fault_in(claim)
            if fault:
                false += 1
                click.echo(f"{claim.board.fen()} | {claim.text} | {fault}")
    click.echo(f"{false} of {len(drawn)} claims are false. The file has {len(claims)}.")


if __name__ == "__main__":
    main()
