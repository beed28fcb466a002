"""What this version offers to programs, as JSON. Each `VERSION.json` holds what a release gave.

At a release, `python tests/release/surface.py > tests/release/VERSION.json` records another.
"""

import dataclasses
import inspect
import json
import re
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import click

import annchess
from annchess.interface import cli

V1 = Path(__file__).parent.parent / "formats/v1"

MEMBERS = {
    "Player": "choose accepts_draw new_game close",
    "Advisor": "choose new_game close advise outcomes",
    "Model": "save",
    "Training": "spec",
    "Learning": "spec figures",
    "Match": "wins draws losses score games estimate",
    "Sweep": "best_a tuned_model",
    "Tournament": "standings",
    "Accuracy": "positions top1 top1_interval top3 log_loss calibration_error think_time_r by versus",
    "Predictions": "moves probabilities columns",
    "Inspection": "slot gain responses",
    "PuzzleSet": "pgn csv",
}
RESULTS = """Accuracy Advice Imitation Learning Match Model MoveAdvice PlayedGame Preprocessing Sweep
Tournament Training Explanation Inspection PlayerReport Predictions Preparation PuzzleSet"""
"""Programs read these and do not build them."""
KINDS = ("advisor", "depth0", "random", "alphabeta", "mcts", "mpc", "alphazero", "linear")
"""Those with keys of their own. The others pass theirs on to an engine or a factory."""
RUNS = {
    "standard": ("StandardSettings", {"width": 16, "passes": 2, "hidden": (4, 2), "book_plies": 0}),
    "poster": ("PosterSettings", {"hidden": (8,), "decay": 1, "min_examples": 2}),
    "alphazero": ("AlphaZeroSettings", {"positions": 5000, "captures": False, "blocks": 1}),
    "self-play": ("SelfPlaySettings", {"start": V1 / "alphazero.annchess", "generations": 2}),
    "sarsa": ("SarsaSettings", {"games": 500, "opponent": "self"}),
    "qlearning": ("QLearningSettings", {"epsilon": 0.2, "opponent": "depth0"}),
}
LATER_RUNS = {
    "look-ahead": (
        "StandardSettings",
        {"base": str(V1 / "standard.annchess"), "rating_bands": True, "lookahead": 9},
    ),
}


def _plain(value):
    """A default as text, if it is a plain value. Records may gain fields, so only their type is given."""
    if isinstance(value, bool | int | float | str | tuple | None) and not hasattr(value, "_fields"):
        return repr(value)
    return "optional"


def _parameters(function):
    """`positional` in their order, and for each name its default."""
    given = inspect.signature(function).parameters.values()
    return {
        "positional": " ".join(one.name for one in given if one.kind <= one.POSITIONAL_OR_KEYWORD),
        "defaults": {
            one.name: "many"
            if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
            else "required"
            if one.default is one.empty
            else _plain(one.default)
            for one in given
        },
    }


def python():
    found = {}
    for name in annchess.__all__:
        public = getattr(annchess, name)
        if inspect.isclass(public) and issubclass(public, Exception):
            found[name] = {"bases": [base.__name__ for base in public.__mro__]}
            continue
        found[name] = {} if name in RESULTS.split() else _parameters(public)
        if dataclasses.is_dataclass(public):
            found[name]["fields"] = [field.name for field in dataclasses.fields(public)]
        for member in MEMBERS.get(name, "").split():
            value = None if member in found[name].get("fields", ()) else getattr(public, member)
            found[f"{name}.{member}"] = _parameters(value) if callable(value) else {}
    return found


def commands():
    """Each flag by the name that it has in a `--config` file."""
    found, context = {}, click.Context(cli.annchess)
    for name in cli.COMMANDS:
        found[name] = {"positional": "", "flags": {}}
        for parameter in cli.annchess.get_command(context, name).params:
            flag = {"required": parameter.required, "choices": list(getattr(parameter.type, "choices", ()))}
            if isinstance(parameter, click.Option):
                flag |= {
                    "spellings": parameter.opts + parameter.secondary_opts,
                    "takes_value": not parameter.is_flag,
                }
                if isinstance(parameter.default, bool | int | float | str):
                    flag["default"] = parameter.default
                found[name]["flags"][parameter.opts[-1]] = flag
            else:
                found[name]["positional"] = f"{found[name]['positional']} {parameter.name}".strip()
                found[name]["flags"][parameter.name] = flag
    return found


def _offered(spec):
    """The list with which a wrong spec is refused."""
    try:
        annchess.build_player(spec)
    except annchess.UsageError as error:
        return re.search(r"(?:are:|one of) ([\w, ]+?)(?:\.|, not )", str(error))[1].split(", ")
    raise AssertionError(f"{spec} was accepted")


def specs():
    return {
        "kinds": _offered("?"),
        "keys": {kind: _offered(f"{kind}:?=1") for kind in KINDS},
        "evaluations": {k: _offered(f"{k}:eval=?") for k in ("advisor", "depth0", "alphabeta", "mcts")},
        "levels": _offered("advisor:level=?"),
    }


def uci():
    from annchess.interface.uci.options import OPTIONS

    return {
        option.name: {"type": option.kind, "choices": list(option.choices)} for option in OPTIONS.values()
    }


def routes():
    """Each route's methods, with the fields that its body takes and those that it needs."""
    from annchess.interface.web.app import create_app

    api = create_app(None, "127.0.0.1").openapi()
    found = {}
    for path, methods in api["paths"].items():
        for method, operation in methods.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            schema = api["components"]["schemas"][body["schema"]["$ref"].split("/")[-1]] if body else {}
            found[f"{method.upper()} {path}"] = {
                "defaults": {
                    name: "required" if name in schema.get("required", ()) else "optional"
                    for name in schema.get("properties", ())
                }
            }
    return found


class _Asked(Exception):
    pass


def run_key(store, settings, seed):
    """A run looks for its record, which is named after its key, before it starts any work."""
    get_json = annchess.Store.get_json

    def stop_at_the_record(self, name):
        if name.startswith("runs/"):
            raise _Asked(Path(name).stem)
        return get_json(self, name)

    has_networks = isinstance(settings, annchess.StandardSettings | annchess.PosterSettings)
    with mock.patch.object(annchess.Store, "get_json", stop_at_the_record):
        try:
            (annchess.train if has_networks else annchess.learn)(store, "pinned", settings, seed=seed)
        except _Asked as asked:
            return str(asked)


def run_keys():
    with tempfile.TemporaryDirectory() as folder:
        store = shutil.copytree(V1 / "store", Path(folder, "store"))
        return {
            recipe: {
                "default": run_key(store, getattr(annchess, kind)(), 0),
                "changed": run_key(store, getattr(annchess, kind)(**changes), 7),
            }
            for recipe, (kind, changes) in (RUNS | LATER_RUNS).items()
        }


PARTS = {part.__name__: part for part in (python, commands, specs, uci, routes, run_keys)}

if __name__ == "__main__":
    indented = json.dumps({name: part() for name, part in PARTS.items()}, indent=1)
    print(re.sub(r"\n {3,}|\n  (?=[]}])", "", indented))  # a line for each name
