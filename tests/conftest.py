import gc
import json
import os
import signal
import subprocess
import sys

import pytest
from hosts import has_namespaces
from hypothesis import settings
from other_user import can_be_another_user
from servers import free_ports

pytest_plugins = ["cluster_fixtures", "game_fixtures", "chess_sites"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


# A shell starts background jobs with Ctrl-C ignored, and the commands that tests interrupt inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# With all libraries and tests in one process, garbage collection at its usual rate is costly.
gc.set_threshold(20_000)


# These start early, so that no process is left to run one alone at the end.
SLOW_FILES = (
    "test_docs",
    "test_page_keeping",
    "test_standard",
    "test_page",
    "test_page_partners",
    "test_faults",
    "test_page_screens",
    "test_learn",
    "test_page_week",
    "test_matches",
    "test_train",
    "test_annotate",
)

# A test that needs one of these starts other programs, and so counts as `slow` without a mark of its own.
SLOW_FIXTURES = {"annchess", "browser", "cluster", "s3_server", "server", "stock_cluster"}


def pytest_configure(config):
    config.addinivalue_line("markers", "other_user: acts as the user nobody; selected when tests run as root")


@pytest.hookimpl(tryfirst=True)  # before -m selects by the marks
def pytest_collection_modifyitems(config, items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    places = {name: place for place, name in enumerate(SLOW_FILES)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))
    possibilities = {
        "gaviota": os.environ.get("ANNCHESS_GAVIOTA"),
        "hosts": has_namespaces(),
        "other_user": can_be_another_user(),
    }
    for marker, possible in possibilities.items():
        if not possible:
            config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(marker)])
            items[:] = [item for item in items if not item.get_closest_marker(marker)]


def pytest_collection_finish():
    gc.freeze()


def pytest_terminal_summary(terminalreporter):
    if not has_namespaces():
        terminalreporter.write_line(
            "This machine allows no namespaces, so the tests on several hosts were left out.", yellow=True
        )
    if not can_be_another_user():
        terminalreporter.write_line(
            "Only root can act as another user, so those tests were left out.", yellow=True
        )


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA skipped test fails the run: install what it needs.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test sees or changes the people that the user has saved."""
    os.environ["ANNCHESS_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session", autouse=True)
def no_real_sites():
    """A test that does not use the `sites` fixture finds them closed."""
    (port,) = free_ports(1)
    os.environ.update(
        {f"ANNCHESS_{site}_URL": f"http://127.0.0.1:{port}" for site in ("LICHESS", "CHESSCOM")}
    )


@pytest.fixture(scope="session")
def annchess():
    """Runs the real command in its own process and checks its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "annchess", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def annchess_json(annchess):
    return lambda *arguments, **options: json.loads(annchess(*arguments, "--json", **options).stdout)
