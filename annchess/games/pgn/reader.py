"""From chunks to `Games`."""

import dataclasses
import math
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from annchess.games.games import Games, Result, plies_played
from annchess.games.pgn.alphabet import NEWLINE, as_array
from annchess.games.pgn.chunks import Chunk, split_games
from annchess.games.pgn.clocks import with_clocks
from annchess.games.pgn.limits import Fault
from annchess.games.pgn.movetext import CAPTURE, read_lines
from annchess.games.pgn.policies import POLICY_MARK, read_policies
from annchess.games.pgn.problems import DAMAGED_FILE, NO_GAMES, Batch, Problem, Report, move_label
from annchess.games.pgn.scan import BODY, BY_NEXT_GAME, ENDING, FAULT, START, STOP, WHERE
from annchess.games.pgn.selection import Selection, chosen_moves, passes_moves, passes_tags
from annchess.games.pgn.tag_values import is_double_forfeit
from annchess.games.pgn.tags import Tags
from annchess.games.pgn.unchecked import unchecked_games
from annchess.games.sources.inputs import Sources
from annchess.kernel.bits import widen
from annchess.kernel.jit import jit
from annchess.kernel.position import key, load, mix
from annchess.support.errors import UsageError

EVERYTHING = Selection()
_FILTERED = -1
"""In a span's FAULT: the selection does not want the game."""
_LAST_ZEROS = re.compile(
    rb"(\d\.+ ?)?(?<![^\s.})])0F? ?[-:\x01\x02] ?0F?(?=(?: |\n(?!\n)|\{[^{}]{0,999}\}){0,99}(?:\n\n|\Z))"
)


