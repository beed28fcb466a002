"""Fits a model's constants for `report` and the puzzles' ratings. docs/maintaining.md gives the command."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from annchess.coach.constants import constants_of, weights_hash
from annchess.coach.graded import grade_person
from annchess.coach.grading import Grades
from annchess.coach.mistakes import situations_of
from annchess.coach.person import Person
from annchess.coach.puzzles.difficulty import difficulty_terms
from annchess.coach.report.calibration import calibrated, rating_steps
from annchess.coach.report.entry import kept_likelihoods
from annchess.coach.report.rating import (
    OPPONENT,
    OWN,
    Likelihoods,
    likeliest_rating,
    ratings_tried,
)
from annchess.coach.study import Study
from annchess.coach.topics import ALL_KINDS, SITUATIONS
from annchess.games.games import Games, Site, Speed
from annchess.games.notation.puzzles import Puzzle, read_puzzles
from annchess.games.pgn import load_games
from annchess.models.about import CoachConstants, PeerFit, PuzzleFit, RatingFit
from annchess.models.file import Model
from annchess.models.library import COACHING_PATH, load_model
from annchess.review.judging import played_out
from annchess.support.errors import AnnchessError, InputError
from annchess.support.files import claimed_outputs, write_whole
from annchess.support.runner import Runner, ThreadRunner

_GAMES_A_PERSON = 30
_BAND = 200
"""Rating points."""
_PEOPLE_A_BAND = 2
_LEAST_PLIES = 20
_FEWEST_PEOPLE = 5
"""On each scale."""
_GRADED_ONE_IN = 3
"""Of each person's games, for the peers' losses."""
_MOST_PUZZLES = 5000
_SLOPES = np.linspace(-0.2, 0.2, 201)
_SPREAD_OF_SLOPES = 0.03
_PRIOR_LOSS = 3.0
"""Points that are added to both sides of a ratio, which keeps that of a rare kind near 1."""
_LOSS_OF_AN_EVENT = 0.35


def _person(games: Games, seats: np.ndarray) -> Person:
    """Return the person who had these seats. A seat is twice a game's index, plus 1 for Black."""
    numbers, sides = np.divmod(seats, 2)
    taken = games.take(numbers)
    own = replace(taken, chosen=taken.mover_of_move() == sides[taken.game_of_move()])
    name = str(games.players.ravel()[seats[0]])
    return Person((name,), own, sides, numbers, tags=({},) * len(seats))


def people_in(games: Games, skipped: tuple[str, ...], random: np.random.Generator) -> Iterator[Person]:
    """Yield a few people, with some rated games each, for every site, speed and band of ratings.

    Nobody comes twice, and nobody whose name is in `skipped`.
    """
    names = games.players.ravel()
    bands = games.ratings.ravel().astype(np.int64) // _BAND
    is_whole = (games.ratings > 0).all(axis=1) & (np.diff(games.offsets) >= _LEAST_PLIES)
    is_usable = is_whole.repeat(2) & ~np.isin(names, skipped)
    speeds = np.where(games.sources == Site.FIDE, Speed.UNKNOWN, games.speeds)  # one pool over the board
    group_of_seat = np.column_stack([games.sources.repeat(2), speeds.repeat(2), bands])
    used = set()
    for group in np.unique(group_of_seat[is_usable], axis=0):
        seats = random.permutation(np.flatnonzero(is_usable & (group_of_seat == group).all(axis=1)))
        counts = Counter(names[seats].tolist())
        regulars = [name for name in counts if counts[name] >= _GAMES_A_PERSON and name not in used]
        for name in regulars[:_PEOPLE_A_BAND]:
            used.add(name)
            yield _person(games, seats[names[seats] == name][:_GAMES_A_PERSON])


def _fit_scale(
    site: Site, people: Sequence[Person], likelihoods: Sequence[Likelihoods], tried: np.ndarray
) -> tuple[tuple[float, float], np.ndarray]:
    """Fit the line from the likeliest rating to the true one, through the opponents of one site's people.

    `tried` are the model's ratings there. Returns the offset and slope, and float64[people, 2]: the squared
    error for OWN and OPPONENT, less what chance explains.
    """
    likeliest = []
    noise = []
    true = []
    for person, of_person in zip(people, likelihoods, strict=True):
        # People above the ratings tried would bend the line for everyone else.
        if person.site == site and person.ratings.mean() < tried[-1]:
            readings = [likeliest_rating(of_person, side, tried, seed=0) for side in (OWN, OPPONENT)]
            likeliest.append([reading.rating for reading in readings])
            noise.append([reading.variance for reading in readings])
            true.append(person.ratings.mean(axis=0))
    if len(true) < _FEWEST_PEOPLE:
        raise InputError(
            f"Too few {site.name.lower()} games. Give people of several ratings, with many each."
        )
    slope, offset = np.polyfit(np.array(likeliest)[:, OPPONENT], np.array(true)[:, OPPONENT], 1)
    errors = offset + slope * np.array(likeliest) - np.array(true)
    return (round(offset), round(float(slope), 3)), errors**2 - slope**2 * np.array(noise)


