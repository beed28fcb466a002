"""What a model says of itself besides its arrays: where it came from, and what was fitted for it.

Each record is stored as a JSON object with its fields' names. Keys that this version does not know are kept
in `other` and written back, so that tuning a later version's model loses nothing.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

from annchess.models.identity import PersonId
from annchess.support.credentials import public_text

Json: TypeAlias = dict[str, Any]

_LARGEST = 1e6
"""No number that steers play is sensibly beyond this."""


def _require_number(name: str, value: Any, least: float = 0, most: float = _LARGEST) -> None:
    """Raise ValueError, naming the key, unless the value is a number from `least` to `most`."""
    if not isinstance(value, int | float) or not least <= value <= most:
        raise ValueError(f"{name} must be a number from {least:g} to {most:g}, not {value!r:.40}")


def _json_of(value: Any) -> Any:
    """Return a field's value as JSON holds it: records as objects, and tuples as lists."""
    if isinstance(value, _Record):
        return value.to_json()
    if isinstance(value, PersonId):
        return {"site": value.site, "name": value.name}
    if isinstance(value, dict):
        return {key: _json_of(member) for key, member in value.items()}
    if isinstance(value, tuple):
        return [_json_of(member) for member in value]
    return value


def _public_values(values: Json) -> Json:
    """Return a JSON object whose texts have their URLs redacted and their absolute paths cut to a name."""
    return {key: public_text(value) if isinstance(value, str) else value for key, value in values.items()}


@dataclass(frozen=True, kw_only=True)
class _Record:
    """A JSON object with typed fields. A field that is at its default is not stored."""

    other: Json = field(default_factory=dict)
    """The stored keys that have no field."""

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Return the record for a stored object. A damaged one raises ValueError, TypeError or the like."""
        names = {one.name for one in dataclasses.fields(cls)} - {"other"}
        known = {key: cls._parse(key, value) for key, value in stored.items() if key in names}
        other = {key: value for key, value in stored.items() if key not in names}
        return cls(**known, other=other)

    @classmethod
    def _parse(cls, key: str, stored: Any) -> Any:
        """Return the value of the field `key` from its JSON. Records with nested types override this."""
        return stored

    def to_json(self) -> Json:
        """Return the object that a model stores."""
        stored = {}
        for one in dataclasses.fields(self):
            default = one.default if one.default_factory is dataclasses.MISSING else one.default_factory()
            value = getattr(self, one.name)
            if one.name != "other" and value != default:
                stored[one.name] = _json_of(value)
        return stored | self.other


class RatingRange(NamedTuple):
    """The lowest and the highest rating that a model was trained on, on one scale."""

    low: int
    high: int


@dataclass(frozen=True, kw_only=True)
class Origin(_Record):
    """The run that trained a model. Its figures, such as `patterns` and `held_out_top1`, are in `other`."""

    key: str
    """A hash of the run's games and settings, by which a run recognises its own finished model."""
    recipe: str
    settings: Json
    seed: int
    games: int
    positions: int


@dataclass(frozen=True, kw_only=True)
class Imitated(_Record):
    """Whom `imitate` adapted a model to, and how well."""

    names: tuple[str, ...]
    """As the games spell them, commonest first."""
    identities: tuple[PersonId, ...] = ()
    """Each site and name in the games. Files from before these were stored have none: see `Model.people`."""
    games: int | None = None
    held_out_games: int | None = None
    before: float | None = None
    """The base model's top-1 accuracy on the held-out games."""
    after: float | None = None
    distance: float | None = None
    """How far the shared layers lie from the base's (0) towards the fine-tuned ones (1)."""
    seed: int | None = None

    def __post_init__(self) -> None:
        if not self.names or not all(isinstance(name, str) for name in self.names):
            raise ValueError("the imitated person has no name")

    @classmethod
    def _parse(cls, key: str, stored: Any) -> Any:
        if key == "identities":
            return tuple(PersonId(one["site"], one["name"]) for one in stored)
        return tuple(stored) if key == "names" else stored


@dataclass(frozen=True, kw_only=True)
class RatingFit(_Record):
    """How to turn the rating at which a model finds a person's moves likeliest into an estimate."""

    lines: dict[str, tuple[float, float]]
    """By scale: the offset and the slope from the likeliest rating to the true one."""
    pool: float
    """The standard deviation, in rating points, that no number of games removes."""
    style: float
    """The standard deviation, in rating points, that one person's style adds."""
    people: int = 0
    """How many people it was fitted on."""

    def __post_init__(self) -> None:
        _require_number("pool", self.pool)
        _require_number("style", self.style)
        for offset, slope in self.lines.values():
            _require_number("a rating's offset", offset, -_LARGEST)
            _require_number("a rating's slope", slope, -_LARGEST)

    @classmethod
    def _parse(cls, key: str, stored: Any) -> Any:
        return {scale: tuple(line) for scale, line in stored.items()} if key == "lines" else stored


