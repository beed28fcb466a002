"""Cards that drill the repaired lines and the repertoire."""

import itertools
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import chess

from annchess.coach.opening_tree import OpeningTree
from annchess.coach.openings import name_at, position_key
from annchess.coach.puzzles import decks
from annchess.coach.puzzles.cards import Card, position_of
from annchess.coach.repair.repertoire import BookMove, Repertoire
from annchess.coach.repair.results import Departure, Repair, Reply, board_after
from annchess.models.identity import PersonId

REPAIRS = "repairs"
REPERTOIRE = "repertoire"
"""The themes of the two kinds of card. Both also have the theme `openings`."""
_MOVES_A_CARD = 3
_USUAL_CARDS = 40
"""For one colour's repertoire. A whole course would bury the person's other cards."""


def _line_card(repair: Repair, reply: Reply | None) -> Card:
    """Return the card that asks for a repair's better move, and then for the answer to one reply."""
    board = board_after(repair.moves)
    answer = reply.answer if reply else None
    return Card(
        kind="opening",
        **position_of(board, len(repair.moves)),
        solution=(repair.better, reply.move, answer.move) if reply and answer else (repair.better,),
        accepted=repair.remedy.accepted,
        accepted_later=(answer.accepted[1:],) if answer else (),
        title=name_at(board),
        played=repair.played,
        text=f"{repair.habit} {repair.text}",
        themes=("openings", REPAIRS),
        game=repair.games[0].game,
        url=repair.games[0].url,
    )


def repair_cards(repairs: Sequence[Repair]) -> list[Card]:
    """Return a card for each reply to each repair. Every repair comes once before any comes again."""
    by_repair = []
    for repair in repairs:
        answered = [reply for reply in repair.replies if reply.answer]
        by_repair.append([_line_card(repair, reply) for reply in answered] or [_line_card(repair, None)])
    return [card for turn in itertools.zip_longest(*by_repair) for card in turn if card]


@dataclass
class _Stretch:
    """A few moves of a repertoire, which begin and end with one of its owner's."""

    start: chess.Board
    moves: list[BookMove] = field(default_factory=list)
    alternatives: list[tuple[chess.Move, ...]] = field(default_factory=list)
    """The repertoire's other moves, at each of the owner's turns."""
    turns: list[bytes] = field(default_factory=list)
    """The `position_key` at each of them."""


class _Cutter:
    """Cuts a repertoire into stretches, so that each of its owner's turns is in one.

    The cuts do not depend on the person's games, so a card keeps its schedule from week to week.
    """

    def __init__(self, repertoire: Repertoire) -> None:
        self._repertoire = repertoire
        self._seen: set[bytes] = set()
        self._waiting: deque[chess.Board] = deque()

    def _is_new_turn(self, board: chess.Board) -> bool:
        """Return whether the repertoire has a move in a position, and no stretch has covered that yet."""
        return position_key(board) not in self._seen and bool(self._repertoire.moves(board))

    def _after_each(self, board: chess.Board, moves: Sequence[BookMove]) -> list[chess.Board]:
        """Return the position after each of some moves."""
        boards = [board.copy() for _ in moves]
        for after, known in zip(boards, moves, strict=True):
            after.push(known.move)
        return boards

    def _stretch_from(self, board: chess.Board) -> _Stretch:
        """Follow the first line from a new turn of the owner's, and leave the other lines waiting."""
        stretch = _Stretch(board)
        while True:
            own, *others = self._repertoire.moves(board)
            self._seen.add(position_key(board))
            stretch.turns.append(position_key(board))
            stretch.moves.append(own)
            stretch.alternatives.append(tuple(each.move for each in others))
            # A variation of the owner's may be there only to be compared, so its line is not drilled.
            board, *elsewhere = self._after_each(board, [own, *(each for each in others if each.times_first)])
            self._waiting += [board, *elsewhere]
            replies = self._repertoire.moves(board)[:1]
            following = self._after_each(board, replies)
            if len(stretch.turns) == _MOVES_A_CARD or not following or not self._is_new_turn(following[0]):
                return stretch
            stretch.moves += replies
            board = following[0]

    def stretches(self, start: chess.Board) -> Iterator[_Stretch]:
        """Yield the stretches that cover all that is new from a position on."""
        self._waiting.append(start)
        while self._waiting:
            board = self._waiting.popleft()
            if not self._is_new_turn(board):
                continue
            if board.turn == self._repertoire.colour:
                yield self._stretch_from(board)
            else:
                self._seen.add(position_key(board))
                self._waiting += self._after_each(board, self._repertoire.moves(board))


