import chess
import pytest

from annchess import AnnchessError, build_player


def test_a_factory_gets_the_other_keys_as_text():
    with build_player("python:factory=annchess.build_player,spec=depth0") as player:
        assert player.choose(chess.Board("7k/8/6K1/8/8/8/8/R7 w - - 0 1")).move.uci() == "a1a8"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "needs factory"),
        ("factory=nowhere.Player", "PYTHONPATH"),
        ("factory=chess.Board,fen=x", "ValueError"),
        ("factory=chess.Board", "not an annchess.Player"),
        ("factory=annchess.build_player,colour=red", "colour"),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(AnnchessError, match=message):
        build_player(f"python:{keys}")
