"""A copy of one person's games, with which work on their openings can go on when their files are gone."""

import functools
import itertools
import math
from pathlib import Path

import chess

from annchess.coach.person import Person
from annchess.games.games import black_to_move
from annchess.kernel.convert import START, board_of, decode
from annchess.support.files import write_whole, writing_to
from annchess.support.zstd import zstd


@functools.cache
def _uci(move: int, turn: chess.Color) -> str:
    return decode(move, turn).uci()


def _game_text(person: Person, game: int) -> str:
    """Return one game as PGN with its clocks. The moves are coordinates, since SAN takes 30 times as long."""
    games = person.games
    tags = person.headers(game)
    date = int(games.dates[game])
    if date:
        parts = (f"{date // 10_000:04}", f"{date // 100 % 100:02}", f"{date % 100:02}")
        tags["Date"] = ".".join(part if int(part) else "?" * len(part) for part in parts)
    start = games.starts[game]
    if (start != START).any():
        tags |= {"SetUp": "1", "FEN": board_of(start).fen()}
    escaped = {name: value.replace("\\", "\\\\").replace('"', '\\"') for name, value in tags.items()}
    header = "".join(f'[{name} "{value}"]\n' for name, value in escaped.items())
    plies = slice(*games.offsets[game : game + 2])
    first_turn = not black_to_move(start)
    turns = itertools.cycle((first_turn, not first_turn))
    moves = [
        _uci(move, next(turns)) + ("" if math.isnan(clock) else f" {{[%clk {clock:.1f}]}}")
        for move, clock in zip(games.moves[plies].tolist(), games.clocks[plies].tolist(), strict=True)
    ]
    return f"{header}\n{' '.join(moves)} {tags['Result']}\n\n"


def keep_games(path: Path, person: Person) -> None:
    """Write the person's games to a `.pgn.zst` file that every command can read. Raises WriteError."""
    text = "".join(_game_text(person, game) for game in range(len(person)))
    with writing_to(path):
        write_whole(path, zstd.compress(text.encode()))
