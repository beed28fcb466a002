"""Games whole, with their tags, comments and variations, as python-chess holds them."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import chess
import chess.pgn
import numpy as np

from annchess.games.games import RESULT_TEXTS, Result, black_to_move
from annchess.games.pgn import tokens
from annchess.games.pgn.alphabet import as_array, restore
from annchess.games.pgn.chunks import Chunk, split_games
from annchess.games.pgn.movetext import first_move_after
from annchess.games.pgn.problems import Batch, Report
from annchess.games.pgn.reader import EVERYTHING, parse
from annchess.games.pgn.scan import BODY, FAULT, START, STOP
from annchess.games.pgn.selection import Selection
from annchess.games.pgn.tags import Tags
from annchess.games.sources.inputs import Sources
from annchess.kernel.bits import widen
from annchess.kernel.convert import board_of, decode, decode_all
from annchess.kernel.jit import lean
from annchess.kernel.position import FIELDS
from annchess.kernel.san import step
from annchess.support.errors import InputError
from annchess.support.text import plain

log = logging.getLogger(__name__)

_GLYPHS = {
    **{"!": 1, "?": 2, "!!": 3, "??": 4, "!?": 5, "?!": 6, "□": 7, "=": 10, "∞": 13, "N": 146, "TN": 146},
    **{"+=": 14, "+/=": 14, "⩲": 14, "=+": 15, "=/+": 15, "⩱": 15, "+/-": 16, "±": 16, "-/+": 17, "∓": 17},
    **{"+-": 18, "-+": 19, "RR": 145},
}
_GLYPH = re.compile("|".join(map(re.escape, sorted(_GLYPHS, key=len, reverse=True))) + r"|\$\d{1,3}")
_TAG_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")
_SUFFIX = re.compile(r"[^\w)]*$")


class ReadGame(chess.pgn.Game):
    """A game as it was read, with what its text lacked."""

    cut_variations = 0
    """How many of its variations were cut short at a move that cannot be played."""
    cut_off = False
    """Whether its text stops in the middle of a move, or has a Result tag but no result after the moves."""


@dataclass
class _Branch:
    """The main line or a variation, as far as it has been read."""

    node: chess.pgn.GameNode
    """Its last move, or the node that it starts from."""
    position: np.ndarray
    """The kernel row after that node."""
    before: np.ndarray
    """The position before the last move, where a variation on that move starts."""
    fresh: bool = True
    """It has no move yet."""
    broken: bool = False
    """It has met a move that cannot be played, or lies inside a variation that has."""
    unplayed: int | None = None
    """Where in the text it broke. None for a variation inside a broken one."""
    opening_comment: list[str] = field(default_factory=list)
    """The comments before its first move."""


def _add_comment(branch: _Branch, comment: str) -> None:
    """Attach a `{…}` or `;` comment to the branch's last move, or keep it for its first."""
    content = comment.strip("{}") if comment[0] == "{" else comment[1:].replace("}", "")
    words = " ".join(content.split())
    if not words:
        return
    if branch.fresh:
        branch.opening_comment.append(words)
    else:
        branch.node.comments.append(words)


def _add_text(branch: _Branch, text: bytes) -> None:
    """Keep normalised text that cannot be read as moves as a comment in the branch."""
    _add_comment(branch, "{" + re.sub("[{}]", " ", restore(text)) + "}")


def _close(branch: _Branch, outer: _Branch, text: bytes, stop: int) -> None:
    """End a variation whose `)` is at index `stop` of the text, and keep its unplayed part as a comment."""
    if branch.unplayed is not None:
        _add_text(branch, text[branch.unplayed : stop])
    if branch.fresh and branch.opening_comment:  # it has no move to hang its words on
        _add_comment(outer, "{" + " ".join(branch.opening_comment) + "}")


def _closing_remark(text: bytes, start: int) -> bytes:
    """Return the movetext from index `start` up to the result or the end of the paragraph."""
    array = as_array(text)
    kind, stop, at, _ = tokens.token(array, start)
    while kind not in (tokens.RESULT, tokens.END):
        kind, stop, at, _ = tokens.token(array, at)
    return text[start:stop].partition(b"\n\n")[0]


def _add_glyphs(node: chess.pgn.GameNode, signs: str) -> None:
    """Add to a move the numeric annotation glyphs that signs such as `!?`, `±` and `$14` stand for."""
    for sign in _GLYPH.findall(plain(signs)):
        node.nags.add(_GLYPHS[sign] if sign in _GLYPHS else int(sign[1:]))


def _advance(branch: _Branch, move: chess.Move, after: np.ndarray, main: bool) -> None:
    """Add a move to the end of the `main` line or a variation. `after` is the kernel row that it leads to."""
    parent = branch.node
    branch.node = parent.add_main_variation(move) if main else parent.add_variation(move)
    if branch.fresh and branch.opening_comment:
        comments = parent.comments if main else branch.node.starting_comments
        comments.append(" ".join(branch.opening_comment))
    branch.before = branch.position
    branch.position = after
    branch.fresh = False


