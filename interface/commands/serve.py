"""`annchess serve`: the board in a browser."""

import gc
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
    """Return whether a window can open. If not, `webbrowser` would start a text browser in this terminal."""
    if sys.platform != "linux":
        return True
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _is_loopback(host: str) -> bool:
    """Return whether only this machine can reach a server that listens on this name or IP address."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@click.command()
@click.argument("specs", metavar="[SPEC]...", nargs=-1)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="0 takes any free port.  [default: 8056, or the next that is free]",
)
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option(
    "--open/--no-open", "opens_browser", default=None, help="Open a browser.  [default: from a terminal]"
)
@common_options
def command(specs: tuple[str, ...], port: int | None, host: str, opens_browser: bool | None) -> None:
    """Play, get advice and review games in a browser.

    It prints an address that holds a token, without which nobody gets in.

    The board offers the levels, your sparring partners and the engines it finds. Each SPEC adds a player,
    and an advisor among them also gives the advice:

    annchess serve advisor:model=mine.annchess stockfish:depth=4
    """
    from annchess.interface.web.failures import drop_traceback
    from annchess.interface.web.server import BoardServer

    server = BoardServer(specs, host, port)
    gc.freeze()  # or each full collection would hold up all requests while it went through numba's objects
    if click.get_current_context().get_parameter_source("debug") is ParameterSource.DEFAULT:
        logging.getLogger("uvicorn.error").addFilter(drop_traceback)
    if not _is_loopback(host):
        log.warning(
            "On another device, open the same address with this machine's name or IP address. The traffic is "
            "not encrypted, so on a network that you do not trust, leave --host out and use `ssh -L`."
        )
    click.echo(f"The board is at {server.address} (Ctrl-C stops it)")
    if opens_browser is None:
        opens_browser = sys.stdout.isatty() and _has_desktop()
    if opens_browser:
        threading.Thread(target=webbrowser.open, args=(server.launch_address,), daemon=True).start()
    server.run()
