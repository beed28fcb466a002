"""`puzzles`: from a person's games to their cards."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from annchess.coach.constants import fitted_constants
from annchess.coach.graded import grade_person, usual_context
from annchess.coach.grading import STRONGER_BY
from annchess.coach.mistakes import Mistake, mistakes_of
from annchess.coach.person import Person
from annchess.coach.puzzles import decks
from annchess.coach.puzzles.cards import Card
from annchess.coach.puzzles.choice import FINDABLE, Moment, moments_to_judge
from annchess.coach.puzzles.files import PuzzleSet
from annchess.coach.puzzles.lichess import lichess_cards
from annchess.coach.puzzles.making import Order, cards_for
from annchess.coach.puzzles.playouts import against
from annchess.coach.puzzles.themes import match_theme, theme_named
from annchess.coach.study import Study
from annchess.coach.topics import KINDS
from annchess.games.sources.inputs import find_sources
from annchess.games.sources.records import FilePath
from annchess.kernel.convert import encode, line_of
from annchess.models.file import Model
from annchess.models.library import load_model
from annchess.policies.by_recipe import policy_of
from annchess.policies.context import Context
from annchess.support.runner import LazyRunner

_TOPICS_TO_TOP_UP = 3
_USUAL_RATING = 1500


@dataclass(frozen=True)
class Wanted:
    """Which cards to make."""

    drills: bool = False
    """Whether to add the cards that accept any good move, and positions to play out."""
    theme: str | None = None
    top_up: FilePath | None = None
    """A file of Lichess's puzzles."""

    def checked(self) -> "Wanted":
        """Return this with the theme's proper spelling. Raises UsageError or InputError for a wrong name."""
        if self.top_up is not None:
            find_sources(self.top_up)
        if self.theme is None:
            return self
        if self.top_up is not None:  # The file may have themes that no explanation names.
            return replace(self, theme=match_theme(self.theme) or self.theme)
        return replace(self, theme=theme_named(self.theme))


def _is_findable(card: Card, model: Model, usual: Context) -> bool:
    """Return whether a card is within reach. The mistake may be easy to avoid, and the good moves hard."""
    if card.kind != "better":
        return True
    board = card.board()
    stronger = replace(usual, elo=usual.elo + STRONGER_BY) if usual.elo else usual
    prediction = policy_of(model, lookahead=False).predict_one(line_of(board), stronger)
    return sum(prediction.probability_of(encode(move, board.turn)) for move in card.accepted) >= FINDABLE


def _placed(card: Card, moment: Moment, person: Person, usual: Context) -> Card:
    """Return a card with all that it takes from the game in which its moment arose."""
    card = replace(
        card,
        themes=tuple(dict.fromkeys([*card.themes, *moment.situations])),
        game=int(person.numbers[moment.game]),
        tags=person.headers(moment.game),
        url=person.url(moment.game),
    )
    if card.kind != "playout":
        return card
    if moment.played:
        result = "lost" if person.scores[moment.game] == 0 else "only drew"
        text = f"In the game you played {card.board().san(moment.played)}, and {result}."
    else:
        text = "In the game your time ran out here."
    card = replace(card, played=moment.played, text=text)
    return against(card, usual.elo or _USUAL_RATING, usual.site.name.lower())


def _without_repeats(made: Sequence[tuple[Moment, Card]]) -> list[tuple[Moment, Card]]:
    """Return the first card of each position, and of each chance that stayed on the board for some moves."""
    seen: set[object] = set()
    distinct = []
    for moment, card in made:
        chance = (moment.game, card.threats[:1] or card.solution[:1])
        if seen.isdisjoint((card.id, chance)):
            distinct.append((moment, card))
        seen.update((card.id, chance))
    return distinct


def _costliest_kinds(mistakes: Sequence[Mistake]) -> list[str]:
    """Return the few kinds of mistake from which a person has the most to learn, or with no mistakes, all."""
    worth: Counter[str] = Counter()
    for mistake in mistakes:
        worth.update({topic: mistake.worth for topic in mistake.topics if topic in KINDS})
    return [kind for kind, _ in worth.most_common(_TOPICS_TO_TOP_UP)] or list(KINDS)


def _top_up(path: FilePath, themes: Sequence[str], person: Person, usual: Context) -> list[Card]:
    """Return puzzles from a file of Lichess's that suit the person, and that they have not tried yet."""
    deck = decks.find(person.identities[0])
    tried = [entry.card.id for entry in deck.entries if entry.schedule.attempts] if deck else []
    return lichess_cards(path, themes, usual.elo or _USUAL_RATING, tried)


def puzzles_for(study: Study, wanted: Wanted, workers: LazyRunner) -> PuzzleSet:
    """Make cards from the mistakes in a person's newest games.

    A position that arose in several games gives one card, from the newest of them.
    """
    wanted = wanted.checked()
    judge = study.judge_spec()
    model = load_model(study.model)
    policy_of(model)  # refuses a model that predicts no moves, before any download
    person = study.load_person()
    usual = usual_context(person, model)
    extra: list[Card] = []
    with workers as runner:
        grades = grade_person(person, study, runner, model, usual)
        if wanted.top_up is not None:
            themes = [wanted.theme] if wanted.theme else _costliest_kinds(mistakes_of(person, grades))
            extra = _top_up(wanted.top_up, themes, person, usual)
        moments = moments_to_judge(person, grades, wanted.drills, wanted.theme)
        orders = [
            Order(each.want, person.board(each.game, each.ply).copy(stack=1), each.played) for each in moments
        ]
        cards = cards_for(orders, study, judge, model, runner)
    made = [
        (moment, _placed(card, moment, person, usual))
        for moment, card in zip(moments, cards, strict=True)
        if card and _is_findable(card, model, replace(usual, speed=person.speed))
    ]
    made = _without_repeats([(moment, card) for moment, card in made if card.has_theme(wanted.theme)])
    if wanted.drills:
        made.sort(key=lambda pair: -pair[0].worth)
    return PuzzleSet(
        name=person.names[0],
        person=person.identities[0],
        games=len(person),
        puzzles=(*(card for _, card in made if card.kind != "playout"), *extra),
        playouts=tuple(card for _, card in made if card.kind == "playout"),
        calibrated=fitted_constants(model) is not None,
        incomplete=person.incomplete,
    )