def _variation_in(branch: _Branch) -> _Branch:
    """Return an empty variation that is an alternative to the branch's last move."""
    if branch.fresh:
        return _Branch(branch.node, branch.position, branch.position, broken=branch.broken)
    assert branch.node.parent
    return _Branch(branch.node.parent, branch.before, branch.before, broken=branch.broken)


def _play_in_variation(branch: _Branch, kind: int, shape: int, language: int) -> bool:
    """Add a MOVE or NULL token's move to a variation. Returns False for a WORD, or a move that is illegal."""
    if kind == tokens.WORD:
        return False
    after = np.empty(FIELDS, np.int64)
    code = step(branch.position, shape, kind == tokens.NULL, language, after)
    if code < 0:
        return False
    move = decode(code, not black_to_move(branch.position)) if code else chess.Move.null()
    _advance(branch, move, after, main=False)
    return True


def _fill(game: ReadGame, text: bytes, history: np.ndarray, moves: np.ndarray, language: int) -> int:
    """Put a movetext's main line into an empty game, with its comments, glyphs and variations.

    The main line is known already, as kernel `moves` and the `history` of rows that they pass through.
    Returns the kind of the token at which reading stopped. A closing remark counts as a RESULT.
    """
    main_line = decode_all(moves, not black_to_move(history[0]))
    array = as_array(text)
    branches = [_Branch(game, history[0], history[0])]
    at = 0
    ply = 0
    while True:
        kind, start, at, value = tokens.token(array, at)
        branch = branches[-1]
        main = len(branches) == 1
        if kind == tokens.END or (main and kind == tokens.RESULT):
            return kind
        if kind == tokens.OPEN:
            branches.append(_variation_in(branch))
        elif kind == tokens.CLOSE:
            if not main:
                branches.pop()
                _close(branch, branches[-1], text, start)
        elif branch.broken or text[start : start + 1] == b"%":
            continue
        elif kind == tokens.COMMENT:
            _add_comment(branch, restore(text[start:at]))
        elif kind == tokens.MARK and not branch.fresh:
            _add_glyphs(branch.node, restore(text[start:at]))
        elif main and kind in (tokens.WORD, tokens.MOVE) and ply == len(main_line):
            if kind == tokens.WORD and value == tokens.REMARK:
                _add_text(branch, _closing_remark(text, start))
                return tokens.RESULT
            return kind
        elif main and kind == tokens.WORD and not ply:  # prose before the first move
            at = first_move_after(array, at) or at
        elif kind in (tokens.MOVE, tokens.NULL, tokens.WORD):
            if main and kind == tokens.MOVE:
                _advance(branch, main_line[ply], history[ply + 1], main)
                ply += 1
            elif not main and not _play_in_variation(branch, kind, value, language):
                branch.broken = True
                branch.unplayed = start
                game.cut_variations += 1
                continue
            if not text[at - 1 : at].isalnum():
                _add_glyphs(branch.node, "".join(_SUFFIX.findall(restore(text[start:at]))))


def _set_headers(game: chess.pgn.Game, tags: dict[str, str], start: np.ndarray, result: Result) -> None:
    """Give a game its tags, in the standard's spelling and true to its first kernel row and its result."""
    usual = {name.lower(): name for name in (*chess.pgn.TAG_ROSTER, "WhiteElo", "BlackElo", "TimeControl")}
    named = {name.lower(): value for name, value in tags.items()}
    for name, value in tags.items():
        if name.lower() not in ("fen", "setup", "variant") and _TAG_NAME.fullmatch(name):
            game.headers[usual.get(name.lower(), name)] = value
    game.headers["Result"] = RESULT_TEXTS[result]
    if named.get("fen"):
        game.headers.update(SetUp="1", FEN=board_of(start).fen())
    if named.get("variant", "").lower() in map(str.lower, chess.Board.aliases):
        game.headers["Variant"] = named["variant"]


@lean
def _count_tokens(text: np.ndarray) -> int:
    """Return how many tokens a movetext has, without its move numbers and with one for its end."""
    kind = tokens.MOVE
    at = widen(0)
    count = 0
    while kind != tokens.END:
        kind, _, at, _ = tokens.token(text, at)
        if kind != tokens.NUMBER:
            count += 1
    return count


def _whole_game(chunk: Chunk, batch: Batch, index: int, span: np.ndarray) -> ReadGame:
    """Build game `index` of a chunk's batch."""
    game = ReadGame()
    history, moves = batch.games.line(index)
    _set_headers(game, batch.tags[index], history[0], Result(batch.games.results[index]))
    last_token = _fill(game, chunk.text[span[BODY] : span[STOP]], history, moves, chunk.language)
    lacks_result = last_token == tokens.END and "Result" in batch.tags[index]
    if lacks_result or last_token == tokens.WORD:
        game.cut_off = not board_of(history[-1]).is_game_over()
    return game


