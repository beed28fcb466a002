"""`prepare`: choosing the model that stands in for a person, and searching for lines against them."""

import logging
from dataclasses import dataclass, replace

import chess

from annchess.coach.person import Person
from annchess.coach.prepare.expectimax import Expectimax
from annchess.coach.prepare.lines import LineFinder
from annchess.coach.prepare.preparation import Preparation, pgn_of_lines
from annchess.coach.prepare.repertoire import Repertoire
from annchess.coach.screen import SCREEN
from annchess.coach.study import Study
from annchess.games.notation import parse_moves
from annchess.models.file import Model
from annchess.models.library import load_model, saved_imitation
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.registry.players import build_player
from annchess.review.judge import started_judge
from annchess.review.peers import unrated_context
from annchess.support.errors import InputError, UsageError
from annchess.support.progress import Progress

log = logging.getLogger(__name__)

DEFAULT_TURNS = 4
_RECENT_GAMES = 50
"""How many of the person's newest games give the rating at which the model predicts their moves."""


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
        if self.colour not in ("white", "black"):
            raise UsageError(f"colour must be white or black, not {self.colour!r}.")
        if self.turns < 1:
            raise UsageError(f"turns must be at least 1, not {self.turns}.")

    def board(self) -> chess.Board:
        """Return a board on which `moves` have been played. Raises MoveError if one cannot be."""
        board = chess.Board()
        for move in parse_moves(board, self.moves):
            board.push(move)
        return board


def _context_of(person: Person, model: Model) -> Context:
    """Return the person's recent rating, site and speed, against an equal. Unrated, it is the model's."""
    rating = person.usual_rating(_RECENT_GAMES)
    if rating:
        return Context(rating, person.site, person.speed, rating)
    return replace(unrated_context(model), speed=person.speed)


def prepare_against(study: Study, encounter: Encounter) -> Preparation:
    """Find what a person plays in the encounter's position, and the lines that score best against that.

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
        repertoire = Repertoire(with_colour)
        search = Expectimax(repertoire, policy_of(model), _context_of(person, model), screen.choose)
        with Progress("Looking for lines", 100, "%", listener=study.listener) as progress:
            found = LineFinder(search, judge, board).find(their_colour, encounter.turns, progress)
    best_first = sorted((each.line for each in found), key=lambda line: -line.expected_score)
    return Preparation(
        names=person.names,
        colour=encounter.colour,
        board=board,
        games=repertoire.games(board),
        moves=tuple(repertoire.branches(board)),
        predicted=search.replies(board) if board.turn == their_colour else {},
        lines=tuple(best_first),
        pgn=pgn_of_lines(board, found, repertoire, person, their_colour),
        repertoire=repertoire,
        person=person.identities[0],
        imitation=imitation,
        incomplete=person.incomplete,
    )
