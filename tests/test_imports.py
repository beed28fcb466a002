"""The import order that docs/architecture.md describes."""

import ast
import graphlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# A package or module imports only from its own line and those above it.
ORDER = """
errors files folders credentials sampling text
kernel
games endings fen
sources
pgn
notation
evaluation
alphabeta
features
model
players
engines
search
alphazero
matches
analysis
pipeline.settings
pipeline.store
pipeline.data
pipeline.training
pipeline.recipes
pipeline.preprocess
pipeline.imitation pipeline.inspection pipeline.coaching pipeline.calibration
pipeline.benchmarks
cluster.runtime
cluster.data
cluster.play
cluster.training
cluster.recipes
cluster.train cluster.demo
interface.record interface.signals interface.compiling
interface.warm_up
interface.options
interface.report
interface.terminal
interface.uci
interface.web
interface.commands
interface.cli __main__
"""
RANK = {name: rank for rank, line in enumerate(ORDER.split("\n")) for name in line.split()}
ENTRY_POINTS = {("interface.uci", "interface.cli")}

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    .removeprefix("annchess.")
    .removesuffix(".__init__"): path
    for folder in ("annchess", "pipeline", "cluster", "interface")
    for path in (ROOT / folder).rglob("*.py")
    if path != ROOT / folder / "__init__.py"
}


def imported_by(module):
    """Also inside functions. Our own modules come without `annchess.`, and libraries with a leading `/`."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{module} has a relative import"
            for alias in node.names:
                dotted = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                top, _, name = dotted.partition(".")
                if top != "annchess":
                    yield f"/{top}"
                elif name not in ("", "__version__"):
                    yield name if name in FILES else name.rpartition(".")[0] or dotted


IMPORTS = {module: set(imported_by(module)) for module in FILES}


def package_of(module):
    found = [name for name in RANK if f"{module}.".startswith(f"{name}.")]
    assert found, f"{module} has no place in ORDER"
    return found[0]


def test_a_package_imports_only_those_above_it():
    assert "errors" in IMPORTS["files"]
    backwards = {
        (module, name)
        for module, names in IMPORTS.items()
        for name in names
        if not name.startswith("/") and RANK[package_of(name)] > RANK[package_of(module)]
    }
    assert backwards == ENTRY_POINTS


def test_no_modules_import_each_other():
    graph = {m: {name for name in names if (m, name) not in ENTRY_POINTS} for m, names in IMPORTS.items()}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("errors") < order.index("interface.cli")


@pytest.mark.parametrize(
    ("libraries", "users"),
    [({"/tensorflow", "/keras"}, {"pipeline"}), ({"/dask", "/distributed"}, {"cluster", "interface"})],
)
def test_tensorflow_and_dask_stay_in_their_folders(libraries, users):
    assert {module.split(".")[0] for module, names in IMPORTS.items() if names & libraries} == users
