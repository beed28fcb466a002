"""The import order that docs/architecture.md describes."""

import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# A package or module imports only from its own line and those above it.
ORDER = """
support
kernel
games
models
evaluation
players
alphabeta
engines
policies
advisor
methods
registry
measure
review
coach
cluster
pipeline.settings
pipeline.data
pipeline.training
pipeline.recipes
pipeline.preprocess
pipeline.train pipeline.named_runs pipeline.inspection
pipeline.compare pipeline.dry_run
pipeline.demo pipeline.imitate pipeline.calibrate
interface.record interface.signals interface.compiling
interface.warm_up
interface.api
interface.benchmarks
interface.options
interface.report
interface.terminal
interface.uci
interface.web
interface.commands
interface.cli
__main__
"""
RANK = {name: rank for rank, line in enumerate(ORDER.split("\n")) for name in line.split()}

FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    .removeprefix("annchess.")
    .removesuffix(".__init__"): path
    for folder in ("annchess", "pipeline", "cluster", "interface")
    for path in (ROOT / folder).rglob("*.py")
    if path != ROOT / folder / "__init__.py"
}


def named_in(node):
    """The dotted names that a node imports, or that it gives as a string for a registry to import."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        assert not node.level, "a relative import"
        return [f"{node.module}.{alias.name}" for alias in node.names]
    if isinstance(node, ast.Constant) and re.fullmatch(r"annchess(\.\w+)+(:[\w.]+)?", str(node.value)):
        return [node.value.replace(":", ".")]
    return []


def imported_by(module):
    """Also inside functions. Our own modules come without `annchess.`, and libraries with a leading `/`."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        for dotted in named_in(node):
            top, _, name = dotted.partition(".")
            if top != "annchess":
                yield f"/{top}"
            while top == "annchess" and name and name not in FILES:
                name = name.rpartition(".")[0]
            if top == "annchess" and name:
                yield name


IMPORTS = {module: set(imported_by(module)) for module in FILES}
OWN_IMPORTS = {module: names & FILES.keys() for module, names in IMPORTS.items()}


def package_of(module):
    found = [name for name in RANK if f"{module}.".startswith(f"{name}.")]
    assert found, f"{module} has no place in ORDER"
    return found[0]


def test_the_strings_of_a_registry_count_as_imports():
    assert "advisor.spec" in IMPORTS["registry.players"]


def test_a_package_imports_only_those_above_it():
    backwards = {
        (module, name)
        for module, names in OWN_IMPORTS.items()
        for name in names
        if RANK[package_of(name)] > RANK[package_of(module)]
    }
    assert not backwards


def test_no_modules_import_each_other():
    order = list(graphlib.TopologicalSorter(OWN_IMPORTS).static_order())
    assert order.index("support.errors") < order.index("interface.cli")


def test_the_cluster_knows_nothing_of_chess():
    names = {name for module, names in IMPORTS.items() if module.startswith("cluster.") for name in names}
    assert {package_of(name) for name in names & FILES.keys()} == {"support", "cluster"}
    assert "/chess" not in names


@pytest.mark.parametrize(
    ("libraries", "users"),
    [({"/tensorflow", "/keras"}, {"pipeline"}), ({"/dask", "/distributed"}, {"cluster", "interface"})],
)
def test_tensorflow_and_dask_stay_in_their_folders(libraries, users):
    assert {module.split(".")[0] for module, names in IMPORTS.items() if names & libraries} == users
