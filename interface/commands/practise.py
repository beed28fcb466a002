"""`annchess practise`: the cards that are due, in the terminal."""

import logging

import click

from annchess.coach.puzzles import decks
from annchess.coach.puzzles.themes import theme_named
from annchess.interface.options.common import emit, result_options
from annchess.interface.report.puzzles import deck_text, due_topics_text
from annchess.interface.terminal.diagram import can_paint

log = logging.getLogger(__name__)


def _theme_in(typed: str | None, found: list[decks.Deck]) -> str | None:
    """Return the theme that was typed, which may be any that a card of the decks has, or None."""
    themes = {theme for deck in found for card in deck.cards for theme in card.themes}
    return None if typed is None else theme_named(typed, themes)


def _show_counts(name: str | None, typed_theme: str | None, as_json: bool) -> None:
    """Print what is due in one person's deck, or in every deck."""
    found, problems = decks.listing() if name is None else ([decks.open_deck(name)], [])
    for problem in problems:
        log.warning("%s", problem)
    theme = _theme_in(typed_theme, found)
    lines = []
    for deck in found:
        lines.append(deck_text(deck, theme))
        if due := due_topics_text(deck):
            lines.append(f"  Due by theme: {due}")
    result = {"decks": [deck.summary(theme) for deck in found]}
    emit(as_json, result, "\n".join(lines) or "There is no deck yet.")


@click.command()
@click.argument("name", required=False)
@click.option("--theme", metavar="NAME", help="Only one topic of a report, or one motif such as fork.")
@click.option("--cards", type=click.IntRange(1), default=20, metavar="N", help="Stop after so many.")
@click.option("--ahead", is_flag=True, help="Go on to cards that are not due yet.")
@click.option("--list", "only_list", is_flag=True, help="Only say what is due, as --json does too.")
@click.option("--plain", is_flag=True, help="Draw the board in letters, with no colours.")
@result_options
def command(
    name: str | None, theme: str | None, cards: int, ahead: bool, only_list: bool, plain: bool, as_json: bool
) -> None:
    """Practise the cards that are due in the deck of NAME, such as lichess:alex, or in the only deck.

    `annchess puzzles GAMES --drills` makes the cards. The board practises the same decks, under Coach.
    """
    if only_list or as_json:
        _show_counts(name, theme, as_json)
        return
    from annchess.interface.terminal.practice import Practice

    deck = decks.open_deck(name)
    Practice(deck, _theme_in(theme, [deck]), plain or not can_paint()).run(cards, ahead)