@jit
def _hashes(
    letters: np.ndarray, dates: np.ndarray, starts: np.ndarray, moves: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Return int64[n]: a hash of each game's first position, date, players and moves.

    `letters` is uint32[n, 2, length], the code points of the names. The rest are columns of `Games`. Stores
    keep these hashes, so a change here needs a new version of their format.
    """
    hashes = np.empty(len(dates), np.int64)
    for game in range(len(dates)):
        value = mix(key(load(starts[game])) ^ widen(dates[game]))
        for side in range(2):
            for place in range(letters.shape[2]):
                if letters[game, side, place]:
                    value = mix(value ^ widen(letters[game, side, place]))
            value = mix(~value)
        for ply in range(offsets[game], offsets[game + 1]):
            value = mix(value ^ widen(moves[ply]))
        hashes[game] = value
    return hashes


def _problems(chunk: Chunk, spans: np.ndarray, plies: np.ndarray, details: dict[int, str]) -> list[Problem]:
    """Return a problem for each span of the chunk that has a fault, and one for any fault of its file.

    `plies` counts from White's first move to each game's fault. `details` has, by the games' indices, the
    particulars of faults that are not in a move.
    """
    faulty = np.flatnonzero(spans[:, FAULT] > 0)
    if not (len(faulty) or chunk.damage or chunk.refusal):
        return []
    if chunk.rows is None:
        unit = "line"
        line_ends = np.flatnonzero(as_array(chunk.text) == NEWLINE)
        lines = chunk.first_line + np.searchsorted(line_ends, spans[faulty, WHERE])
        last_line = chunk.first_line + len(line_ends)
    else:
        unit = "row"
        lines = chunk.rows[faulty]
        last_line = int(chunk.rows[-1])

    problems = []
    for game, line in zip(faulty.tolist(), lines.tolist(), strict=True):
        from_fault = chunk.text[spans[game, WHERE] : spans[game, STOP]]
        detail = details.get(game) or move_label(from_fault, plies[game])
        problems.append(Problem.of(chunk.file, line, Fault(spans[game, FAULT]), detail, unit))
    if chunk.damage:
        problems.append(Problem(chunk.file, last_line, chunk.damage, DAMAGED_FILE, unit))
    if chunk.refusal:
        problems.append(Problem(chunk.file, 1, chunk.refusal, NO_GAMES, unit))
    return problems


def _end_double_forfeits(text: bytes, spans: np.ndarray, tags: Tags) -> None:
    """Where the `Result` tag is `0-0`, end the span before a last `0-0` that has no move number.

    That is the result of a double forfeit, and not castling.
    """
    unended = np.flatnonzero(spans[:, ENDING] >= BY_NEXT_GAME)
    results = tags.values("Result") if len(unended) else []
    for game in unended.tolist():
        if is_double_forfeit(results[game]):
            found = list(_LAST_ZEROS.finditer(text, spans[game, BODY], spans[game, STOP]))
            if found and not found[-1][1]:
                spans[game, [STOP, ENDING]] = found[-1].start(), Result.UNKNOWN


def _results(spans: np.ndarray, tags: Tags) -> np.ndarray:
    """Return uint8[n]: each game's `Result`, from its tag or else from the end of its moves."""
    endings = spans[:, ENDING]
    after_moves = np.where(endings < 0, Result.UNKNOWN, np.minimum(endings, Result.UNKNOWN))
    return np.where(tags.results == Result.UNKNOWN, after_moves, tags.results).astype(np.uint8)


def parse(
    chunk: Chunk, selection: Selection, with_tags: bool, bare_positions: bool = False
) -> tuple[Batch, np.ndarray]:
    """Read the games of a chunk that the selection wants. Returns their batch, and their spans in the text.

    `with_tags` puts all their tags into the batch. With `bare_positions`, a game with a FEN needs no moves.
    """
    spans = chunk.spans.copy()
    tags = Tags(chunk.text, chunk.spans)
    _end_double_forfeits(chunk.text, spans, tags)
    results = _results(spans, tags)
    spans[~passes_tags(selection, tags, results), FAULT] = _FILTERED
    starts, refused = tags.starts(spans[:, FAULT] == 0)
    for game, (fault, _) in refused.items():
        spans[game, FAULT] = fault
        spans[game, WHERE] = spans[game, START]

    has_commands = b"%" in chunk.text
    marked_moves, clocks, places, plies = read_lines(
        as_array(chunk.text), spans, starts, chunk.language, has_commands
    )
    if bare_positions:
        spans[(spans[:, FAULT] == Fault.NO_MOVES) & tags.column(bool, bool, "FEN"), FAULT] = 0
    details = {game: detail for game, (_, detail) in refused.items()}
    problems = _problems(chunk, spans, plies + plies_played(starts), details)

    usable = np.flatnonzero(spans[:, FAULT] == 0)
    moves = marked_moves & np.uint16(CAPTURE - 1)
    offsets = np.concatenate([[0], np.cumsum(plies[usable])])
    players = np.ascontiguousarray(tags.players[usable])
    letters = players.view(np.uint32).reshape(len(usable), 2, players.itemsize // 4)
    dates = tags.dates[usable]
    starts = starts[usable]
    games = Games(
        moves=moves,
        chosen=np.ones(len(moves), bool),
        policies=np.zeros((len(moves), 0), np.uint32),
        offsets=offsets,
        starts=starts,
        results=results[usable],
        ratings=tags.ratings[usable],
        players=players,
        dates=dates,
        sources=tags.sites[usable],
        speeds=tags.speeds[usable],
        hashes=_hashes(letters, dates, starts, moves, offsets),
        time_controls=tags.time_controls[usable],
    )
    if has_commands:
        games = with_clocks(games, clocks, tags, usable)
    games = dataclasses.replace(games, chosen=chosen_moves(selection, games, marked_moves >= CAPTURE))
    if has_commands and POLICY_MARK in chunk.text:
        games = dataclasses.replace(games, policies=read_policies(chunk.text, places, games.mover_of_move()))
    wanted = passes_moves(selection, games)
    if not wanted.all():
        games = games.take(wanted)
        usable = usable[wanted]

    skipped = int(np.count_nonzero(spans[:, FAULT] > 0))
    batch = Batch(
        games=games,
        problems=tuple(problems),
        skipped=skipped,
        filtered=len(spans) - skipped - len(usable),
        tags=tags.of_games(usable) if with_tags else (),
        unchecked=unchecked_games(selection, tags, games, usable),
    )
    return batch, spans[usable]


def read_chunk(chunk: Chunk, selection: Selection = EVERYTHING, *, tags: bool = False) -> Batch:
    """Parse the games of one chunk. With `tags`, the batch also holds every tag of each game."""
    batch, _ = parse(chunk, selection, tags)
    return batch


def read_games(sources: Sources, selection: Selection = EVERYTHING, *, tags: bool = False) -> Iterator[Batch]:
    """Yield all the games of the sources in order, a few thousand at a time, in bounded memory."""
    return (read_chunk(chunk, selection, tags=tags) for chunk in split_games(sources))


def load_games(sources: Sources, selection: Selection = EVERYTHING, max_games: int | None = None) -> Games:
    """Return the first `max_games` usable games. It warns of any left out, and raises InputError for none."""
    if max_games is not None and max_games < 1:
        raise UsageError(f"The number of games must be at least 1, not {max_games}.")
    return gather(read_games(sources, selection), max_games, selection.players)


def gather(batches: Iterable[Batch], max_games: int | None, players: Sequence[str] = ()) -> Games:
    """Join the first `max_games` games of some batches, or all, and warn of the games that were left out.

    Raises InputError if there is no game. `players` are the names that were asked for, to explain that.
    """
    report = Report()
    parts = []
    for batch in batches:
        wanted = math.inf if max_games is None else max_games - report.games
        parts.append(batch.games if wanted >= len(batch.games) else batch.games.take(slice(wanted)))
        report.add(batch, wanted)
        if max_games is not None and report.games >= max_games:
            break
    report.require_games(players)
    report.warn()
    return Games.join(parts)
