"""The `annchess` command: finds a command's module, and turns failures into one message and a status."""

import contextlib
import gc
import importlib
import io
import logging
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from typing import Any

import click

from annchess import __version__
from annchess.games.sources.watching import watching_accounts
from annchess.interface import signals
from annchess.support.credentials import redact
from annchess.support.errors import AnnchessError, UsageError
from annchess.support.files import DISK_FULL
from annchess.support.text import printable

# The summaries stand here so that `--help` imports no command. Each module defines `command`.
COMMANDS_BY_JOB = {
    "Train networks, as in the poster's experiment": {
        "demo": "Run the poster's experiment on bundled games.",
        "preprocess": "Add games to a store, to train on.",
        "train": "Train the 1856 networks; resumes by itself.",
        "sweep": "Tune A, the weight of the evaluation.",
        "compare": "Set runs side by side, on held-out games.",
        "inspect": "Look at a model's 1856 networks.",
    },
    "Play and get advice": {
        "serve": "Open the board in a browser.",
        "play": "Play in the terminal.",
        "advise": "Rank the legal moves of a position.",
        "uci": "Be a UCI engine.",
    },
    "Improve your own chess": {
        "annotate": "Mark the mistakes in games.",
        "report": "Find one person's strengths and weaknesses.",
        "puzzles": "Make puzzles and drills from a person's mistakes.",
        "practise": "Practise the cards that are due, in the terminal.",
        "prepare": "Prepare openings against one person.",
    },
    "Make other players": {
        "imitate": "Make a model that plays like one person.",
        "learn": "Train an NNUE, AlphaZero, SARSA or Q-learning.",
        "calibrate": "Fit a model's strengths to people's errors.",
    },
    "Measure players": {
        "accuracy": "Measure agreement with the moves people played.",
        "match": "Play two players against each other.",
        "tournament": "Play a round robin and fit ratings.",
        "suite": "Score a player on EPD suites or Lichess puzzles.",
    },
    "Look after games and stores": {
        "check": "Read games and report what is left out.",
        "selfplay": "Generate Stockfish self-play games or openings.",
        "status": "Show what is stored, done and pending.",
        "clean": "Delete what no model or run in a store needs.",
        "export-snns": "Write a slot's patterns in SNNS format.",
    },
    "Check this installation": {
        "doctor": "Check the installation and warm the cache.",
        "bench": "Measure speeds beside their peers.",
    },
}
COMMANDS = [name for commands in COMMANDS_BY_JOB.values() for name in commands]

_FAILED = 1
_WRONG_CALL = 2


def _with_guarded_outputs(command: click.Command) -> click.Command:
    """Return a copy of the command that checks its outputs first, and has `--replace` if it has any.

    Its help comes in sections.
    """
    from annchess.interface.options.outputs import guarded_outputs, with_replace_flag
    from annchess.interface.options.sections import SectionedCommand

    @click.pass_context
    def callback(context: click.Context, /, **_parameters: Any) -> Any:
        with guarded_outputs(context):
            return command.invoke(context)

    return SectionedCommand(
        command.name,
        callback=callback,
        params=with_replace_flag(command.params),
        help=command.help,
        epilog=command.epilog,
    )


class _Commands(click.Group):
    """The group of `COMMANDS`, which imports a command only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"annchess.interface.commands.{cmd_name.replace('-', '_')}")
        return _with_guarded_outputs(module.command)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="annchess")
@click.option("--debug", is_flag=True, expose_value=False, help="Show tracebacks.")
def annchess() -> None:
    """A chess move advisor that you can train on your own games. Start with `annchess demo`."""


def _fit_to_show(message: str) -> str:
    """Return a message without the secrets of URLs, and without characters that command a terminal."""
    return printable(redact(message))


class _LogFormatter(logging.Formatter):
    """Formats a logged line as its message alone, made fit to show."""

    def format(self, record: logging.LogRecord) -> str:
        return _fit_to_show(super().format(record))


def _describe_failure(error: BaseException) -> str:
    """Return one message for an exception that ended a command, with the cause and any remedy."""
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        place = error.filename or f"standard output, or a temporary file in {tempfile.gettempdir()}"
        return f"Cannot write {place}: {error.strerror}. Free some space, or write to another disk."
    if isinstance(error, AnnchessError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer workers or a smaller input."
    return f"Unexpected {type(error).__name__}: {error}. Run again with --debug for the traceback."


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        with watching_accounts():
            status = annchess.main(list(arguments), "annchess", standalone_mode=False)
        return status if isinstance(status, int) else 0
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        click.echo(_fit_to_show(shown.getvalue()), err=True, nl=False)
        return error.exit_code
    except (Exception, KeyboardInterrupt) as error:
        if signals.received or isinstance(error, click.Abort | KeyboardInterrupt):
            click.echo("Interrupted.", err=True)
            return signals.exit_status(signals.received[0] if signals.received else signal.SIGINT)
        if "--debug" in arguments:
            raise
        click.echo(f"Error: {_fit_to_show(_describe_failure(error))}", err=True)
        return _WRONG_CALL if isinstance(error, UsageError) else _FAILED


def _configure_streams() -> None:
    """Make standard output and error able to print any player's name."""
    # Windows would write a redirected stream in a code page that lacks most players' letters.
    needs_utf8 = os.name == "nt" and "PYTHONIOENCODING" not in os.environ
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8" if needs_utf8 else None, errors="replace")


def _log_to_standard_error() -> None:
    """Show annchess's progress and warnings, and no other library's."""
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormatter())
    log = logging.getLogger("annchess")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


def main() -> None:
    """Set this process up, run its command line, and exit with the command's status."""
    # Our products of matrices are small, and parallel work is spread over processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _configure_streams()
    _log_to_standard_error()
    signals.unwind_on_signals()
    status = run(sys.argv[1:])
    if status and sys.stdout:
        with contextlib.suppress(OSError):
            sys.stdout.close()  # or Python would report a full disk once more as it exits
    gc.freeze()  # Python's last collections would spend most of a second on numba's and Dask's objects.
    sys.exit(status)


def uci_main() -> None:
    """Run `annchess uci`. This is the program `annchess-uci`, for hosts that start a bare executable."""
    sys.argv.insert(1, "uci")
    main()
