"""The players that a request may choose among. It names one by id, so it never supplies a spec."""

import contextlib
import functools
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from annchess.advisor.settings import curve_for, resolve
from annchess.advisor.sparring.levels import LEVELS, STRENGTHS
from annchess.advisor.sparring.strength import Curve
from annchess.engines.locate import find_engine
from annchess.interface.web import partners
from annchess.interface.web.failures import PlayerGone
from annchess.interface.web.positions import Json, sendable
from annchess.models.library import load_model, people, saved_path
from annchess.players.ratings import DEFAULT_SCALE, SCALE_NAMES, rating_text
from annchess.players.spec import Spec
from annchess.review.judge import default_judge
from annchess.support.errors import UsageError

_PARTNERS_GROUP = "Sparring partners"
_PARTNER_PREFIX = "partner-"
_USUAL_LEVEL = "casual"
_SCALES = ("lichess", "chesscom", "fide")
_STRENGTH_STEP = 100
_LEAST_USUAL_STRENGTH = 600
"""On the default scale, strengths are offered from here even if the fitted ones begin higher."""
_STOCKFISH_SKILLS = (0, 3, 6, 12, 20)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A player on offer."""

    id: str
    name: str
    spec: str
    """It may hold a password, and never leaves the server."""
    group: str = ""
    """The heading that it is listed under."""
    about: str = ""
    extrapolated: bool = False
    """Whether it plays at a strength outside the ratings that were fitted."""
    revision: int = 0
    """Changes when the model file does."""

    @property
    def advises(self) -> bool:
        return Spec.parse(self.spec).kind == "advisor"

    @property
    def is_partner(self) -> bool:
        return self.group == _PARTNERS_GROUP

    def describe(self) -> Json:
        """Return what the page may know of this player."""
        described = {
            "id": self.id,
            "name": self.name,
            "group": self.group,
            "about": self.about,
            "extrapolated": self.extrapolated,
            "advises": self.advises,
            "partner": self.is_partner,
        }
        return sendable(described)


def partner_id(stem: str) -> str:
    """Return the roster's id for the saved person whose file has this stem."""
    return _PARTNER_PREFIX + stem


def _with_notes(entry: Entry) -> Entry:
    """Return an entry with what its advisor's settings have to say, such as that they are extrapolated."""
    if not entry.advises:
        return entry
    spec = Spec.parse(entry.spec)
    settings = resolve(spec, load_model(spec.options.get("model")))
    extrapolated = settings.sparring is not None and settings.sparring.extrapolated
    return replace(entry, about=" ".join([entry.about, *settings.notes]), extrapolated=extrapolated)


def _given(texts: Sequence[str]) -> list[Entry]:
    """Return an entry for each different spec from the command line."""
    specs = {str(spec): spec for spec in map(Spec.parse, texts)}
    times_named: Counter[str] = Counter()
    entries = []
    for text, spec in specs.items():
        name = spec.display_name
        times_named[name] += 1
        if times_named[name] > 1:  # The specs differ only in their secrets.
            name = f"{name} ({times_named[name]})"
        # The id follows the name, so a game left open never passes to another player after a restart.
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
        about = "Named when the server was started."
        entry = Entry(id=f"spec-{digest}", name=name, spec=text, group="From the command line", about=about)
        entries.append(_with_notes(entry))
    return entries


def _partners() -> Iterator[Entry]:
    """Yield an entry for each person who is saved now."""
    names = partners.typed_names()
    for stem in people():
        path = saved_path(stem)
        name = partners.name_of(stem, names)
        with contextlib.suppress(FileNotFoundError):  # renamed or deleted just now
            yield Entry(
                id=partner_id(stem),
                name=name,
                spec=str(Spec("advisor", {"model": str(path)})),
                group=_PARTNERS_GROUP,
                about=f"Opens, plays and errs as {name} does.",
                revision=path.stat().st_mtime_ns,
            )


def _about_strength(rating: int, scale: str, curve: Curve) -> str:
    if curve.speed == "unknown":
        return f"Plays like a person rated {rating_text(rating, scale)}."
    return f"Plays like a person rated {rating} in {SCALE_NAMES[scale]} {curve.speed}."


def _levels() -> Iterator[Entry]:
    """Yield an entry for each named level, weakest first."""
    curve = curve_for(load_model())
    for level, rating in LEVELS.items():
        entry = Entry(
            id=f"level-{level}",
            name=f"{level.title()} ({rating_text(rating, DEFAULT_SCALE)})",
            spec=f"advisor:level={level}",
            group="Levels",
            about=_about_strength(rating, DEFAULT_SCALE, curve),
        )
        yield _with_notes(entry)


