"""Any player as a UCI engine. Nothing here imports compiled code before it is needed."""

import sys


def main() -> None:
    """The program `annchess-uci`, for hosts that start a bare executable."""
    from annchess.interface import cli

    sys.argv.insert(1, "uci")
    cli.main()
