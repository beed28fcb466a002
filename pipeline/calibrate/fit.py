"""From the errors and concessions of one scale's bands to its curve of strengths.

The fit is a search over a grid of log temperatures and cares, each of which is a straight line in the rating.
"""

from collections.abc import Sequence

import numpy as np

from annchess.advisor.sparring.levels import STRENGTHS
from annchess.advisor.sparring.strength import Curve, Strength
from annchess.pipeline.calibrate.bands import Band
from annchess.pipeline.calibrate.concessions import Concessions
from annchess.pipeline.calibrate.errors import FIGURES, MEAN_LOSS, Errors

_LOG_TEMPERATURES = np.linspace(np.log(0.3), np.log(2.7), 45)
_CARES = np.linspace(0, 12, 13)
# How far each is expected to be from 0, which draws moves just as the model predicts them.
_USUAL_LOG_TEMPERATURE = 0.3
_USUAL_CARE = 6.0
# Slopes of the logarithm of people's mean loss, for each rating point.
_FLATTEST_SLOPE = -0.0002
_USUAL_SLOPE = -0.0005
_FEWEST_TURNS = 200
_UNSPREAD = 1900
"""`spread` leaves the strengths up to this as fitted. Spread out, the weak ones blunder too often."""
_RATING_STEP = 100


def _figures_on_grid(errors: Errors) -> np.ndarray:
    """Return float64[temperatures, cares, FIGURES]: the model's figures at each point of the grid."""
    figures = np.empty((len(_LOG_TEMPERATURES), len(_CARES), len(FIGURES)))
    for row, temperature in enumerate(np.exp(_LOG_TEMPERATURES)):
        for column, care in enumerate(_CARES):
            figures[row, column] = errors.expected(temperature, care)
    return figures


def _costs(errors: Errors, grid_figures: np.ndarray) -> np.ndarray:
    """Return float64[temperatures, cares]: how badly the model's figures on the grid match the people's.

    The cost is the squared distance in standard errors, plus a prior for playing as the model predicts.
    """
    count = len(errors.people)
    variances = (errors.people.var(axis=0) + 1 / count) / count
    distances = ((grid_figures - errors.people.mean(axis=0)) ** 2 / variances).sum(axis=-1)
    prior = np.add.outer((_LOG_TEMPERATURES / _USUAL_LOG_TEMPERATURE) ** 2, (_CARES / _USUAL_CARE) ** 2)
    return distances + prior


def _indices_along(lines: np.ndarray, place: float) -> np.ndarray:
    """Return int[n]: the grid index at `place`, from 0 to 1, along n lines whose ends are int[2, n]."""
    first, last = lines
    return np.rint(first + place * (last - first)).astype(int)


