"""`annchess serve`: the board in a browser."""

import ipaddress
import logging
import os
import sys
import threading
import webbrowser

import click
from click.core import ParameterSource

from annchess.interface.options.common import common_options

log = logging.getLogger(__name__)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in the server's own terminal."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@click.command()
@click.argument("specs", metavar="[SPEC]...", nargs=-1)
@click.option(
    "--port", type=click.IntRange(0, 65535), help="0 takes any free port.  [default: 8056, or a free one]"
)
@click.option("--host", default="127.0.0.1", help="The address to listen on. The board has no password.")
@click.option("--open/--no-open", "opens", default=None, help="Open a browser.  [default: from a terminal]")
@common_options
def command(specs: tuple[str, ...], port: int | None, host: str, opens: bool | None) -> None:
    """Play, get advice and review games in a browser.

    The board offers the levels, your sparring partners and the engines it finds. Each SPEC adds a player,
    and an advisor among them also gives the advice:

    annchess serve advisor:model=mine.annchess stockfish:depth=4
    """
    from annchess.interface.web.failures import drop_traceback
    from annchess.interface.web.server import BoardServer

    server = BoardServer(specs, host, port)
    if click.get_current_context().get_parameter_source("debug") is ParameterSource.DEFAULT:
        logging.getLogger("uvicorn.error").addFilter(drop_traceback)
    if not _is_loopback(host):
        log.warning(
            "Anyone who can reach %s can use the board, and read or delete your games and partners.", host
        )
    click.echo(f"The board is at {server.address} (Ctrl-C stops it)")
    if opens or (opens is None and sys.stdout.isatty() and _has_desktop()):
        threading.Thread(target=webbrowser.open, args=(server.address,), daemon=True).start()
    server.run()
