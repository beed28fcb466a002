"""Where each of a person's games left their repertoire, and who left it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import get_args

import chess

from annchess.coach.opening_tree import OpeningTree
from annchess.coach.openings import name_at, numbered, position_key, position_keys
from annchess.coach.repair.remedies import Mender
from annchess.coach.repair.repertoire import Repertoire
from annchess.coach.repair.results import Departure, GameDeparture, GameLink, Leaver, RepertoireSummary
from annchess.kernel.board_endings import ending_of
from annchess.kernel.convert import decode
from annchess.review.judging import played_out
from annchess.support.text import counted

_GAPS_ANSWERED = 5
"""So many of the opponents' commonest departures get an answer, if they have been met more than once."""


@dataclass(frozen=True)
class Check:
    """The games with one colour, beside the repertoire for it."""

    summary: RepertoireSummary
    departures: list[Departure]
    games: list[GameDeparture]


def _last_in_repertoire(tree: OpeningTree, game: int, repertoire: Repertoire) -> int | None:
    """Return the last ply at which a game is in a position of the repertoire, or None if it never is.

    So a game that comes back by another order of moves has not left.
    """
    keys = position_keys(tree.person.games.line(game).history)
    return next((ply for ply in reversed(range(len(keys))) if keys[ply] in repertoire), None)


def _departure_of_game(
    tree: OpeningTree, game: int, board: chess.Board, repertoire: Repertoire
) -> GameDeparture:
    """Describe how a game goes on from `board`, its last position in the repertoire."""
    ply = len(board.move_stack)
    moves = tree.person.games.line(game).moves
    played = decode(moves[ply], board.turn) if ply < len(moves) else None
    expected = tuple(each.move for each in repertoire.moves(board))
    by: Leaver | None = None
    if played and not expected:
        by = "repertoire"
    elif played:
        by = "player" if board.turn == repertoire.colour else "opponent"
    link = GameLink.to(tree.person, game)
    played_san = numbered(board, played) if played else ""
    return GameDeparture(link, chess.COLOR_NAMES[repertoire.colour], by, ply, played, played_san, expected)


def _text(board: chess.Board, left: GameDeparture, count: int, reached: int) -> str:
    """Return a sentence on a departure that `count` games share, of those that reach its position."""
    if left.by == "repertoire":
        return f"Your repertoire ends here, and {counted(count, 'game')} went on."
    how_often = f"in {count:,} of {counted(reached, 'game')}"
    if left.by == "opponent":
        return f"You met {left.played_san} {how_often}, and your repertoire has no answer."
    expected = " or ".join(numbered(board, move) for move in left.expected)
    return f"You played {left.played_san} {how_often}. Your repertoire has {expected}."


def _departure(games: dict[int, GameDeparture], mender: Mender, answered: bool) -> Departure:
    """Sum up the games, by their indices, that left in one way. If `answered`, find a move against that."""
    assert mender.repertoire
    tree = mender.tree
    newest, left = next(iter(games.items()))
    assert left.by and left.played
    board = tree.usual_order(tree.person.board(newest, left.ply))
    after = played_out(board, [left.played])
    known = mender.repertoire.moves(board)
    answer = mender.answer(after) if answered and not ending_of(after) else None
    text = _text(board, left, len(games), tree.games(board))
    return Departure(
        colour=left.colour,
        by=left.by,
        moves=tuple(board.move_stack),
        san=chess.Board().variation_san(board.move_stack),
        fen=board.fen(),
        opening=name_at(after if left.by == "opponent" else board),
        chapter=known[0].chapter if known else "",
        played=None if left.by == "repertoire" else left.played,
        expected=left.expected,
        count=len(games),
        reached=tree.games(board),
        score=tree.score(list(games)),
        answer=answer,
        text=f"{text} A sound one is {answer.san}." if answer else text,
        games=tuple(each.link for each in games.values()),
    )


def _summary(repertoire: Repertoire, games: list[GameDeparture]) -> RepertoireSummary:
    """Count who left the repertoire in the games that reach it."""
    colour = chess.COLOR_NAMES[repertoire.colour]
    counts = Counter(each.by for each in games)
    files = tuple(dict.fromkeys(chapter.file for chapter in repertoire.chapters))
    chapters = counted(len(repertoire.chapters), "chapter")
    text = f"Your repertoire for {colour.title()} has {chapters}, from {' and '.join(files)}."
    if games:
        kept_to = counts["repertoire"] + counts[None]
        text += (
            f" In {counted(len(games), 'game')}, you left it first in {counts['player']:,} and your opponent "
            f"in {counts['opponent']:,}."
        )
        if kept_to:
            text += f" Both kept to it in {kept_to:,}."
    else:
        text += " None of these games reaches it."
    left_by = {leaver: counts[leaver] for leaver in get_args(Leaver)}
    return RepertoireSummary(colour, files, len(repertoire.chapters), len(games), left_by, text)


def check_games(mender: Mender) -> Check:
    """Compare the games of a mender's tree with its repertoire."""
    tree = mender.tree
    repertoire = mender.repertoire
    assert repertoire
    games = []
    alike: defaultdict[tuple[bytes, Leaver, chess.Move | None], dict[int, GameDeparture]] = defaultdict(dict)
    for game in range(len(tree.person)):
        ply = _last_in_repertoire(tree, game, repertoire)
        if ply is None:
            continue
        board = tree.person.board(game, ply)
        left = _departure_of_game(tree, game, board, repertoire)
        games.append(left)
        if left.by:
            alike[position_key(board), left.by, left.played if left.expected else None][game] = left
    commonest = sorted(alike, key=lambda way: -len(alike[way]))
    gaps = [way for way in commonest if way[1] == "opponent" and len(alike[way]) > 1][:_GAPS_ANSWERED]
    departures = [_departure(alike[way], mender, answered=way in gaps) for way in commonest]
    return Check(_summary(repertoire, games), departures, games)
