"""One card of each kind, for a person called Ann."""

import chess

from annchess.coach.puzzles.cards import Card, position_of
from annchess.models.identity import PersonId

ANN = PersonId("lichess", "Ann")


def moves(text):
    return tuple(map(chess.Move.from_uci, text.split()))


def after(sans, plies=1, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for san in sans.split():
        board.push_san(san)
    return position_of(board, plies)


FORK = Card(
    **after("Rc8", fen="1r4k1/pp3ppp/8/3N4/8/7P/PP3PP1/6K1 b - - 0 1"),
    solution=moves("d5e7 g8f8 e7c8"),
    played=moves("a2a3")[0],
    text="a3 misses Ne7+, a fork.",
    themes=("tactics", "clock", "fork"),
    rating=900,
)
BETTER = Card(
    kind="better",
    **after("e4 e5 Nf3 Nc6 d3 Qg5"),
    solution=moves("c1g5"),
    accepted=moves("c1g5 f3g5"),
    played=moves("a2a3")[0],
    text="a3 misses Bxg5, which wins the queen.",
    themes=("free-material",),
)
THREAT = Card(
    kind="threat",
    **after("e4 e5 Bc4 Nc6 Qh5"),
    threats=moves("h5f7"),
    solution=moves("g7g6"),
    accepted=moves("g7g6 d8e7 d8f6"),
    played=moves("g8f6")[0],
    text="Nf6 ignores a threat, and allows mate in 1: Qxf7#.",
    themes=("king-safety", "threats"),
    tags={"White": "<i>Guest</i>", "Black": "Ann"},
)
SAFE = Card(
    kind="safe",
    **after("e4 e5 Nf3 Qh4", plies=2),
    solution=moves("f3h4"),
    safe_move=moves("b8c6")[0],
    played=moves("d8h4")[0],
    text="Qh4 hangs the queen to Nxh4.",
    themes=("hanging",),
)
LINE = Card(
    kind="opening",
    fen=chess.STARTING_FEN,
    solution=moves("e2e4 e7e5 g1f3"),
    accepted=moves("e2e4 d2d4"),
    accepted_later=(moves("f1c4"),),
    title="King's Knight Opening",
    themes=("openings",),
)
PLAYOUT = Card(
    kind="playout",
    **after("Kh8", fen="6k1/8/5K2/8/8/8/8/R7 b - - 0 1"),
    theme="win",
    strength=1000,
    text="In the game your time ran out here.",
    themes=("converting",),
)
