"""Putting what was shown about a move into one sentence, which begins with the move."""

from collections import Counter

import chess
from chess.engine import PovScore

from annchess.review.evidence.contrast import Difference
from annchess.review.evidence.material import Haul, Moves, haul_of, lead_of, victim_of
from annchess.review.evidence.motifs import Motif
from annchess.review.evidence.threats import passed
from annchess.review.judging import Assessment, played_out, score_text

ERROR_VERBS = (
    "allows|misses|hangs|loses|is weaker|is stalemate|ignores|leaves|lets|gives|turns|trades|loosens|shuts"
    "|puts|takes|draws|brings"
)
"""A pattern for the word that follows the move, in any sentence about an error."""

_NUMBERS = ("", "a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MOTIFS = {
    "fork": "forks the {0} and the {1}",
    "pin": "pins the {0} to the {1}",
    "skewer": "skewers the {0} and the {1}",
    "discoveredAttack": "uncovers an attack on the {0}",
    "doubleCheck": "gives double check",
    "capturingDefender": "removes the {0} that defends {square}",
    "deflection": "deflects the {0} from the defence of {square}",
    "trappedPiece": "traps the {0}",
}
_MATES = {
    None: "mate",
    "backRankMate": "a back-rank mate",
    "smotheredMate": "a smothered mate",
    "anastasiaMate": "Anastasia's mate",
    "arabianMate": "an Arabian mate",
    "hookMate": "a hook mate",
    "bodenMate": "Boden's mate",
    "doubleBishopMate": "a double bishop mate",
    "dovetailMate": "a dovetail mate",
}
_ALLOWED = {
    "stalemate": "is stalemate",
    "stalemate trick": "allows a draw by stalemate",
    "fifty moves": "draws by the fifty-move rule, which {best} avoids",
    "insufficient material": "leaves too little material to mate",
    "perpetual check": "allows a draw by perpetual check",
    "repetition": "lets the advantage go by repetition, where {best} plays on",
    "lost pawn ending": "trades into a lost pawn ending",
    "drawn pawn ending": "trades into a drawn pawn ending, where {best} keeps the win",
    "king drawn out": "allows {reply}, and the king is driven out to {square}",
    "attack": "allows {reply}, and the king comes under attack",
    "mate threat": "allows {reply}, which threatens mate with {threat}",
    "double attack": "allows {reply}, which attacks {both}",
    "pin": "allows {reply}, which pins the {0} on {square} to the {1}",
    "tempo": "lets {them} gain time with {reply}, which attacks the {0}",
    "capture": "lets {reply} take the {0} on {square}, which {best} avoids",
    "threat": "allows {reply}, which threatens to win the {0} on {square}",
    "promotion threat": "allows {reply}, which threatens to promote on {square}",
    "combination threat": "allows {reply}, which threatens to win material with {threat}",
    "combination": "allows a combination with the temporary sacrifice {key}",
    "sacrifice": "allows the sacrifice {reply}",
    "prepared sacrifice": "allows {reply}, and then the sacrifice {key}",
    "in-between move": "allows the in-between move {reply} before the recapture",
    "first capture": "allows {reply}, whereas {best} takes that {0} first",
    "king walk": "brings the king out to {square} while {them} has a queen, which {best} avoids",
    "retreat": "loses time, since the {0} goes straight back to {square}",
    "running pawn": "lets {them}'s passed pawn run to {square}",
    "weak pawn": "leaves the pawn on {square} to fall in the main line, which {best} avoids",
    "queen trade": "allows a trade of queens, which {best} avoids",
    "pawn break": "allows the pawn break {reply}, against the pawn on {square}",
    "early queen": "brings the queen out before the knights and bishops, and {best} was better",
    "knight on rim": "puts the knight on the edge, where it has few moves, and {best} was better",
    "far passed pawn": "leaves {them} with a far advanced passed pawn on {square}",
    "passed pawn": "gives {them} a passed pawn on {square}, which {best} avoids",
    "passed pawn advances": "lets {them}'s passed pawn advance to {square}",
    "castling lost": "loses the right to castle, which {best} keeps",
    "cover": "loosens the pawn cover of {us}'s king on the {file}-file, which {best} avoids",
    "seventh rank": "lets a rook in on {square}, which {best} avoids",
    "doubled pawns": "leaves {us} with doubled pawns on the {file}-file, which {best} avoids",
    "isolated pawn": "leaves {us} with an isolated pawn on {square}, which {best} avoids",
    "outpost": "lets a knight settle on {square}, where no pawn can attack it",
    "bishop pair": "gives {them} the advantage of the bishop pair, which {best} avoids",
    "open file": "lets {them}'s rook have the open {file}-file",
    "trade": "trades {trade}, which {best} avoids",
    "trade when behind": "trades {trade} while behind in material, which {best} avoids",
    "trade ends attack": "trades {trade}, whereas {best} keeps them on and goes after the king",
    "recapture with tempo": "lets {them} recapture with {reply}, which attacks the {0} on {square}",
    "passive retreat": "puts the {0} where it has far fewer moves than on {square}, and {best} was better",
    "bishop shut in": "shuts in the bishop on {square}, which {best} avoids",
    "passive piece": "puts the {0} where it has far fewer moves than after {best}",
}
"""What follows the move, by the name of a difference that shows in its own line."""
_MISSED = {
    "won to drawn": "turns a won ending into a drawn one, where {best} keeps the win",
    "won to lost": "turns a won ending into a lost one, where {best} keeps the win",
    "drawn to lost": "turns a drawn ending into a lost one, where {best} holds",
    "king drawn out": "misses {best}, after which the king is driven out to {square}",
    "attack": "misses {best}, which starts an attack on the king",
    "mate threat": "misses {best}, which threatens mate with {threat}",
    "double attack": "misses {best}, which attacks {both}",
    "pin": "misses {best}, which pins the {0} on {square} to the {1}",
    "tempo": "misses {best}, which gains time by attacking the {0} on {square}",
    "capture": "misses {best}, which takes the {0} on {square}",
    "threat": "misses {best}, which threatens to win the {0} on {square}",
    "promotion threat": "misses {best}, which threatens to promote on {square}",
    "combination threat": "misses {best}, which threatens to win material with {threat}",
    "combination": "misses a combination with the temporary sacrifice {key}",
    "sacrifice": "misses the sacrifice {best}",
    "prepared sacrifice": "misses {best}, and then the sacrifice {key}",
    "in-between move": "misses the in-between move {best}, which should come first",
    "running pawn": "misses {best}, which gets a passed pawn to {square}",
    "weak pawn": "misses {best}, after which the pawn on {square} falls in the main line",
    "delayed capture": "puts off taking the {0} on {square}, which {best} does at once",
    "queen trade": "misses {best}, which leads to a trade of queens",
    "pawn break": "misses the pawn break {best}, against the pawn on {square}",
    "wrong capturer": "takes with the wrong piece, where the {0} on {square} should",
    "centre": "misses {best}, which takes space in the centre",
    "far passed pawn": "misses {best}, which gives {us} a far advanced passed pawn on {square}",
    "passed pawn": "misses {best}, which gives {us} a passed pawn on {square}",
    "passed pawn advances": "misses {best}, which advances a passed pawn to {square}",
    "castling lost": "misses {best}, which costs {them} the right to castle",
    "cover": "misses {best}, which breaks up the pawn cover of {them}'s king",
    "seventh rank": "misses {best}, which gets a rook in on {square}",
    "doubled pawns": "misses {best}, which leaves {them} with doubled pawns on the {file}-file",
    "isolated pawn": "misses {best}, which leaves {them} with an isolated pawn on {square}",
    "outpost": "misses {best}, which settles a knight on {square}, where no pawn can attack it",
    "bishop pair": "misses {best}, which gains the advantage of the bishop pair",
    "open file": "misses {best}, which gives a rook the open {file}-file",
    "trade when ahead": "misses {best}, which trades {trade} while ahead in material",
    "castling delayed": "leaves the king in the centre, instead of castling with {best}",
    "active king": "misses {best}, which brings the king towards the centre",
    "development": "leaves the {0} on {square} undeveloped, whereas {best} brings it out",
}
"""What follows the move, by the name of a difference that shows in the best line."""


