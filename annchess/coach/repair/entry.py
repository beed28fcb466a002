"""`repair`: from a person's games, and any repertoire, to the repairs of their openings and the drills."""

import bisect
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import get_args

import chess

from annchess.coach.opening_tree import OpeningTree, recent_context
from annchess.coach.openings import opening_of
from annchess.coach.person import Person
from annchess.coach.repair.chapters import RepertoireFile
from annchess.coach.repair.departures import check_games
from annchess.coach.repair.drills import add_to_deck, repair_cards, repertoire_cards
from annchess.coach.repair.leaks import MOST_POSITIONS, Leak, LeakFinder
from annchess.coach.repair.remedies import Mender, stronger_than
from annchess.coach.repair.repairs import chapter_of, repair_of
from annchess.coach.repair.repertoire import repertoires_in
from annchess.coach.repair.results import Leaver, OpeningRecord, OpeningRepairs, Repair
from annchess.coach.repair.verdicts import keeping_verdicts
from annchess.coach.study import Study
from annchess.models.library import load_model
from annchess.players.ratings import rating_text
from annchess.policies.by_recipe import policy_of
from annchess.review.judge import started_judge
from annchess.support.errors import InputError, WriteError
from annchess.support.progress import Progress, ProgressListener
from annchess.support.text import counted

log = logging.getLogger(__name__)

REPAIR_GAMES = 1000
"""How many of the person's newest games are taken. Older ones show the openings that they used to play."""
_MOST_REPAIRS = 12


def _trees_of(person: Person, only: chess.Color | None) -> dict[chess.Color, OpeningTree]:
    """Return the tree of the person's games with each colour, or `only` one. Raises InputError for none."""
    trees = {}
    for colour in chess.COLORS if only is None else [only]:
        has_colour = person.sides == (colour == chess.BLACK)
        trees[colour] = OpeningTree(person.take(has_colour & person.from_the_start))
    if not any(len(tree.person) for tree in trees.values()):
        with_colour = "" if only is None else f" with {chess.COLOR_NAMES[only].title()}"
        raise InputError(f"{person.names[0]} has no game{with_colour} from the usual starting position.")
    return trees


def _costliest_leaks(menders: Mapping[chess.Color, Mender], listener: ProgressListener | None) -> list[Leak]:
    """Return as many leaks as there is room to repair, of all colours, the costliest first."""
    finders = {
        colour: LeakFinder(mender.tree, colour, mender.judge, mender.repertoire)
        for colour, mender in menders.items()
    }
    total = len(finders) * MOST_POSITIONS
    with Progress("Following your lines", total, "positions", listener=listener) as progress:
        suspects = [suspect for finder in finders.values() for suspect in finder.suspects(progress)]
    leaks: list[Leak] = []
    with Progress("Checking your moves", _MOST_REPAIRS, "lines", listener=listener) as progress:
        for suspect in sorted(suspects, key=lambda suspect: -suspect.total_loss):
            is_full = len(leaks) >= _MOST_REPAIRS
            if is_full and suspect.total_loss < leaks[_MOST_REPAIRS - 1].total_loss:
                break
            leak = finders[suspect.board.turn].leak_at(suspect)
            if leak:
                bisect.insort(leaks, leak, key=lambda each: -each.total_loss)
                progress.advance(0 if is_full else 1)
    return leaks[:_MOST_REPAIRS]


def _records(tree: OpeningTree, colour: chess.Color, leaks: Iterable[Leak]) -> list[OpeningRecord]:
    """Return the person's record in each family of openings that they have played with a colour."""
    wrong = {game for leak in leaks if leak.board.turn == colour for game in leak.games}
    games_by_family = defaultdict(list)
    for game in range(len(tree.person)):
        games_by_family[opening_of(tree.person.games.line(game))].append(game)
    name = chess.COLOR_NAMES[colour]
    return [
        OpeningRecord(name, family, len(games), tree.score(games), len(wrong.intersection(games)))
        for family, games in games_by_family.items()
        if family
    ]


def _summary(repairs: Sequence[Repair], games: int) -> str:
    """Return a sentence or two on how many of the games the repairs would have changed."""
    studied = counted(games, "game")
    if not repairs:
        return f"In {studied}, no line that you still play went wrong twice in one place."
    affected = len({link.game for repair in repairs for link in repair.games})
    places = "one position" if len(repairs) == 1 else f"one of {len(repairs)} positions"
    return f"In {affected:,} of {studied}, you went wrong in {places} that you can learn."


def repair_openings(
    person: Person, study: Study, only: chess.Color | None, files: Sequence[RepertoireFile]
) -> OpeningRepairs:
    """Find where the person's lines go wrong with both colours, or `only` one, and add drills to their deck.

    With the `files` of a repertoire, also find where each game left it.
    """
    trees = _trees_of(person, only)
    games = sum(len(tree.person) for tree in trees.values())
    repertoires = repertoires_in(files, trees)
    model = load_model(study.model)
    context = recent_context(person, model)
    stronger = stronger_than(context)
    level = (
        f"players at {rating_text(stronger.elo, stronger.site.name.lower())}" if stronger.elo else "players"
    )
    identity = person.identities[0]
    spec = study.judge_spec()
    with (
        started_judge(spec, study.seed) as fresh_judge,
        keeping_verdicts(fresh_judge, spec, identity) as judge,
    ):
        menders = {
            colour: Mender(tree, judge, policy_of(model), context, repertoires.get(colour))
            for colour, tree in trees.items()
        }
        leaks = _costliest_leaks(menders, study.listener)
        repairs = []
        checks = {}
        steps = len(leaks) + len(repertoires)
        with Progress("Choosing better moves", steps, "lines", listener=study.listener) as progress:
            for leak in leaks:
                repairs.append(repair_of(leak, menders[leak.board.turn], level, games))
                progress.advance()
            for colour in sorted(repertoires, reverse=True):
                checks[colour] = check_games(menders[colour])
                progress.advance()

    cards = repair_cards(repairs)
    for colour, check in checks.items():
        cards += repertoire_cards(repertoires[colour], trees[colour], check.departures)
    deck = None
    try:
        deck = add_to_deck(identity, cards, repertoires) if cards else None
    except WriteError as error:
        log.warning("%s So the drills are not kept.", error)
    records = [record for colour, tree in trees.items() for record in _records(tree, colour, leaks)]
    departures = [departure for check in checks.values() for departure in check.departures]
    departures.sort(key=lambda departure: (get_args(Leaver).index(departure.by), -departure.count))
    by_game = [game for check in checks.values() for game in check.games]
    newest_first = {number: place for place, number in enumerate(person.numbers.tolist())}
    return OpeningRepairs(
        person=identity,
        games=games,
        level=level,
        summary=_summary(repairs, games),
        openings=tuple(sorted(records, key=lambda record: -record.games)),
        repairs=tuple(repairs),
        repertoires=tuple(check.summary for check in checks.values()),
        departures=tuple(departures),
        game_departures=tuple(sorted(by_game, key=lambda each: newest_first[each.link.game])),
        cards=tuple(cards),
        deck=deck,
        pgn="".join(map(chapter_of, repairs)),
        incomplete=person.incomplete,
    )