def fit_rating(people: Sequence[Person], likelihoods: Sequence[Likelihoods], model: Model) -> RatingFit:
    """Fit a line for each scale that the model knows, and the two spreads about the lines beyond chance.

    `likelihoods` are the `log_likelihoods` of each of the people.
    """
    lines = {}
    excesses = []
    for site in Site:
        tried = ratings_tried(model, site)
        if len(tried):
            lines[site.name.lower()], excess = _fit_scale(site, people, likelihoods, tried)
            excesses.append(excess)
    if not lines:  # the model ignores ratings, so a report estimates none
        return RatingFit(lines={}, pool=0, style=0)
    excess = np.concatenate(excesses)
    own_variance, pool_variance = np.maximum(excess.mean(axis=0), 0)
    style_variance = max(own_variance - pool_variance, 0)
    return RatingFit(
        lines=lines, pool=round(pool_variance**0.5), style=round(style_variance**0.5), people=len(excess)
    )


def _slope_likelihoods(own: np.ndarray, expected: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return float64[slopes]: the Poisson log-likelihood of each of _SLOPES, at its own best ratio.

    The arrays are float64[people]: their loss in one kind, what the model expects, and their `rating_steps`.
    """
    expected_by_slope = np.exp(np.outer(_SLOPES, steps)) @ expected + _PRIOR_LOSS
    return (_SLOPES * (own @ steps) - own.sum() * np.log(expected_by_slope)) / _LOSS_OF_AN_EVENT


def fit_kinds(own: np.ndarray, expected: np.ndarray, steps: np.ndarray) -> dict[str, tuple[float, float]]:
    """Return `PeerFit.kinds`, from float64[people, K] losses and expected ones, and their `rating_steps`.

    Each kind's slope is drawn towards that of all kinds together.
    """
    common = _SLOPES[_slope_likelihoods(own.sum(axis=1), expected.sum(axis=1), steps).argmax()]
    log_prior = -(((_SLOPES - common) / _SPREAD_OF_SLOPES) ** 2) / 2
    kinds = {}
    for kind, of_people, of_model in zip(ALL_KINDS, own.T, expected.T, strict=True):
        slope = _SLOPES[(_slope_likelihoods(of_people, of_model, steps) + log_prior).argmax()]
        ratio = (of_people.sum() + _PRIOR_LOSS) / (of_model @ np.exp(slope * steps) + _PRIOR_LOSS)
        kinds[kind] = (round(float(ratio), 2), round(float(slope), 3))
    return kinds


def fit_peers(people: Sequence[Person], graded: Sequence[Grades]) -> PeerFit:
    """Compare what the people lose with what the model expects of them: by kind, site, and situation."""
    ratings = [person.usual_rating() or 0 for person in people]
    is_online = np.array([person.site != Site.FIDE for person in people])
    for_kinds = is_online if is_online.any() else ~is_online
    mistakes = sum(grades.mistakes.sum() for grades in graded)
    fit = PeerFit(
        mistakes=round(float(mistakes / sum(grades.expected.sum() for grades in graded)), 2),
        moves=sum(len(grades.game) for grades in graded),
        kinds=fit_kinds(
            own=np.array([grades.own_loss.sum(axis=0) for grades in graded])[for_kinds],
            expected=np.array([grades.peer_loss.sum(axis=0) for grades in graded])[for_kinds],
            steps=np.array([rating_steps(rating) for rating in ratings])[for_kinds],
        ),
    )

    def ratio_left(so_far: PeerFit, picked: Sequence[np.ndarray]) -> float:
        """Return the loss for each point that a fit expects, in the moves that a mask a person picks."""
        own = expected = _PRIOR_LOSS
        for person, grades, rating, moves in zip(people, graded, ratings, picked, strict=True):
            own += grades.loss[moves].sum()
            expected += calibrated(grades, person, rating, so_far).peer_loss[moves].sum()
        return round(float(own / expected), 2)

    offline = [
        np.full(len(grades.game), not online) for grades, online in zip(graded, is_online, strict=True)
    ]
    fit = replace(fit, over_the_board=ratio_left(fit, offline))
    # Situations overlap, so each is fitted to what those before it leave.
    situations = list(map(situations_of, people, graded))
    for name in SITUATIONS:
        ratio = ratio_left(fit, [of_person[name] for of_person in situations])
        fit = replace(fit, situations={**fit.situations, name: ratio})
    return fit


def fit_puzzles(puzzles: Sequence[Puzzle], model: Model) -> PuzzleFit:
    """Fit the weights of `difficulty_terms` by least squares, stretched to the spread of the real ratings."""
    rated = [puzzle for puzzle in puzzles if puzzle.rating]
    rows = []
    for puzzle in rated:
        opponents_move, *solution = puzzle.moves
        rows.append(difficulty_terms(played_out(puzzle.board, [opponents_move]), solution, model))
    terms = np.array(rows)
    ratings = np.array([puzzle.rating for puzzle in rated], float)
    weights = np.linalg.lstsq(terms, ratings)[0]
    weights *= ratings.std() / (terms @ weights).std()
    weights[0] += ratings.mean() - (terms @ weights).mean()
    return PuzzleFit(weights=tuple(weights.round(1).tolist()), samples=len(rated))


def fit_constants(
    model: Model, people: Sequence[Person], puzzles: Sequence[Puzzle], kept: Collection[str], runner: Runner
) -> CoachConstants:
    """Fit a model's constants, on people with rated games and on puzzles with Lichess's ratings.

    The parts that are named in `kept` stay as they are. The games' searches are kept in the home, so a fit
    of another model on the same people is quicker.
    """
    if not people:
        raise InputError(f"Nobody has {_GAMES_A_PERSON} rated games at one speed and level. Give more games.")
    study = Study(sources=(), listener=lambda *_: None)
    constants = constants_of(model)
    if "puzzles" not in kept:
        constants = replace(constants, puzzles=fit_puzzles(puzzles, model))
    if "rating" not in kept:
        likelihoods = [
            kept_likelihoods(person, study, runner, model) for person in tqdm(people, mininterval=10)
        ]
        constants = replace(constants, rating=fit_rating(people, likelihoods, model))
    if "peers" not in kept:
        fewer_games = [person.take(slice(len(person) // _GRADED_ONE_IN)) for person in people]
        graded = [grade_person(person, study, runner, model) for person in tqdm(fewer_games, mininterval=10)]
        constants = replace(constants, peers=fit_peers(fewer_games, graded))
    return constants


@click.command(help=__doc__)
@click.argument("sources", metavar="PGN...", nargs=-1, required=True)
@click.option("--puzzles", metavar="CSV", help="Lichess's puzzles, with their ratings.")
@click.option(
    "--keep",
    "kept",
    multiple=True,
    type=click.Choice(["peers", "rating", "puzzles"]),
    help="Leave this part as it is.",
)
@click.option(
    "--games",
    type=click.IntRange(9, _GAMES_A_PERSON),
    default=_GAMES_A_PERSON,
    help="Of each person. Fewer are quicker.",
)
@click.option("--workers", type=click.IntRange(1), default=1, help="How many threads to use.")
@click.option(
    "--skip-player", "skipped", multiple=True, metavar="NAME", help="Keep this person for measuring."
)
@click.option("--model", "reference", metavar="MODEL", help="[default: the shipped model]")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="Where to save the model with its constants.  [default: the shipped model's coaching.json]",
)
@click.option("--replace", "may_replace", is_flag=True, help="Overwrite an --out that this did not write.")
def main(
    sources: tuple[str, ...],
    puzzles: str | None,
    kept: tuple[str, ...],
    games: int,
    workers: int,
    skipped: tuple[str, ...],
    reference: str | None,
    out: Path | None,
    may_replace: bool,
) -> None:
    """Fit the constants, print them, and save them in a copy of the model or beside the shipped one."""
    if reference and not out:
        raise click.UsageError("--model needs --out, for the copy of the model that holds its constants.")
    if not puzzles and "puzzles" not in kept:
        raise click.UsageError("Give --puzzles, or --keep puzzles.")
    try:
        with claimed_outputs("fit_coach", [out], may_replace, inputs=[*sources, *filter(None, [puzzles])]):
            model = load_model(reference)
            chosen = people_in(load_games(sources), skipped, np.random.default_rng(0))
            people = [person.take(slice(games)) for person in chosen]
            rated_puzzles = read_puzzles(puzzles, _MOST_PUZZLES) if puzzles else []
            constants = fit_constants(model, people, rated_puzzles, kept, ThreadRunner(workers))
            text = json.dumps(constants.to_json() | {"model": weights_hash(model)})
            click.echo(text)
            if out:
                replace(model, about=replace(model.about, coaching=constants)).save(out)
            else:
                write_whole(COACHING_PATH, f"{text}\n".encode())
    except AnnchessError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
