"""The registry of evaluations. Importing it loads no compiled code."""

import pkgutil
from typing import TYPE_CHECKING, NamedTuple

from annchess.errors import UsageError

if TYPE_CHECKING:
    from annchess.alphabeta.evaluators import Evaluator
    from annchess.evaluation.base import Evaluation
    from annchess.features.context import Context
    from annchess.model.file import Model


class _Entry(NamedTuple):
    evaluation: str
    """Where its `Evaluation` class is."""
    case: str = ""
    """Its case of the switch in `alphabeta/evaluators.py`, if alpha-beta can use it."""


OUTSIDE = ("stockfish", "gaviota")
_ENTRIES = {
    "classic": _Entry("annchess.evaluation.classic:Classic", "CLASSIC"),
    "material": _Entry("annchess.evaluation.classic:Material", "MATERIAL"),
    "quiescent": _Entry("annchess.evaluation.quiescent:Quiescent", "POSITIONAL"),
    "learned": _Entry("annchess.model.learned_evaluation:Learned"),
    **dict.fromkeys(OUTSIDE, _Entry("annchess.engines.evaluation:Outside")),
}
EVALUATIONS = tuple(_ENTRIES)
IN_SEARCH = tuple(name for name, entry in _ENTRIES.items() if entry.case)


def build_evaluation(
    name: str, model: "Model | None" = None, context: "Context | None" = None, cmd: str | None = None
) -> "Evaluation":
    """`model` (default: the shipped one) and `context` matter to `learned`, and `cmd` to outside engines."""
    if name not in EVALUATIONS:
        raise UsageError(f"Unknown evaluation {name!r}. The evaluations are: {', '.join(EVALUATIONS)}.")
    build = pkgutil.resolve_name(_ENTRIES[name].evaluation)
    if name in OUTSIDE:
        return build(name, cmd)
    if cmd is not None:
        raise UsageError(f"cmd names the engine for eval={' or '.join(OUTSIDE)}; eval={name} needs none.")
    if name == "learned":
        from annchess.model.library import load_model
        from annchess.model.policy import Context, policy_of

        model = model or load_model()
        return build(policy_of(model), context or Context.stored_in(model.play))
    return build()


def build_evaluator(name: str) -> "Evaluator":
    """One of IN_SEARCH, as alpha-beta takes it."""
    from annchess.alphabeta import evaluators

    return evaluators.Evaluator(getattr(evaluators, _ENTRIES[name].case))