def _ratings_offered(scale: str, curve: Curve) -> range:
    """Return the round ratings that span what a scale's curve was fitted for."""
    low, high = curve.fitted
    if scale == DEFAULT_SCALE:
        low = min(low, _LEAST_USUAL_STRENGTH)
    least, greatest = STRENGTHS
    first = max(low - low % _STRENGTH_STEP, least)
    last = min(round(high, -2), greatest)
    return range(first, last + 1, _STRENGTH_STEP)


@functools.cache
def _strengths(scale: str) -> tuple[Entry, ...]:
    """Return an entry for each of the shipped model's strengths on a rating scale, weakest first."""
    curve = curve_for(load_model(), scale)
    prefix = "strength" if scale == DEFAULT_SCALE else f"strength-{scale}"
    entries = [
        Entry(
            id=f"{prefix}-{rating}",
            name=f"Strength {rating} ({SCALE_NAMES[scale]})",
            spec=f"advisor:strength={rating},scale={scale}",
            group=f"Strengths on {SCALE_NAMES[scale]}’s scale",
            about=_about_strength(rating, scale, curve),
        )
        for rating in _ratings_offered(scale, curve)
    ]
    return tuple(map(_with_notes, entries))


def _own_players() -> list[Entry]:
    """Return an entry for each of annchess's own kinds of player, with its default settings."""
    described = {
        "advisor": ("Advisor", "Plays the move with the highest total, and finishes won games."),
        "alphabeta": ("Alpha-beta", "Searches many moves ahead."),
        "mcts": ("Tree search", "Looks ahead along the moves that people would play."),
        "depth0": ("Evaluation alone", "Takes whatever looks best one move ahead."),
        "random": ("Random", "Plays any legal move."),
    }
    return [
        Entry(id=kind, name=name, spec=kind, group="annchess", about=about)
        for kind, (name, about) in described.items()
    ]


def _engines() -> Iterator[Entry]:
    """Yield entries for the outside engines that are installed."""
    engine = functools.partial(Entry, group="Engines")
    if find_engine("gaviota"):
        yield engine(
            id="gaviota-0", name="Gaviota, depth 0", spec="gaviota:depth=0", about="Its evaluation alone."
        )
        yield engine(id="gaviota", name="Gaviota", spec="gaviota:time=0.5", about="Half a second a move.")
    if find_engine("stockfish"):
        for skill in _STOCKFISH_SKILLS:
            yield engine(
                id=f"stockfish-{skill}",
                name=f"Stockfish, skill {skill}",
                spec=f"stockfish:skill={skill},time=0.3",
                about=f"Skill level {skill} of 20.",
            )


class Roster:
    """All the players on offer: those in `specs`, the user's partners, and the built-in ones."""

    def __init__(self, specs: Sequence[str] = ()) -> None:
        self.given = _given(specs)
        engines = list(_engines())
        strengths = [entry for scale in _SCALES for entry in _strengths(scale)]
        self._built_in = [*_levels(), *_own_players(), *engines, *strengths]
        self.opponent = self.given[0] if self.given else self.find(f"level-{_USUAL_LEVEL}")
        self.adviser = next(entry for entry in [*self.given, *_own_players()] if entry.advises)
        rivals = [*self.given, *engines, self.find("depth0")]
        self.rival = next(entry for entry in rivals if entry != self.adviser)
        """Whom the adviser first meets when the user watches."""
        judge_spec = default_judge()
        judge_name = "Stockfish" if judge_spec.startswith("stockfish") else "Alpha-beta"
        self.judge = Entry(id="judge", name=judge_name, spec=judge_spec)
        """It judges reviews, and no request can choose it."""

    def entries(self) -> list[Entry]:
        """Return the players on offer now, in the order in which they are listed."""
        return [*self.given, *_partners(), *self._built_in]

    def stem_of(self, id: str) -> str:
        """Return the stem of the file of the partner with this id. Raises UsageError for any other player."""
        if not self.find(id).is_partner:
            raise UsageError("Only a sparring partner can be renamed or deleted.")
        return id.removeprefix(_PARTNER_PREFIX)

    def find(self, id: str) -> Entry:
        """Return the player with this id. Raises UsageError if none is on offer."""
        # Only the partners have to be looked for on the disk.
        candidates = _partners() if id.startswith(_PARTNER_PREFIX) else [*self.given, *self._built_in]
        for entry in candidates:
            if entry.id == id:
                return entry
        raise PlayerGone(
            "This server does not offer that player. Choose another, or add it with `annchess serve SPEC`."
        )
