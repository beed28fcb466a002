import io
import random

import chess
import chess.pgn
import pytest
from made_up_games import game_of, pgn_of

import annchess
from annchess.advisor.named_openings import all_openings
from annchess.coach.openings import opening_at, opening_of


@pytest.mark.parametrize(
    ("moves", "family"),
    [
        ("e4 c5 Nf3 d6 d4 cxd4 Nxd4 Nf6 Nc3 a6 a3 h6", "Sicilian Defense"),
        ("c4 e6 Nc3 Nf6 d4 Bb4 e3", "Nimzo-Indian Defense"),
        ("a3 h6 b3", "Anderssen's Opening"),
    ],
)
def test_a_game_belongs_to_the_family_of_its_last_named_position(moves, family):
    assert opening_of(annchess.load_games(pgn_of([game_of(moves)])).line(0)) == family


def test_a_named_line_is_found_again_from_its_moves():
    longest = all_openings()[-1]
    for opening in [longest, *random.Random(0).sample(all_openings(), 100)]:
        assert opening_at(chess.pgn.read_game(io.StringIO(opening.pgn)).end().board()) == opening


def test_the_start_and_a_set_up_position_have_no_name():
    assert opening_at(chess.Board()) is None
    assert opening_at(chess.Board("rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2")) is None