def _conclude(totals: Report, players: Sequence[str], warn: bool, cut_short: int) -> None:
    """Raise InputError if no game was usable. Warn of variations cut short and, if `warn`, of problems."""
    totals.require_games(players)
    if warn:
        totals.warn()
    if cut_short:
        log.warning("Variations cut short at a move that cannot be played: %d.", cut_short)


def read_annotated(
    sources: Sources,
    selection: Selection = EVERYTHING,
    report: Report | None = None,
    most_tokens: float = math.inf,
) -> Iterator[ReadGame]:
    """Yield the usable games one by one. From its first move that cannot be played, a variation is a comment.

    Raises InputError if there is no usable game. What was left out is added to `report`, or else warned of.
    `most_tokens` bounds the work: reading stops before the game that would take the moves, comments and signs
    past that number, which is an InputError for the first game.
    """
    totals = report or Report()
    cut_short = 0
    tokens_read = 0
    any_given = False
    for chunk in split_games(sources):
        if tokens_read + totals.skipped > most_tokens:
            break
        batch, spans = parse(chunk, selection, with_tags=True)
        totals.add(batch)
        for index, span in enumerate(spans):
            tokens_read += _count_tokens(as_array(chunk.text[span[BODY] : span[STOP]]))
            if tokens_read > most_tokens:
                if any_given:
                    break
                raise InputError(f"The game is longer than the limit of {most_tokens:,} moves and comments.")
            game = _whole_game(chunk, batch, index, span)
            cut_short += game.cut_variations
            any_given = True
            yield game
    _conclude(totals, selection.players, report is None, cut_short)


def _all_as_variations(chunk: Chunk, tags: dict[str, str], start: np.ndarray, span: np.ndarray) -> ReadGame:
    """Build a game whose main line is read as a variation is, which may pass a move or be cut short."""
    game = ReadGame()
    _set_headers(game, tags, start, Result.UNKNOWN)
    text = b"(" + chunk.text[span[BODY] : span[STOP]] + b"\n)"
    _fill(game, text, start[None], np.empty(0, np.uint16), chunk.language)
    return game


def read_chapters(sources: Sources, report: Report, most_tokens: int) -> Iterator[ReadGame]:
    """Yield the chapters of a study or a course. They are games whose main line is one line among others.

    So it may hold a null move, as courses' introductions do, and an illegal move only cuts it short. `report`
    receives what is wrong with any chapter, even one that is yielded. Raises InputError past `most_tokens`.
    """
    tokens_read = 0
    for chunk in split_games(sources):
        batch, spans = parse(chunk, EVERYTHING, with_tags=True)
        report.add(batch)
        usable = {start: index for index, start in enumerate(spans[:, START].tolist())}
        tags = Tags(chunk.text, chunk.spans)
        starts, refused = tags.starts(chunk.spans[:, FAULT] == 0)
        all_tags = tags.of_games(range(len(tags)))
        for number, span in enumerate(chunk.spans):
            tokens_read += _count_tokens(as_array(chunk.text[span[BODY] : span[STOP]]))
            if tokens_read > most_tokens:
                raise InputError(
                    f"{chunk.file} is longer than the limit of {most_tokens:,} moves and comments."
                )
            if span[START] in usable:
                index = usable[span[START]]
                yield _whole_game(chunk, batch, index, spans[index])
            elif not span[FAULT] and number not in refused:
                yield _all_as_variations(chunk, all_tags[number], starts[number], span)


def read_with_text(
    sources: Sources, report: Report | None = None
) -> Iterator[tuple[chess.pgn.Game | None, str]]:
    """Yield every game as `read_annotated` reads it, or None if it is not usable, together with its text.

    The text runs up to the next game, so it keeps any prose between them. It differs from the file's only
    as normalised text does. Raises InputError if there is no usable game.
    """
    totals = report or Report()
    cut_short = 0
    for chunk in split_games(sources):
        batch, spans = parse(chunk, EVERYTHING, with_tags=True)
        totals.add(batch)
        usable = {start: index for index, start in enumerate(spans[:, START].tolist())}
        starts = chunk.spans[:, START].tolist()
        bounds = [1, *starts[1:], len(chunk.text)]  # the first byte belongs to the chunk before
        for number, start in enumerate(starts):
            game = None
            if start in usable:
                game = _whole_game(chunk, batch, usable[start], spans[usable[start]])
                cut_short += game.cut_variations
            yield game, restore(chunk.text[bounds[number] : bounds[number + 1]])
    _conclude(totals, (), report is None, cut_short)