def _sans(board: chess.Board, moves: Moves) -> list[str]:
    """Return the moves from `board` in SAN."""
    return list(map(board.copy(stack=False).san_and_push, moves))


def _ending_with(sans: list[str], already_named: int = 1) -> str:
    """Return the end of a sentence: the quoted line, unless the sentence has named all its moves."""
    return f": {' '.join(sans)}." if len(sans) > already_named else "."


def _listed(pieces: Counter[chess.PieceType]) -> str:
    """Return the pieces in words, the dearest first: `the queen and two pawns`."""
    names = []
    for piece, number in sorted(pieces.items(), reverse=True):
        plural = "s" if number > 1 else ""
        names.append(f"{_NUMBERS[number]} {chess.piece_name(piece)}{plural}")
    if len(names) > 2:
        names = [", ".join(names[:-1]), names[-1]]
    return " and ".join(names).replace("a queen", "the queen")


def _material(haul: Haul) -> str:
    """Return what a side has won in words, such as `a rook for a pawn`."""
    if haul.conceded_promotion or not haul.won:
        return "material"
    won = _listed(haul.won)
    given = haul.given
    minors = Counter({piece: given[piece] for piece in (chess.KNIGHT, chess.BISHOP)})
    if haul.won == Counter([chess.ROOK]) and minors.total() == 1:
        won = "the exchange"
        given = given - minors
    if not given:
        return won
    # The loser takes what pawns it can for a piece, and the line stops before some of them come back.
    is_desperate = haul.has_piece and given.keys() == {chess.PAWN} and given.total() > 1
    return f"{won} for {'at most ' if is_desperate else ''}{_listed(given)}"


