"""`annchess puzzles`: puzzles and drills from a person's own mistakes."""

import shlex
from pathlib import Path

import click

from annchess.cluster.settings import ClusterSettings
from annchess.coach.puzzles.decks import Deck
from annchess.coach.study import DEFAULT_GAMES
from annchess.games.pgn import Selection
from annchess.interface.api.coaching import puzzles
from annchess.interface.options.cluster import cluster_options
from annchess.interface.options.coaching import judge_option, model_option, person_options
from annchess.interface.options.common import emit, result_options, seed_option
from annchess.interface.options.outputs import INPUT, OUTPUT
from annchess.interface.report.puzzles import deck_text, puzzle_set_json, puzzle_set_text
from annchess.interface.report.unsaved import printing_if_saving_fails
from annchess.support.errors import UsageError
from annchess.support.files import is_stream, write_output


def _is_csv(out: Path) -> bool:
    """Return whether `out` is to be CSV and not PGN. Raises UsageError if its ending says neither."""
    ending = Path(out.name.lower().removesuffix(".zst")).suffix
    if ending not in (".pgn", ".csv") and not is_stream(out):
        raise UsageError(f"The ending of --out picks the format, so {out.name} must end in .pgn or .csv.")
    return ending == ".csv"


def _how_to_practise(deck: Deck, theme: str | None) -> str:
    """Return a line with the command that opens a deck, at a theme if there is one."""
    words = ["annchess", "practise", f"{deck.site}:{deck.name}", *(["--theme", theme] if theme else [])]
    return f"Practise them under Coach in `annchess serve`, or with: {shlex.join(words)}"


@click.command()
@person_options(DEFAULT_GAMES)
@click.option("--drills", is_flag=True, help="Add cards that accept any good move, and games to play out.")
@click.option("--theme", metavar="NAME", help="Keep only one topic of a report, or one motif such as fork.")
@click.option(
    "--from",
    "top_up",
    type=INPUT,
    metavar="FILE",
    help="Top up the theme from this CSV of Lichess's puzzles.",
)
@click.option("--out", type=OUTPUT, help="Where to write them: a .pgn, or a .csv like Lichess's.")
@judge_option
@model_option
@seed_option
@cluster_options
@result_options
def command(
    sources: tuple[str, ...],
    players: tuple[str, ...],
    max_games: int,
    selection: Selection,
    drills: bool,
    theme: str | None,
    top_up: str | None,
    out: Path | None,
    judge: str | None,
    model: str | None,
    seed: int,
    cluster_settings: ClusterSettings,
    as_json: bool,
) -> None:
    """Make puzzles and drills from a person's mistakes.

    PGN may also be lichess:NAME or chesscom:NAME. With --drills, or without --out, the cards join the
    person's deck. Practise that with `annchess practise`, or under Coach in `annchess serve`.
    """
    as_csv = out is not None and _is_csv(out)
    found = puzzles(
        sources,
        players,
        selection=selection,
        max_games=max_games,
        judge=judge,
        model=model,
        seed=seed,
        cluster=cluster_settings,
        drills=drills,
        theme=theme,
        top_up=top_up,
    )
    result = puzzle_set_json(found) | {"out": None, "deck": None}
    text = puzzle_set_text(found, drills, theme)
    # An empty set never takes the place of earlier puzzles.
    if out and (found.puzzles or not out.is_file()):
        content = found.csv() if as_csv else found.pgn()
        with printing_if_saving_fails(as_json, result, f"{text}\n\n{content}"):
            write_output(out, content)
        result["out"] = str(out)
    if out and found.puzzles:
        text += f"\nWrote them to {out}"
    if (drills or not out) and (found.puzzles or found.playouts):
        with printing_if_saving_fails(as_json, result, text):
            deck = found.add_to_deck()
        result["deck"] = deck.summary()
        text += f"\n{deck_text(deck)}\n{_how_to_practise(deck, theme)}"
    emit(as_json, result, text)
