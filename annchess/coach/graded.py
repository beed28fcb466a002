"""A person's grades: those that are kept from earlier runs, and the rest worked out in tasks."""

import functools
import hashlib
import itertools
from collections.abc import Sequence

import numpy as np

from annchess.coach.constants import weights_hash
from annchess.coach.game_cache import GameCache
from annchess.coach.grading import GameGrades, Grader, Grades, Searches, contexts_for
from annchess.coach.person import Person
from annchess.coach.screen import Screen, screen_version
from annchess.coach.study import GAMES_PER_TASK, Study
from annchess.models.file import Model
from annchess.models.library import load_model
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.review.peers import unrated_context
from annchess.review.sharing import SharedModel, share_model
from annchess.support.progress import Progress
from annchess.support.runner import Runner

_RULES = 1
"""Raise it when a change in the code changes what is stored for a game."""


def _grading_task(
    model: SharedModel, usual: Context, seed: int, batch: Sequence[tuple[Person, Searches]]
) -> list[tuple[GameGrades, Searches]]:
    """Grade some single games, each with its searches so far. Returns their grades and searches."""
    # The look-ahead would take longer than all the rest.
    grader = Grader(Screen(), policy_of(model.load(), lookahead=False), usual, seed)
    graded = []
    for one_game, earlier in batch:
        searches = dict(earlier)
        graded.append((grader.grade(one_game, searches), searches))
    return graded


def usual_context(person: Person, model: Model, estimate: int | None = None) -> Context:
    """Return the rating at which to grade the games in which the person has none.

    That is their usual one, or else the `estimate` from their moves, or else that of a club player.
    """
    rating = person.usual_rating() or estimate
    # Rounded, so that kept grades outlast a small change in it.
    return Context(max(round(rating, -2), 100), person.site) if rating else unrated_context(model)


def circumstances_key(one_game: Person, usual: Context) -> str:
    """Return a key for a person's only game, which changes with its ratings, clocks and chosen moves too."""
    games = one_game.games
    parts = (contexts_for(games, usual), games.chosen, games.clocks, np.nan_to_num(games.time_controls))
    circumstances = hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()[:16]
    return f"{one_game.key(0)}-{circumstances}"


def grade_person(
    person: Person, study: Study, runner: Runner, model: Model | None = None, usual: Context | None = None
) -> Grades:
    """Return the grades of all the person's games, of which only those not graded before cost time.

    `model` is the study's, if it is loaded already, and `usual` is by default the `usual_context`. Each game
    is kept as it is finished. Its searches are kept apart, so that another model needs few new ones.
    """
    model = model or load_model(study.model)
    usual = usual or usual_context(person, model)
    kept_searches = GameCache("searches", _RULES, screen_version())
    kept_grades = GameCache("grades", _RULES, screen_version(), weights_hash(model), study.seed)
    singles = [person.take(slice(game, game + 1)) for game in range(len(person))]
    keys = [circumstances_key(one_game, usual) for one_game in singles]
    graded = [kept_grades.get(key) for key in keys]
    missing = [game for game, grades in enumerate(graded) if grades is None]
    if missing:
        task = functools.partial(_grading_task, share_model(runner, model, study.model), usual, study.seed)
        batches = (
            [
                (singles[game], kept_searches.get(person.key(game)) or {})
                for game in missing[first:][:GAMES_PER_TASK]
            ]
            for first in range(0, len(missing), GAMES_PER_TASK)
        )
        with Progress("Grading the new games", len(missing), "games", listener=study.listener) as progress:
            results = itertools.chain.from_iterable(runner.map(task, batches, progress, len))
            for game, (grades, searches) in zip(missing, results, strict=True):
                graded[game] = grades
                kept_searches.put(person.key(game), searches)
                kept_grades.put(keys[game], grades)
    return Grades.of_games(graded)
