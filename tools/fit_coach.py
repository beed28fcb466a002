"""Fits a model's constants for `report` and the puzzles' ratings. docs/coach.md gives the command."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from tqdm import tqdm

from annchess.coach.constants import weights_hash
from annchess.coach.graded import grade_person
from annchess.coach.person import Person
from annchess.coach.puzzles.difficulty import difficulty_terms
from annchess.coach.report.rating import (
    OPPONENT,
    OWN,
    Likelihoods,
    likeliest_rating,
    log_likelihoods,
    ratings_tried,
)
from annchess.coach.study import Study
from annchess.games.games import Games, Site, Speed
from annchess.games.notation.puzzles import Puzzle, read_puzzles
from annchess.games.pgn import load_games
from annchess.models.about import CoachConstants, PeerFit, PuzzleFit, RatingFit
from annchess.models.file import Model
from annchess.models.library import COACHING_PATH, load_model
from annchess.review.judging import played_out
from annchess.support.errors import AnnchessError, InputError
from annchess.support.files import claimed_outputs, write_whole
from annchess.support.runner import ThreadRunner

_GAMES_A_PERSON = 30
_BAND = 200
"""Rating points."""
_PEOPLE_A_BAND = 2
_LEAST_PLIES = 20
_FEWEST_PEOPLE = 5
"""On each scale."""
_GRADED_GAMES = 2
"""Of each person's games, for the peers' rate of mistakes."""
_MOST_PUZZLES = 5000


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


def fit_peers(people: Sequence[Person], model: Model) -> PeerFit:
    """Count how many mistakes the people make for each that the model expects of them."""
    study = Study(sources=(), listener=lambda *_: None)
    graded = [
        grade_person(person.take(slice(_GRADED_GAMES)), study, ThreadRunner(), model) for person in people
    ]
    ratio = sum(grades.mistakes.sum() for grades in graded) / sum(grades.expected.sum() for grades in graded)
    return PeerFit(mistakes=round(float(ratio), 2), moves=sum(len(grades.game) for grades in graded))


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


def fit_constants(model: Model, people: Sequence[Person], puzzles: Sequence[Puzzle]) -> CoachConstants:
    """Fit all of a model's constants, on people with rated games and on puzzles with Lichess's ratings."""
    if not people:
        raise InputError(f"Nobody has {_GAMES_A_PERSON} rated games at one speed and level. Give more games.")
    difficulty = fit_puzzles(puzzles, model)
    likelihoods = [log_likelihoods(person, model) for person in tqdm(people, mininterval=10)]
    rating = fit_rating(people, likelihoods, model)
    return CoachConstants(rating=rating, peers=fit_peers(people, model), puzzles=difficulty)


@click.command(help=__doc__)
@click.argument("sources", metavar="PGN...", nargs=-1, required=True)
@click.option("--puzzles", required=True, metavar="CSV", help="Lichess's puzzles, with their ratings.")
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
    puzzles: str,
    skipped: tuple[str, ...],
    reference: str | None,
    out: Path | None,
    may_replace: bool,
) -> None:
    """Fit the constants, print them, and save them in a copy of the model or beside the shipped one."""
    if reference and not out:
        raise click.UsageError("--model needs --out, for the copy of the model that holds its constants.")
    try:
        with claimed_outputs("fit_coach", [out], may_replace, inputs=[*sources, puzzles]):
            model = load_model(reference)
            people = list(people_in(load_games(sources), skipped, np.random.default_rng(0)))
            constants = fit_constants(model, people, read_puzzles(puzzles, _MOST_PUZZLES))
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