def _cheapest_lines(costs: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the log temperature at the lowest and highest band, then the care at both, as two float64[2].

    These are the ends of the straight lines with the least sum of `costs`, which is [bands, temperatures,
    cares]. `places` puts each band between 0 and 1. A band's own best would follow the noise of its sample,
    and so could be weaker than the band below.
    """
    temperature_lines = np.indices((len(_LOG_TEMPERATURES),) * 2).reshape(2, -1)
    care_lines = np.indices((len(_CARES),) * 2).reshape(2, -1)
    totals = np.zeros((temperature_lines.shape[1], care_lines.shape[1]))
    for cost, place in zip(costs, places, strict=True):
        totals += cost[np.ix_(_indices_along(temperature_lines, place), _indices_along(care_lines, place))]
    temperature_line, care_line = np.unravel_index(totals.argmin(), totals.shape)
    return _LOG_TEMPERATURES[temperature_lines[:, temperature_line]], _CARES[care_lines[:, care_line]]


def _loss_slope(ratings: np.ndarray, errors: Sequence[Errors]) -> float:
    """Return the change in the logarithm of people's mean loss for each rating point, which is negative."""
    if len(ratings) == 1:
        return _USUAL_SLOPE
    log_losses = np.log([band.people[:, MEAN_LOSS].mean() + 1e-4 for band in errors])
    return min(np.polyfit(ratings, log_losses, 1)[0], _FLATTEST_SLOPE)


def _stretched(rating: float) -> float:
    """Map STRENGTHS to a range as wide, with most of it at the top, where fewer errors win fewer games."""
    lowest, highest = STRENGTHS
    return (rating - lowest) ** 2 / (highest - lowest)


def _with_loss_changed(log_temperature: float, change: float, mean_losses: np.ndarray) -> float:
    """Return the log temperature whose log mean loss is `change` more than that of `log_temperature`.

    `mean_losses` holds the model's mean loss at each of _LOG_TEMPERATURES.
    """
    # Interpolating backwards needs values that strictly rise.
    log_losses = np.maximum.accumulate(np.log(mean_losses + 1e-6)) + 1e-9 * np.arange(len(mean_losses))
    wanted = np.interp(log_temperature, _LOG_TEMPERATURES, log_losses) + change
    return float(np.interp(wanted, log_losses, _LOG_TEMPERATURES))


def _chances_of_conceding(
    rating: float, band_ratings: np.ndarray, concessions: Sequence[Concessions]
) -> list[float]:
    """Return the chance of conceding on a turn at `rating`, for each situation that `Concessions` counts.

    It is interpolated between the bands that had enough such turns, and is 0 if none had.
    """
    turns_by_situation = np.array([band.turns for band in concessions]).T
    conceded_by_situation = np.array([band.conceded for band in concessions]).T
    chances = []
    for turns, conceded in zip(turns_by_situation, conceded_by_situation, strict=True):
        known = turns >= _FEWEST_TURNS
        chance = np.interp(rating, band_ratings[known], conceded[known] / turns[known]) if known.any() else 0
        chances.append(round(float(chance), 4))
    return chances


def fit_curve(
    bands: Sequence[Band], errors: Sequence[Errors], concessions: Sequence[Concessions], spread: float
) -> Curve:
    """Return one scale's strengths, given its bands, weakest first, with the errors and concessions of each.

    Beyond the bands, the temperature continues the people's trend in mean loss. `spread` sets the highest
    strengths further apart.
    """
    ratings = np.array([band.rating for band in bands], float)
    lowest, highest = ratings[0], ratings[-1]
    span = max(highest - lowest, 1)
    grid_figures = np.array([_figures_on_grid(band) for band in errors])
    costs = np.array([_costs(band, figures) for band, figures in zip(errors, grid_figures, strict=True)])
    log_temperature_ends, care_ends = _cheapest_lines(costs, (ratings - lowest) / span)
    slope = _loss_slope(ratings, errors)

    points = []
    for rating in range(STRENGTHS[0], STRENGTHS[1] + 1, _RATING_STEP):
        elo = min(max(rating, lowest), highest)
        place = (elo - lowest) / span
        log_temperature = float(np.interp(place, (0, 1), log_temperature_ends))
        care = float(np.interp(place, (0, 1), care_ends))

        nearest_band = np.abs(ratings - elo).argmin()
        nearest_care = np.abs(_CARES - care).argmin()
        mean_losses = grid_figures[nearest_band, :, nearest_care, MEAN_LOSS]
        spread_points = (spread - 1) * max(_stretched(rating) - _stretched(_UNSPREAD), 0)
        further_points = rating - elo + spread_points
        log_temperature = _with_loss_changed(log_temperature, slope * further_points, mean_losses)

        *resigns, offers_draw = _chances_of_conceding(rating, ratings, concessions)
        point = Strength(
            rating=rating,
            elo=float(elo),
            temperature=round(float(np.exp(log_temperature)), 3),
            care=round(care, 2),
            resigns=tuple(resigns),
            offers_draw=offers_draw,
        )
        points.append(point)
    return Curve(bands[0].speed, points)
