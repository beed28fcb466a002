"""`report`: grading a person's new games in tasks, drawing conclusions, and remembering them."""

import datetime
import functools
import logging
import time
from dataclasses import replace

import numpy as np

from annchess.coach import pupils
from annchess.coach.constants import weights_hash
from annchess.coach.game_cache import GameCache
from annchess.coach.graded import circumstances_key, grade_person, usual_context
from annchess.coach.person import Person
from annchess.coach.puzzles.decks import cards_due
from annchess.coach.report.history import GameFigures, History, figures_of
from annchess.coach.report.rating import Likelihoods, RatingEstimate, estimate_rating, log_likelihoods
from annchess.coach.report.report import PlayerReport, Reporter, is_enough
from annchess.coach.study import DEFAULT_GAMES, Study, map_batches
from annchess.games.pgn.reader import EVERYTHING
from annchess.games.pgn.selection import SPEEDS
from annchess.models.file import Model
from annchess.models.library import load_model
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.registry.identity import identity
from annchess.review.judge import started_judge
from annchess.review.sharing import SharedModel, share_model
from annchess.support.errors import AnnchessError
from annchess.support.runner import LazyRunner, Runner

log = logging.getLogger(__name__)

_RATED_GAMES = 60
"""How many of the newest games the rating is estimated from. More hardly narrow its interval."""


def _likelihoods_task(model: SharedModel, batch: Person) -> Likelihoods:
    """Return the `log_likelihoods` of a batch of a person's games."""
    return log_likelihoods(batch, model.load())


def kept_likelihoods(person: Person, study: Study, runner: Runner, model: Model) -> Likelihoods:
    """Return the `log_likelihoods` of games at one site, of which only those not seen before cost time."""
    kept = GameCache("ratings", weights_hash(model), model.about.elo_range)
    keys = [circumstances_key(person.take(slice(game, game + 1)), Context()) for game in range(len(person))]
    rows = [kept.get(key) for key in keys]
    missing = [game for game, row in enumerate(rows) if row is None]
    if missing:
        task = functools.partial(_likelihoods_task, share_model(runner, model, study.model))
        batches = map_batches(
            runner, task, person.take(np.array(missing)), "Estimating the rating", study.listener
        )
        found = Likelihoods.join(batches)
        for game, moves, log_sums in zip(missing, found.moves.tolist(), found.log_sums.tolist(), strict=True):
            rows[game] = [moves, log_sums]
            kept.put(keys[game], rows[game])
    return Likelihoods(np.array([moves for moves, _ in rows]), np.array([log_sums for _, log_sums in rows]))


def _rating_of(person: Person, study: Study, runner: Runner, model: Model) -> RatingEstimate:
    """Estimate the person's rating from their newest games at their usual site and speed."""
    if not is_enough(person):
        return RatingEstimate(None, None, None, person.site.name.lower())
    rated = person.take(person.usual).take(slice(_RATED_GAMES))
    return estimate_rating(rated, kept_likelihoods(rated, study, runner, model), model, study.seed)


def _players(study: Study) -> tuple[str, ...]:
    """Return the names that a study was given for the person."""
    return (study.players,) if isinstance(study.players, str) else tuple(study.players)


def resumed(study: Study) -> Study:
    """Return a study that names no games with those of a remembered person, as their last report had them.

    Filters and a number of games that are not the defaults take the place of the remembered ones.
    """
    pupil = pupils.pupil_called(_players(study))
    return replace(
        study,
        sources=pupil.sources,
        players=pupil.players,
        selection=pupil.selection if study.selection == EVERYTHING else study.selection,
        max_games=pupil.max_games if study.max_games == DEFAULT_GAMES else study.max_games,
    )


def _remember(
    study: Study, person: Person, report: PlayerReport, history: History, known: pupils.Pupil | None
) -> None:
    """Store the person with their report. Games that cannot be read again leave the earlier ones set up."""
    pupil = pupils.Pupil(
        id=report.pupil,
        name=report.name,
        site=person.site.name.lower(),
        updated=datetime.datetime.fromtimestamp(time.time(), datetime.UTC).isoformat(),
        sources=report.sources,
        players=_players(study),
        selection=study.selection,
        max_games=study.max_games,
        history=history,
    )
    if known and known.sources and not pupil.sources:
        pupil = replace(known, updated=pupil.updated, history=history)
    pupils.save_pupil(pupil, report)


def _with_the_week(
    study: Study, person: Person, reporter: Reporter, report: PlayerReport, figures: list[GameFigures]
) -> PlayerReport:
    """Return the report with what follows from the person's history, and remember both.

    If what is stored cannot be read or written, it is left as it is, and the report comes with a warning.
    """
    known = None
    is_readable = True
    try:
        known = pupils.find_pupil(report.pupil)
    except AnnchessError as error:
        is_readable = False
        log.warning("%s Until it is replaced or deleted, reports show no progress.", error)
    before = known.history if known else History()
    history = before.after_report(figures, [priority.topic for priority in report.priorities], time.time())
    comparable = history.at_speeds({game.speed for game in figures})
    report = replace(
        report,
        moments=reporter.moments({game.key for game in comparable.week()}),
        progress=comparable.progress(len(history.visits) > len(before.visits)) if known else None,
        trends=comparable.trends(),
    )
    try:
        report = replace(report, cards_due=cards_due(person.identities[0].site, person.identities[0].name))
    except AnnchessError as error:
        log.warning("%s", error)
    try:
        if is_readable:
            _remember(study, person, report, history, known)
    except AnnchessError as error:
        log.warning("%s The next report will not know of this one.", error)
    return report


def report_on(study: Study, workers: LazyRunner) -> PlayerReport:
    """Draw up a plan from a person's newest games, and show their progress. The judge only checks examples.

    A study that names no games is `resumed`.
    """
    if isinstance(study.sources, tuple | list) and not study.sources:
        study = resumed(study)
    model = load_model(study.model)
    policy_of(model)  # refuses a model that predicts no moves, before any download
    judge_spec = study.judge_spec()
    with started_judge(judge_spec, study.seed) as judge:
        person = study.load_person()
        sources = pupils.lasting_names(study.sources)
        with workers as runner:
            rating = _rating_of(person, study, runner, model)
            grades = grade_person(person, study, runner, model, usual_context(person, model, rating.estimate))
        if study.listener:
            study.listener("Checking the examples", 1.0)
        verdicts = GameCache("verdicts", identity(judge_spec), study.seed)
        reporter = Reporter(person, grades, rating, model, judge, verdicts)
        speeds = tuple(name for name, speed in SPEEDS.items() if speed in study.selection.speeds)
        report = replace(
            reporter.report(study.seed), pupil=pupils.id_of(person), sources=sources, speeds=speeds
        )
        return _with_the_week(study, person, reporter, report, figures_of(person, grades))