def _telling_motif(motifs: list[Motif]) -> Motif | None:
    """Return the first motif that needs words of its own, or None."""
    return next((motif for motif in motifs if motif.theme in _MOTIFS), None)


def _action(motif: Motif) -> str:
    """Return what a motif's move does: `forks the king and the rook`."""
    pieces = [chess.piece_name(piece) for piece in motif.pieces]
    if motif.theme == "promotion":
        return "promotes a pawn"
    if motif.theme == "hangingPiece":
        return f"takes the {pieces[0]}"
    if motif.exploits:
        return f"exploits the pin of the {pieces[0]} to the {pieces[1]}"
    if motif.theme == "discoveredAttack" and motif.pieces == (chess.KING,):
        return "gives a discovered check"
    if motif.theme in ("fork", "skewer") and pieces[0] == pieces[1]:
        return f"{motif.theme}s two {pieces[0]}s"
    square = "" if motif.square is None else chess.square_name(motif.square)
    return _MOTIFS[motif.theme].format(*pieces, square=square)


def _achievement(result: str | None, sans: list[str], motifs: list[Motif]) -> str:
    """Return what the first of `sans` does: `forks the king and the rook, and wins a rook`.

    `result` is what the line is proved to win. Without one, there must be a motif.
    """
    motif = _telling_motif(motifs)
    if result is None:
        motif = motif or motifs[0]
        return (
            _action(motif) if motif.ply == 0 else f"prepares {sans[motif.ply]}, a move that {_action(motif)}"
        )
    if motif is None:
        return result
    if motif.ply == 0:
        return f"{_action(motif)}, and {result}"
    return f"{result} with the help of {sans[motif.ply]}, a move that {_action(motif)}"


def _winnings(board: chess.Board, moves: Moves) -> str:
    """Return what the side to move does for its material in a settled line: `wins a rook`."""
    end = played_out(board, moves)
    haul = haul_of(board, end, board.turn)
    if haul.promoted and not haul.conceded_promotion:
        return "promotes a pawn" if moves[0].promotion else "gets a pawn through to promote"
    lead_before = lead_of(board, board.turn)
    lead_after = lead_of(end, board.turn)
    is_recovery = lead_after in (-1, 0) or (lead_before <= -3 and lead_after == 1)
    return f"wins {_material(haul)}{' back' if is_recovery and not haul.given else ''}"


def win_sentence(
    board: chess.Board, move: chess.Move, moves: Moves, motifs: list[Motif], settled: bool
) -> str:
    """Say what the line `moves` wins, or that `move` misses it if that does not begin the line.

    A line that is not `settled` gets no amount.
    """
    sans = _sans(board, moves)
    result = _winnings(board, moves) if settled else None
    achievement = _achievement(result, sans, motifs)
    if move == moves[0]:
        return f"{sans[0]} {achievement}{_ending_with(sans)}"
    return f"{board.san(move)} misses {sans[0]}, which {achievement}{_ending_with(sans)}"


def hanging_sentence(board: chess.Board, moves: Moves, ignored: bool) -> str:
    """Say that the first of two moves leaves a piece to be taken by the second. It may have `ignored` it."""
    san, capture = _sans(board, moves)
    victim = victim_of(played_out(board, moves[:1]), moves[1]) or chess.PAWN
    hangs = f"hangs the {chess.piece_name(victim)} on {chess.square_name(moves[1].to_square)} to {capture}"
    taken = victim_of(board, moves[0])
    if taken:
        return f"{san} takes {_listed(Counter([taken]))}, but {hangs}."
    return f"{san} ignores a threat, and {hangs}." if ignored else f"{san} {hangs}."


