"""A pytest plugin: whenever a test runs a command with `--json`, the released keys must be there.

Each `json-keys-VERSION.json` gives those that a release added, by the words of the call. `a.b` is `b` in the
object `a`, or in each object of the list `a`. A run of the whole suite fails if it never checked some
command.

PYTEST_DONT_REWRITE
"""

import json
from pathlib import Path

import click
import pytest

from annchess.interface import cli

RELEASES = [json.loads(path.read_text()) for path in Path(__file__).parent.glob("json-keys-*.json")]
_checked_here, _checked_anywhere = set(), set()


def _has(value, path):
    if isinstance(value, list):
        return all(_has(item, path) for item in value)
    return not path or value is None or (path[0] in value and _has(value[path[0]], path[1:]))


def check_keys(arguments, output):
    """`output` is what a successful call printed."""
    command, *words = [*map(str, arguments), ""]
    for release in RELEASES if "--json" in words else ():
        calls = [call for call in map(str.split, release) if call[0] == command and {*call[1:]} <= {*words}]
        if not calls:
            continue
        result, keys = json.loads(output), release[" ".join(max(calls, key=len))].split()
        if lost := [key for key in keys if not _has(result, key.split("."))]:
            pytest.fail(f"`{command} --json` has lost the keys {lost}")
        _checked_here.add(command)


@pytest.fixture(scope="session", autouse=True)
def check_calls_in_this_process():
    main, echo = cli.annchess.main, click.echo

    def checking(arguments, *rest, **options):
        printed = []

        def keep(message=None, *rest, **options):
            printed.extend([] if options.get("err") else [message])
            echo(message, *rest, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(click, "echo", keep)
            status = main(arguments, *rest, **options)
        if printed and not status:
            check_keys(arguments, printed[-1])
        return status

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cli.annchess, "main", checking)
        yield


def pytest_runtest_teardown(item):
    item.user_properties.append(("json_checked", sorted(_checked_here)))  # so that xdist passes it on


def pytest_runtest_logreport(report):
    _checked_anywhere.update(dict(report.user_properties).get("json_checked", ()))


def pytest_sessionfinish(session, exitstatus):
    config = session.config
    chosen = config.option.file_or_dir or config.option.keyword or config.option.markexpr
    if chosen or exitstatus or hasattr(config, "workerinput") or not _checked_anywhere:
        return
    if unchecked := {call.split()[0] for release in RELEASES for call in release} - _checked_anywhere:
        reporter = config.pluginmanager.get_plugin("terminalreporter")
        reporter.write_line(f"\nNo test ran these with --json: {', '.join(sorted(unchecked))}.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
