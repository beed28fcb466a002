"""Working out whose games some files hold, and which of the names in them are one person's."""

import difflib
import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annchess.games.games import Games
from annchess.games.names import matches
from annchess.support.errors import InputError
from annchess.support.text import counted

log = logging.getLogger(__name__)

_OBVIOUS_SHARE = 0.6
_OBVIOUS_LEAD = 3
"""Files are obviously a person's who is in this share of the games, and in so many times anyone else's."""
_RIVAL_SHARE = 0.8
"""Someone who is in every game is obvious, unless one opponent is in more than this share of them."""
_LISTED = 8
"""How many names a message lists."""
_TELLING_PLIES = 40
"""Two different games of this length never have the same moves."""


def _count(names: np.ndarray) -> list[tuple[str, int]]:
    """Return each name in an array with how often it occurs, commonest first, except blanks and `?`."""
    counts = Counter(names.ravel().tolist())
    return [(name, count) for name, count in counts.most_common() if name.strip(" ?-")]


def count_players(games: Games) -> list[tuple[str, int]]:
    """Every name with its number of games, commonest first."""
    return _count(games.players)


def identities(games: Games) -> list[bytes | int]:
    """Return a key for each game that is equal for the copies of a game, also from different exports."""
    # Two exports may spell a game's names and date differently, but two long games never have the same moves.
    lines = np.split(games.moves, games.offsets[1:-1])
    return [
        line.tobytes() if len(line) >= _TELLING_PLIES else own
        for line, own in zip(lines, games.hashes, strict=True)
    ]


def _distinct(games: Games) -> np.ndarray:
    """bool[n]: the last copy of each game."""
    last_copies = {key: game for game, key in enumerate(identities(games))}
    distinct = np.zeros(len(games), bool)
    distinct[list(last_copies.values())] = True
    return distinct


def own_games(games: Games, names: Sequence[str]) -> Games:
    """Return the distinct games in which any of these exact names moved, with only their moves chosen."""
    own = np.isin(games.players, names)[games.game_of_move(), games.mover_of_move()] & games.chosen
    has_moves = np.bincount(games.game_of_move(), own, len(games)) > 0
    return replace(games, chosen=own).take(_distinct(games) & has_moves)


def count_own_games(games: Games) -> list[tuple[str, int]]:
    """Return every name with the number of games that `own_games` gives for it, commonest first."""
    has_moved = np.zeros((len(games), 2), bool)
    has_moved[games.game_of_move()[games.chosen], games.mover_of_move()[games.chosen]] = True
    counted_as_white = has_moved[:, 0] & (games.players[:, 0] == games.players[:, 1])
    has_moved[counted_as_white, 1] = False
    return _count(games.players[has_moved & _distinct(games)[:, None]])


def _listing(players: Sequence[tuple[str, int]]) -> str:
    """Return the first few names with their counts of games, each after a line break, to end a message."""
    return "".join(f"\n  {name} ({counted(count, 'game')})" for name, count in players[:_LISTED])


def _words(name: str) -> list[str]:
    """Return a name's words in small letters, without its punctuation."""
    return re.findall(r"\w+", name.casefold())


def _commonest_person(players: Sequence[tuple[str, int]]) -> tuple[dict[str, int], int]:
    """Take names with their counts of games, and gather the spellings of the first.

    Returns those spellings with their counts, and the highest count among the other names.
    """
    first = players[0][0]
    spellings = {name: count for name, count in players if matches(first, name) or matches(name, first)}
    # "Polgar" alone can be either sister, and so does not make them one person.
    clashing = any(not (matches(a, b) or matches(b, a)) for a in spellings for b in spellings)
    if clashing:
        spellings = {name: count for name, count in spellings.items() if _words(name) == _words(first)}
    return spellings, max((count for name, count in players if name not in spellings), default=0)


def _no_such_player(wanted: str, players: Sequence[tuple[str, int]]) -> InputError:
    """Return the error for a name that no game has, with similar names or else the commonest."""
    by_folded = {name.casefold(): (name, count) for name, count in players}
    similar = difflib.get_close_matches(wanted.casefold(), by_folded, _LISTED)
    similar += [name for name in by_folded if wanted.casefold() in name and name not in similar]
    heading = "Similar names" if similar else "The commonest names"
    listed = [by_folded[name] for name in similar] or players
    return InputError(f"No game has the player {wanted!r}. {heading}:{_listing(listed)}")


def _meant_by(wanted: str, players: Sequence[tuple[str, int]]) -> list[str]:
    """Return the spellings of the one person that a typed name means, among names with their counts of games.

    Raises InputError if it means nobody, or if it is not obvious which of several people.
    """
    found = [(name, count) for name, count in players if matches(wanted, name)]
    if not found:
        raise _no_such_player(wanted, players)
    typed = wanted.strip().casefold()
    found.sort(key=lambda entry: entry[0].casefold() != typed)
    spellings, others = _commonest_person(found)
    is_exact = found[0][0].casefold() == typed
    if not is_exact and sum(spellings.values()) < _OBVIOUS_LEAD * others:
        raise InputError(
            f"{wanted!r} could be several people. Give one of these with --player, "
            f"or several if they are one person:{_listing(found)}"
        )
    left_out = [(name, count) for name, count in found if name not in spellings]
    if left_out:
        log.warning("Taken to be other people; add them with --player if they are not:%s", _listing(left_out))
    return list(spellings)


def identify(games: Games, wanted: Sequence[str], exact: bool = False, verb: str = "imitate") -> list[str]:
    """The names, as the games spell them, of the person asked for, or else of the obvious one.

    With `exact`, a name that the games hold stands for no other spelling. `verb` is for messages.
    """
    return identify_among(count_players(games), len(games), wanted, exact, verb)


def identify_among(
    players: Sequence[tuple[str, int]], games: int, wanted: Sequence[str], exact: bool, verb: str
) -> list[str]:
    """Do as `identify` does, given only the `count_players` of some games and how many those are."""
    if not players:
        raise InputError(f"The games have no White and Black tags, so it is unknown whose moves to {verb}.")
    if wanted:
        spelled = {name for name, _ in players} if exact else set()
        names: set[str] = set()
        for one in wanted:
            names.update([one] if one in spelled else _meant_by(one, players))
        return [name for name, _ in players if name in names]
    spellings, others = _commonest_person(players)
    own = sum(spellings.values())
    in_every_game = own >= games and others <= _RIVAL_SHARE * games
    if not in_every_game and own < max(_OBVIOUS_SHARE * games, _OBVIOUS_LEAD * others):
        raise InputError(f"It is not clear whom to {verb}. Name one with --player:{_listing(players)}")
    return list(spellings)
