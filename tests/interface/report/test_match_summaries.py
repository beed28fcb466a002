from annchess import Match, PlayedGame, Sweep, Tournament
from annchess.interface.report.matches import sweep_text, tournament_text
from annchess.players.spec import Spec


def test_tables_of_scores_say_how_many_games_the_board_did_not_decide():
    def texts(*terminations):
        match = Match("a", "b", [PlayedGame("", "", 0, "1-0", "", how) for how in terminations])
        return sweep_text(Sweep(Spec("advisor"), {1: match})), tournament_text(
            Tournament(["a", "b"], {(0, 1): match}, None)
        )

    for text in texts("normal", "time forfeit", "time forfeit", "rules infraction"):
        assert text.endswith("Of 4 games, 2 ended on time and 1 ended by forfeit.")
    assert "ended" not in "".join(texts("normal", "normal"))