def loss_sentence(board: chess.Board, moves: Moves, motifs: list[Motif], ignored: bool, settled: bool) -> str:
    """Say what the first of `moves` loses, and whether it `ignored` a threat. `motifs` are of the rest.

    A line that is not `settled` gets no amount.
    """
    san, *answer = _sans(board, moves)
    haul = haul_of(board, played_out(board, moves), not board.turn)
    opening = f"ignores the threat of {answer[0]}" if ignored else f"allows {answer[0]}"
    if not settled:
        result = None
    elif haul.promoted and not haul.conceded_promotion:
        result = "promotes a pawn" if moves[1].promotion else "gets a pawn through to promote"
    elif ignored or _telling_motif(motifs):
        result = f"wins {_material(haul)}"
    else:
        return f"{san} loses {_material(haul)}{_ending_with(answer, 0)}"
    return f"{san} {opening}, which {_achievement(result, answer, motifs)}{_ending_with(answer)}"


def with_aside(sentence: str, board: chess.Board, moves: Moves) -> str:
    """Return the sentence with a try on `board`, and the answer to it, in brackets at its end."""
    attempt, *answer = _sans(board, moves)
    return f"{sentence.removesuffix('.')} (if {attempt}, then {' '.join(answer)})."


def mate_words(board: chess.Board, moves: Moves, pattern: str | None, motifs: list[Motif]) -> str:
    """Return the end of a sentence on a line in which the side to move mates: `mate in 1: Qxf7#.`

    If the line stops short of the mate, only its first move is named.
    """
    sans = _sans(board, moves)
    if not sans[-1].endswith("#"):
        victim = victim_of(board, moves[0])
        taking = f", taking the {chess.piece_name(victim)}" if victim and victim != chess.PAWN else ""
        return f"a forced mate that starts with {sans[0]}{taking}."
    mate = f"{_MATES[pattern]} in {(len(moves) + 1) // 2}"
    motif = _telling_motif(motifs)
    if motif:
        mate += f", in which {sans[motif.ply]} {_action(motif)}"
    return mate + _ending_with(sans, 0)


def mating_sentence(board: chess.Board, moves: Moves, pattern: str | None, motifs: list[Motif]) -> str:
    """Say that the first of `moves` mates, or leads to mate."""
    san = board.san(moves[0])
    if not san.endswith("#"):
        words = mate_words(board, moves, pattern, motifs)
        return f"{san} leads to {words}" if len(moves) > 1 else f"{san} leads to a forced mate."
    motif = _telling_motif(motifs)
    return f"{san} {_action(motif)}, and is {_MATES[pattern]}." if motif else f"{san} is {_MATES[pattern]}."


def _trade(pieces: tuple[chess.PieceType, ...]) -> str:
    """Return words for giving the first piece for the second: `queens`, or `a bishop for a knight`."""
    given, taken = map(chess.piece_name, pieces)
    return f"{given}s" if given == taken else f"a {given} for a {taken}"


def _both(pieces: tuple[chess.PieceType, ...]) -> str:
    """Return words for two pieces: `both the rook and the knight`, or `two rooks`."""
    first, second = map(chess.piece_name, pieces)
    return f"two {first}s" if first == second else f"both the {first} and the {second}"


def difference_sentence(
    board: chess.Board, move: chess.Move, best: chess.Move, difference: Difference
) -> str:
    """Say how `move` differs from the `best` one."""
    sans = _sans(board, difference.moves)
    is_allowed = difference.moves[0] == move
    template = (_ALLOWED if is_allowed else _MISSED)[difference.name]
    words = {
        "best": board.san(best),
        "us": chess.COLOR_NAMES[board.turn].title(),
        "them": chess.COLOR_NAMES[not board.turn].title(),
        "reply": "".join(sans[1:2]),
        "key": sans[difference.ply],
    }
    if not is_allowed and difference.ply >= 2:  # the best move does not do it alone
        template = template.replace(", which ", ", the start of a line that ", 1)
    if difference.square is not None:
        words["square"] = chess.square_name(difference.square)
        words["file"] = words["square"][0]
    if "{trade}" in template:
        words["trade"] = _trade(difference.pieces)
    if "{both}" in template:
        words["both"] = _both(difference.pieces)
    threatening = passed(played_out(board, difference.moves))
    if difference.move and threatening:
        words["threat"] = threatening.san(difference.move)
    said = template.format(*map(chess.piece_name, difference.pieces), **words)
    if is_allowed:
        return f"{sans[0]} {said}{_ending_with(sans[1:], 1 if '{reply}' in template else 0)}"
    return f"{board.san(move)} {said}{_ending_with(sans)}"


def comparison_sentence(board: chess.Board, best: Assessment, played: Assessment, shown: Moves) -> str:
    """Give the better move, both evaluations from White's side, and the start of the best line, `shown`."""
    sans = _sans(board, shown)
    kept, left = (score_text(PovScore(line.score, board.turn)) for line in (best, played))
    comparison = f"is weaker than {sans[0]}, which keeps the evaluation at {kept} rather than {left}"
    return f"{board.san(played.moves[0])} {comparison}{_ending_with(sans)}"