def _stretch_card(stretch: _Stretch, lapses: Sequence[Departure]) -> Card:
    """Return the card for a stretch, in which the person has made these `lapses`."""
    board = stretch.start
    own_moves = stretch.moves[::2]
    comment = next((each.comment for each in own_moves if each.comment), "")
    chapter = f"From your repertoire: {own_moves[-1].chapter}." if own_moves[-1].chapter else ""
    return Card(
        kind="opening",
        **position_of(board, len(board.move_stack)),
        solution=tuple(each.move for each in stretch.moves),
        accepted=(own_moves[0].move, *stretch.alternatives[0]),
        accepted_later=tuple(stretch.alternatives[1:]),
        title=name_at(board),
        text=" ".join(filter(None, [*(lapse.text for lapse in lapses[:1]), comment, chapter])),
        themes=("openings", REPERTOIRE),
    )


def repertoire_cards(
    repertoire: Repertoire, tree: OpeningTree, departures: Sequence[Departure]
) -> list[Card]:
    """Return cards for every stretch that the person has left, and then for those that they reach most."""
    lapses_at = defaultdict(list)
    # Chapters from a set-up position come last, since another may lead there with the moves.
    starts = sorted((chapter.start for chapter in repertoire.chapters), key=chess.Board.ply)
    for lapse in departures:
        if lapse.by == "player":
            starts.append(board_after(lapse.moves))
            lapses_at[position_key(starts[-1])].append(lapse)
    cutter = _Cutter(repertoire)
    ranked = []
    for start in starts:
        for stretch in cutter.stretches(start):
            lapses = [lapse for turn in stretch.turns for lapse in lapses_at.get(turn, [])]
            lapses.sort(key=lambda lapse: -lapse.count)
            urgency = (sum(lapse.count for lapse in lapses), tree.games(stretch.start), -stretch.start.ply())
            ranked.append((urgency, stretch, lapses))
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    return [
        _stretch_card(stretch, lapses)
        for place, (_, stretch, lapses) in enumerate(ranked)
        if lapses or place < _USUAL_CARDS
    ]


def _contradicts(card: Card, repertoires: Mapping[chess.Color, Repertoire]) -> bool:
    """Return whether a card asks for one move where the repertoire has only others."""
    board = chess.Board(card.fen)
    repertoire = repertoires.get(board.turn)
    for move in card.solution if repertoire else ():
        assert repertoire
        known = [each.move for each in repertoire.moves(board)]
        if board.turn == repertoire.colour and known and move not in known:
            return True
        board.push(move)
    return False


def _is_superseded(earlier: Card, cards: Sequence[Card]) -> bool:
    """Return whether a card has another move for an earlier repair, or another answer to its reply."""
    position = earlier.fen.split()[:4]
    rivals = [card.solution for card in cards if card.fen.split()[:4] == position and card.id != earlier.id]
    return any(line[0] != earlier.solution[0] or line[:2] == earlier.solution[:2] for line in rivals)


def add_to_deck(
    person: PersonId, cards: Sequence[Card], repertoires: Mapping[chess.Color, Repertoire]
) -> str:
    """Add cards to a person's deck, and return its id.

    Earlier cards stay, since they may be from other games or another file, unless they now disagree.
    """
    deck = decks.find(person)
    earlier = deck.cards if deck else []
    repairs = [card for card in cards if REPAIRS in card.themes]
    still_right = [card for card in earlier if REPAIRS in card.themes and not _is_superseded(card, repairs)]
    decks.add(person, [*still_right, *repairs], replacing=REPAIRS)
    lines = [card for card in cards if REPERTOIRE in card.themes]
    still_right = [
        card for card in earlier if REPERTOIRE in card.themes and not _contradicts(card, repertoires)
    ]
    return decks.add(person, [*still_right, *lines], replacing=REPERTOIRE)
