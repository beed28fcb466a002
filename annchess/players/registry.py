"""The registry of players, which turns a spec into one."""

import pkgutil

from annchess.errors import UsageError
from annchess.players.base import Player
from annchess.players.spec import Spec

# Each entry takes a Spec. They are imported on demand, so that a player pays only for its own code.
KINDS = {
    "advisor": "annchess.players.advisor_spec:build_advisor",
    "depth0": "annchess.players.baselines:build_depth0",
    "random": "annchess.players.baselines:build_random",
    "stockfish": "annchess.engines.player:build_engine",
    "gaviota": "annchess.engines.player:build_engine",
    "uci": "annchess.engines.player:build_engine",
    "alphabeta": "annchess.search.alphabeta:build_alphabeta",
    "mcts": "annchess.search.mcts.player:build_mcts",
    "mpc": "annchess.search.mpc.player:build_mpc",
    "alphazero": "annchess.alphazero.player:build_alphazero",
    "linear": "annchess.players.baselines:build_linear",
    "python": "annchess.players.own:build_own",
}


def build_player(spec: str | Spec = "advisor") -> Player:
    """The player that a spec such as `advisor:elo=1500` or `stockfish:skill=3` describes."""
    parsed = Spec.parse(spec) if isinstance(spec, str) else spec
    if parsed.kind not in KINDS:
        raise UsageError(f"Unknown player {parsed.kind!r}. The kinds are: {', '.join(KINDS)}.")
    return pkgutil.resolve_name(KINDS[parsed.kind])(parsed)
