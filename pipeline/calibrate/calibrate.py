"""Fitting a model's strengths to some games, or checking them. The judge may run on a cluster."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from annchess.advisor.sparring.levels import STRENGTHS
from annchess.advisor.sparring.strength import Curve, Strength, curves_of, with_curves
from annchess.games.games import Games
from annchess.models.file import Model
from annchess.pipeline.calibrate.bands import BAND_WIDTH, FIRST_PLY, Band, bands_in, fewest_moves
from annchess.pipeline.calibrate.concessions import concessions_in
from annchess.pipeline.calibrate.errors import FIGURES, Errors, choices_in, judge_choices
from annchess.pipeline.calibrate.fit import fit_curve
from annchess.players.ratings import rating_text
from annchess.players.spec import Spec
from annchess.registry.sharing import SharedSpec, sharing_players
from annchess.support.errors import InputError, ModelError, UsageError
from annchess.support.progress import Progress
from annchess.support.runner import LazyRunner, Runner

_POSITIONS_PER_TASK = 100


@dataclass(frozen=True, kw_only=True)
class CalibrateSettings:
    """What `calibrate` does, apart from where it runs."""

    judge: Spec
    """The player that scores the moves."""
    fit: bool
    """Whether the games' scales are fitted anew. If not, the stored strengths are only measured."""
    positions: int = 2000
    """The size of each band's sample."""
    spread: float = 1.0
    """How much further apart the high strengths are set than the people's errors say."""
    seed: int = 0


@dataclass(frozen=True)
class Comparison:
    """The FIGURES of a band's people, and of the model at their strength in the same positions."""

    scale: str
    speed: str
    rating: int
    positions: int
    people: dict[str, float]
    model: dict[str, float]

    @staticmethod
    def of(band: Band, errors: Errors, strength: Strength) -> "Comparison":
        """Compare the people of `band`, whose judged positions are `errors`, with the model at `strength`."""
        people = errors.people.mean(axis=0)
        model = errors.expected(strength.temperature, strength.care)
        return Comparison(
            scale=band.scale,
            speed=band.speed,
            rating=band.rating,
            positions=len(band.moves),
            people=dict(zip(FIGURES, people.tolist(), strict=True)),
            model=dict(zip(FIGURES, model.tolist(), strict=True)),
        )


@dataclass(frozen=True)
class _Examiner:
    """Finds the errors of the people in some games, and those of a model in the same positions."""

    model: Model
    games: Games
    runner: Runner
    judge: SharedSpec
    random: np.random.Generator

    def errors_in(self, band: Band, elo: int) -> Errors:
        """Predict the band's sample here, at the rating `elo`, and have the runner's workers judge it."""
        name = rating_text(band.rating, band.scale)
        parts = []
        with Progress(f"Predicting {name}", len(band.moves), "positions") as progress:
            for first in range(0, len(band.moves), _POSITIONS_PER_TASK):
                moves = band.moves[first : first + _POSITIONS_PER_TASK]
                parts.append(choices_in(self.games, moves, self.model, elo, self.random))
                progress.advance(len(moves))
        with Progress(f"Judging {name}", len(band.moves), "positions") as progress:
            verdicts = list(
                self.runner.map(functools.partial(judge_choices, self.judge), parts, progress, len)
            )
        return Errors.of(list(itertools.chain(*parts)), list(itertools.chain(*verdicts)))


def _measurable(bands: Sequence[Band], curves: Mapping[str, Curve]) -> list[Band]:
    """Return the bands that have a stored strength to be compared with, or raise UsageError if none has."""
    calibrated = [band for band in bands if band.scale in curves]
    if not calibrated:
        raise UsageError("The model is not calibrated for these games' ratings. Give --out to fit it.")
    lowest, highest = STRENGTHS
    in_range = [band for band in calibrated if lowest <= band.rating <= highest]
    if not in_range:
        raise UsageError(f"Strengths run from {lowest} to {highest}, and no band of these games lies there.")
    return in_range


def calibrate(
    model: Model, games: Games, settings: CalibrateSettings, workers: LazyRunner
) -> tuple[Model, list[Comparison]]:
    """Return the model with strengths fitted to the games, and how it then errs beside each band's people.

    The model keeps its strengths on other rating scales, and without `settings.fit` it keeps all.
    """
    if not model.about.elo_range:
        raise ModelError("This model ignores ratings, so it has no strengths. Give a `standard` model.")
    random = np.random.default_rng(settings.seed)
    curves = curves_of(model)
    bands = list(bands_in(games, settings.positions, random))
    if not bands:
        raise InputError(
            f"No band of {BAND_WIDTH} rating points has {fewest_moves(settings.positions):,} moves after ply "
            f"{FIRST_PLY}. Give more rated games, or lower --positions."
        )
    if not settings.fit:
        bands = _measurable(bands, curves)

    comparisons = []
    with workers as runner, sharing_players(runner, [settings.judge]) as (judge,):
        examiner = _Examiner(model, games, runner, judge, random)
        for scale, of_scale in itertools.groupby(bands, key=lambda band: band.scale):
            scale_bands = list(of_scale)
            errors = []
            for band in scale_bands:
                elo = band.rating if settings.fit else round(curves[scale].at(band.rating).elo)
                errors.append(examiner.errors_in(band, elo))
            if settings.fit:
                concessions = [concessions_in(games.take(band.games), random) for band in scale_bands]
                curves[scale] = fit_curve(scale_bands, errors, concessions, settings.spread)
            for band, band_errors in zip(scale_bands, errors, strict=True):
                comparisons.append(Comparison.of(band, band_errors, curves[scale].at(band.rating)))
    return with_curves(model, curves), comparisons
