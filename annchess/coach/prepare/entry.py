"""`prepare`: choosing the model that stands in for a person, and searching for lines against them."""

import logging
from dataclasses import dataclass, replace

import chess

from annchess.coach.opening_tree import OpeningTree, colour_named, recent_context
from annchess.coach.person import Person
from annchess.coach.prepare.expectimax import Expectimax
from annchess.coach.prepare.lines import LineFinder
from annchess.coach.prepare.preparation import Preparation, pgn_of_lines
from annchess.coach.prepare.stored import PREPARATIONS, store, stored_against
from annchess.coach.screen import SCREEN
from annchess.coach.study import Study
from annchess.games.notation import parse_moves
from annchess.models.library import load_model, saved_imitation
from annchess.policies.by_recipe import policy_of
from annchess.registry.players import build_player
from annchess.review.judge import started_judge
from annchess.support.errors import InputError, UsageError, WriteError
from annchess.support.progress import Progress

log = logging.getLogger(__name__)

DEFAULT_TURNS = 4


@dataclass(frozen=True)
class Encounter:
    """The game to prepare for."""

    colour: str
    """The person's: `white` or `black`."""
    moves: str = ""
    """The moves from the usual start to the position at which the lines begin."""
    turns: int = DEFAULT_TURNS
    """How many of our moves to look ahead."""

    def __post_init__(self) -> None:
        colour_named(self.colour)
        if self.turns < 1:
            raise UsageError(f"turns must be at least 1, not {self.turns}.")

    def board(self) -> chess.Board:
        """Return a board on which `moves` have been played. Raises MoveError if one cannot be."""
        board = chess.Board()
        for move in parse_moves(board, self.moves):
            board.push(move)
        return board


def prepare_against(study: Study, encounter: Encounter) -> Preparation:
    """Find what a person plays in the encounter's position, and the lines that score best against that.

    They are added to the stored preparation against the person, whose games serve if there are no sources.
    """
    stored = None
    if study.sources in ((), []):
        players = [study.players] if isinstance(study.players, str) else study.players
        id, stored = stored_against(players, encounter.colour)
        study = replace(study, sources=PREPARATIONS.games_path(id), players=stored.names)
    found, person = _search(study, encounter)
    if stored:
        found = replace(found, person=stored.person, incomplete=stored.incomplete)
    has_its_games = stored is not None and stored.colour == encounter.colour
    try:
        return replace(found, id=store(found, None if has_its_games else person))
    except (WriteError, InputError) as error:
        log.warning("%s So this preparation is not stored.", error)
        return found


def _search(study: Study, encounter: Encounter) -> tuple[Preparation, Person]:
    """Return the lines against the study's person, and all their games.

    Unless the study names a model, their replies come from their saved imitation, or else the shipped model.
    """
    board = encounter.board()
    their_colour = encounter.colour == "white"
    with started_judge(study.judge_spec(), study.seed) as judge, build_player(SCREEN) as screen:
        person = study.load_person(repeats=True)
        with_colour = person.take(person.sides == (their_colour == chess.BLACK))
        if not len(with_colour):
            raise InputError(
                f"{person.names[0]} has {encounter.colour.title()} in none of these games. "
                "Name the colour that they have."
            )
        imitation = saved_imitation(person.identities)
        if imitation and study.model is None:
            log.info("Their replies come from the saved model %s.", imitation)
        model = load_model(study.model or imitation)
        tree = OpeningTree(with_colour)
        search = Expectimax(tree, policy_of(model), recent_context(person, model), screen.choose)
        with Progress("Looking for lines", 100, "%", listener=study.listener) as progress:
            found = LineFinder(search, judge, board).find(their_colour, encounter.turns, progress)
    best_first = sorted((each.line for each in found), key=lambda line: -line.expected_score)
    preparation = Preparation(
        names=person.names,
        colour=encounter.colour,
        board=board,
        games=tree.games(board),
        moves=tuple(tree.branches(board)),
        predicted=search.replies(board) if board.turn == their_colour else {},
        lines=tuple(best_first),
        pgn=pgn_of_lines(board, found, tree, person, their_colour),
        tree=tree,
        person=person.identities[0],
        imitation=imitation,
        incomplete=person.incomplete,
    )
    return preparation, person
