"""Lichess's puzzle CSV, also after a spreadsheet has saved it."""

import csv
import itertools
import re
from dataclasses import dataclass

import chess

from annchess.errors import MoveError
from annchess.fen import parse_fen
from annchess.notation.epd import EpdRecord, epd_records
from annchess.notation.moves import parse_moves
from annchess.sources.records import FilePath, Lines, numbered_lines, usable_records
from annchess.text import plain

_LICHESS_COLUMNS = ("id", "fen", "moves", "rating", "ratingdeviation", "popularity", "nbplays", "themes")
_PIECES = re.compile(r"(\w+/){7}\w+(\s[^,;|]*)?")
_PUZZLE_ROW = re.compile(r'(?i)/\w+ [wb] [\w -]*"?[,;\t|][ "]*([a-h][1-8]){2}\w? ([a-h][1-8]){2}')


@dataclass(frozen=True)
class Puzzle:
    id: str
    board: chess.Board
    """The position before the opponent's move."""
    moves: tuple[chess.Move, ...]
    """The opponent's move, and then the solution with the replies to it."""
    rating: int | None
    themes: tuple[str, ...]
    line: int


def _cells(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        cells = line.split(separator)
    return [plain(cell).strip() for cell in cells]


def _headings(cells: list[str]) -> list[str]:
    return [re.sub(r"[\W_]|^puzzle", "", cell.lower()) for cell in cells]


def _rating(cell: str) -> int | None:
    try:
        rating = float(re.sub(r"^(\d)[ ,.'](?=\d{3}\b)", r"\1", cell).replace(",", "."))
    except ValueError:
        return None
    return round(rating) if 0 < rating < 10_000 else None


class _Table:
    """Reads rows by the latest header, or in Lichess's order of columns if there is none."""

    def __init__(self) -> None:
        self._separator = ""
        self._columns: dict[str, int] = {}

    def is_header(self, line: str) -> bool:
        for separator in ",;\t|" if "fen" in line.lower() else "":
            headings = _headings(_cells(line, separator))
            if "fen" in headings and "moves" in headings:
                self._separator, self._columns = separator, {name: headings.index(name) for name in headings}
                return True
        return False

    def _guess_columns(self, line: str) -> None:
        for separator in ",;\t|":
            for place, cell in enumerate(_cells(line, separator)[:-1]):
                if _PIECES.fullmatch(cell):
                    self._separator = separator
                    self._columns = {name: at for at, name in enumerate(_LICHESS_COLUMNS, place - 1)}
                    return

    def puzzle(self, number: int, line: str) -> Puzzle | None:
        if self.is_header(line) or not line.strip(' ,;\t|"') or line.startswith("#"):
            return None
        if not self._separator:
            self._guess_columns(line)
        if not self._separator:  # a title
            return None
        cells = _cells(line, self._separator)
        row = {name: cells[at] for name, at in self._columns.items() if 0 <= at < len(cells)}
        board = parse_fen(row.get("fen", ""))
        moves = parse_moves(board, row.get("moves", ""))
        if len(moves) < 2:
            raise MoveError("A puzzle needs the opponent's move and at least one move of its solution.")
        elo = _rating(row.get("rating", ""))
        return Puzzle(
            row.get("id") or str(number),
            board,
            tuple(moves),
            elo,
            tuple(row.get("themes", "").split()),
            number,
        )


def _puzzles(path: FilePath, lines: Lines, limit: int | None) -> list[Puzzle]:
    needs = "Each row needs the columns FEN and Moves."
    return usable_records(path, lines, _Table().puzzle, "puzzle", needs, limit)


def read_puzzles(path: FilePath, limit: int | None = None) -> list[Puzzle]:
    """The first `limit` puzzles. Warns of lines that it leaves out; raises InputError if none is usable."""
    return _puzzles(path, numbered_lines(path), limit)


def read_epd_or_puzzles(path: FilePath, limit: int | None = None) -> list[EpdRecord] | list[Puzzle]:
    """Whichever of the two the content is. The file is read once, so it may be a pipe."""
    lines = numbered_lines(path)
    head = list(itertools.islice(lines, 50))
    is_csv = any(_Table().is_header(line) or _PUZZLE_ROW.search(line) for _, line in head)
    return (_puzzles if is_csv else epd_records)(path, itertools.chain(head, lines), limit)
