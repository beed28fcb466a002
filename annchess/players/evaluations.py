"""The registry of evaluations. Importing it loads no compiled code."""

import pkgutil
from typing import TYPE_CHECKING

from annchess.errors import UsageError

if TYPE_CHECKING:
    from annchess.evaluation.base import Evaluation
    from annchess.model.file import Model
    from annchess.model.policy import Context

OUTSIDE = ("stockfish", "gaviota")
EVALUATIONS = ("classic", "material", "quiescent", "learned", *OUTSIDE)


def build_evaluation(
    name: str, model: "Model | None" = None, context: "Context | None" = None, cmd: str | None = None
) -> "Evaluation":
    """`model` (default: the shipped one) and `context` matter to `learned`, and `cmd` to outside engines."""
    if name not in EVALUATIONS:
        raise UsageError(f"Unknown evaluation {name!r}. The evaluations are: {', '.join(EVALUATIONS)}.")
    if name in OUTSIDE:
        return pkgutil.resolve_name("annchess.engines.evaluation:Outside")(name, cmd)
    if cmd is not None:
        raise UsageError(f"cmd names the engine for eval={' or '.join(OUTSIDE)}; eval={name} needs none.")
    if name == "learned":
        from annchess.model.learned_evaluation import Learned
        from annchess.model.library import load_model
        from annchess.model.policy import Context, policy_of

        model = model or load_model()
        return Learned(policy_of(model), context or Context.stored_in(model.play))
    if name == "quiescent":
        from annchess.evaluation.quiescent import Quiescent

        return Quiescent()
    from annchess.evaluation.classic import Classic, Material

    return Classic() if name == "classic" else Material()