@dataclass(frozen=True, kw_only=True)
class PeerFit(_Record):
    """How a model's errors compare with those of the people whom it predicts."""

    mistakes: float
    """The people's mistakes for each one that the model expects."""
    moves: int = 0
    """How many moves it was fitted on."""
    kinds: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By kind of mistake: the people's loss for each point that the model expects at a rating of 1500, and
    how much the logarithm of that grows with each 300 points. A kind that is missing has `mistakes` and 0."""
    situations: Mapping[str, float] = field(default_factory=dict)
    """By situation: what is left of that ratio there, once the kinds are corrected."""
    over_the_board: float = 1.0
    """What is left of it for people with FIDE ratings, since the kinds are fitted on online players."""

    def __post_init__(self) -> None:
        _require_number("mistakes", self.mistakes, math.ulp(0))
        _require_number("over_the_board", self.over_the_board, math.ulp(0))
        for kind, (ratio, slope) in self.kinds.items():
            _require_number(kind, ratio, math.ulp(0))
            _require_number(kind, slope, -1, 1)
        for situation, ratio in self.situations.items():
            _require_number(situation, ratio, math.ulp(0))


@dataclass(frozen=True, kw_only=True)
class PuzzleFit(_Record):
    """How to rate a puzzle from a model's chance of solving it."""

    weights: tuple[float, float, float]
    """A constant, and the weights of the solution's log-odds and of the log of its length."""
    samples: int = 0
    """How many puzzles it was fitted on."""

    def __post_init__(self) -> None:
        if len(self.weights) != 3:
            raise ValueError(f"puzzles need 3 weights, not {len(self.weights)}")
        for weight in self.weights:
            _require_number("a puzzle's weight", weight, -_LARGEST)

    @classmethod
    def _parse(cls, key: str, stored: Any) -> Any:
        return tuple(stored) if key == "weights" else stored


COACHING_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class CoachConstants(_Record):
    """The constants that fit one model's predictions to real people. They hold for its arrays alone."""

    version: int = COACHING_VERSION
    rating: RatingFit
    peers: PeerFit
    puzzles: PuzzleFit

    @classmethod
    def _parse(cls, key: str, stored: Any) -> Any:
        parts: dict[str, type[_Record]] = {"rating": RatingFit, "peers": PeerFit, "puzzles": PuzzleFit}
        return parts[key].from_json(stored) if key in parts else stored

    def to_json(self) -> Json:
        return {"version": self.version} | super().to_json()


@dataclass(frozen=True, kw_only=True)
class About(_Record):
    """All that a model records besides its arrays and its `PlaySettings`."""

    person: Imitated | None = None
    opens_in_proportion: int = 0
    """For so many plies an imitation draws its person's own opening moves, as often as they played them."""
    elo_range: dict[str, RatingRange] = field(default_factory=dict)
    """By scale. It is empty for a model that ignores ratings."""
    replicas: int | None = None
    """How many copies of the shared layers trained side by side."""
    held_out: Json | None = None
    """The log-loss and top-1 accuracy on reserved games, as each part of a `standard` model is added."""
    correction_scale: float | None = None
    """What the trained networks' outputs were multiplied by."""
    slots: Json | None = None
    """Each network's training, which `SlotHistory` reads."""
    run: Origin | None = None
    strength: Json | None = None
    """The curves that `calibrate` fitted, with a version of their own. `curves_of` reads them."""
    coaching: CoachConstants | None = None

    def __post_init__(self) -> None:
        _require_number("opens_in_proportion", self.opens_in_proportion)
        for low, high in self.elo_range.values():
            _require_number("elo_range", high)
            _require_number("elo_range", low, most=high)
        if self.correction_scale is not None:
            _require_number("correction_scale", self.correction_scale)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Return the record for a stored object. A later version's coaching constants are kept, unread."""
        coaching = stored.get("coaching")
        if coaching is None or coaching["version"] <= COACHING_VERSION:
            return super().from_json(stored)
        about = super().from_json({key: value for key, value in stored.items() if key != "coaching"})
        return dataclasses.replace(about, other=about.other | {"coaching": coaching})

    @classmethod
    def _parse(cls, key: str, stored: Any) -> Any:
        if key == "elo_range":
            return {scale: RatingRange(*ends) for scale, ends in (stored or {}).items()}
        records: dict[str, type[_Record]] = {"person": Imitated, "run": Origin, "coaching": CoachConstants}
        return records[key].from_json(stored) if key in records else stored

    def public(self) -> "About":
        """Return the record as files hold it: its settings name no folder and no password of its maker's."""
        run = self.run
        if run is not None:
            run = dataclasses.replace(run, settings=_public_values(run.settings))
        return dataclasses.replace(self, run=run, other=_public_values(self.other))
