"""What a person can work on: the topics of a plan, which are also the themes of their drills."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topic:
    """One thing to work on."""

    title: str
    advice: str
    """What to do about it, addressed to the person."""
    lichess_themes: tuple[str, ...]
    """A Lichess puzzle with any of these themes trains it."""


KINDS = {
    "hanging": Topic(
        "Hanging pieces",
        "Before you let go of a piece, look at the square that it lands on and at what it stops guarding: "
        "what can they take next move?",
        ("hangingPiece",),
    ),
    "threats": Topic(
        "Overlooked threats",
        "After each move of theirs, and before your own plan, ask what they would take if you passed.",
        ("defensiveMove",),
    ),
    "forks": Topic(
        "Walking into forks",
        "Keep your pieces defended, and before you move, look for a square from which a knight, queen or "
        "pawn of theirs would hit two things at once.",
        ("fork",),
    ),
    "pins": Topic(
        "Pins, skewers and discovered attacks",
        "Notice when your king or queen shares a line with a bishop, rook or queen of theirs, whatever "
        "stands between, and step off it early.",
        ("pin", "skewer", "discoveredAttack"),
    ),
    "king-safety": Topic(
        "Allowing mate",
        "When their queen or a rook comes near your king, go through every check that they will have after "
        "your move, and count your king's free squares.",
        ("mateIn1", "mateIn2", "backRankMate"),
    ),
    "free-material": Topic(
        "Missing free material",
        "Begin every move by listing your captures, and ask what their last move left unguarded.",
        ("hangingPiece",),
    ),
    "tactics": Topic(
        "Missing tactics",
        "When they have a loose piece or an open king, try each of your checks, captures and double attacks "
        "before you play a quiet move.",
        ("fork", "pin", "skewer", "discoveredAttack"),
    ),
    "mates": Topic(
        "Missing mate",
        "When their king is short of squares, work out every check, even one that gives up material, before "
        "you take anything.",
        ("mateIn1", "mateIn2", "mateIn3"),
    ),
}
"""The kinds of mistake, by name. A mistake is of one kind at most."""

SITUATIONS = {
    "clock": Topic(
        "The clock",
        "Play your opening and your recaptures at once, look at both clocks every few moves, and when you "
        "are behind on time take the first safe move that you see.",
        ("oneMove", "short"),
    ),
    "endings": Topic(
        "Endings",
        "Bring your king to the centre, put rooks behind passed pawns, and count each pawn race to its end "
        "before you trade or push.",
        ("endgame",),
    ),
    "openings": Topic(
        "The opening",
        "Learn one sound move for each position in which your own lines go wrong. Elsewhere, develop and "
        "castle before you start anything.",
        ("opening",),
    ),
    "converting": Topic(
        "Converting won positions",
        "Once you are winning, slow down: stop their one active idea first, and trade pieces rather than "
        "hunt for more.",
        ("crushing", "advantage"),
    ),
    "defending": Topic(
        "Defending worse positions",
        "When you stand worse, find their most dangerous idea and meet that, keep everything guarded, and "
        "do not lash out.",
        ("defensiveMove", "equality"),
    ),
}
"""The situations in which a move can be played, by name. A move may be in several, or in none."""

TOPICS = KINDS | SITUATIONS

OTHER = "other"
"""The kind of a mistake that is of none of the KINDS. It is never a priority, since nobody can train it."""
ALL_KINDS = (*KINDS, OTHER)
