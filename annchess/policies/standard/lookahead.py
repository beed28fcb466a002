"""What a move's network sees of the probe, and of the player, who may not see as far. Part of PROBE."""

import math

import numpy as np

from annchess.evaluation.nnue.network import Nnue
from annchess.games.games import Site, Speed
from annchess.kernel.jit import jit
from annchess.policies.features.move_values import chance
from annchess.policies.standard.circumstances import doublings
from annchess.policies.standard.probe import (
    ALWAYS,
    DECIDED,
    DEPTHS,
    FOUND,
    IF_CONTESTED,
    MATE,
    NEVER,
    SKIPPED,
    Searches,
    probe,
)

# The columns that need no search: the shared layers' opinion of the move, and who is to move.
_PROBABILITY, _LOG_PROBABILITY, _RATING, _UNRATED = range(4)
_LICHESS, _CHESSCOM, _BULLET, _BLITZ, _RAPID, _SLOWER, _HAS_CLOCK, _TIME_TROUBLE = range(4, 12)
# Those that every move of a probed position has. SEARCHED is 1, and the others are about its best rival.
SEARCHED, _RIVAL_CHANCE, _RIVAL_MATES, _RIVAL_MATES_AT_ONCE = range(12, 16)
# Those of the moves that were searched. CANDIDATE is 1.
CANDIDATE, _WAS_FOUND, _MATES, _MATES_AT_ONCE, _IS_MATED, _IS_MATED_AT_ONCE = range(16, 22)
# Then come four columns for each of DEPTHS.
_BY_DEPTH = 22
_CHANCE, _SCORE_LEAD, _CHANCE_LEAD, _LEAD_OVER_MEAN = range(4)
_PER_DEPTH = 4
LOOKAHEAD_FEATURES = _BY_DEPTH + _PER_DEPTH * len(DEPTHS)

_FORESIGHT_RATINGS = (1600, 2000)
"""The online ratings over which a thrifty look-ahead comes to heed the deepest search."""


@jit
def _write_unsearched(contexts: np.ndarray, logits: np.ndarray, features: np.ndarray) -> None:
    """Fill the columns of float32[k, LOOKAHEAD_FEATURES] that come from k logits and from CONTEXT[1]."""
    highest = -np.inf
    for logit in logits:
        highest = max(highest, logit)
    total = 0.0
    for logit in logits:
        total += math.exp(logit - highest)
    rating = contexts[0]["elo"]
    site = contexts[0]["site"]
    speed = contexts[0]["speed"]
    clock = contexts[0]["clock"]
    for index in range(len(logits)):
        row = features[index]
        row[_PROBABILITY] = math.exp(logits[index] - highest) / total
        row[_LOG_PROBABILITY] = max(logits[index] - highest - math.log(total), -12.0) / 4
        row[_RATING] = (min(max(rating, 400), 3200) - 1900) / 600 if rating else 0
        row[_UNRATED] = rating == 0
        row[_LICHESS] = site == Site.LICHESS.value
        row[_CHESSCOM] = site == Site.CHESSCOM.value
        row[_BULLET] = speed == Speed.BULLET.value
        row[_BLITZ] = speed == Speed.BLITZ.value
        row[_RAPID] = speed == Speed.RAPID.value
        row[_SLOWER] = speed >= Speed.CLASSICAL.value
        row[_HAS_CLOCK] = clock > 0
        row[_TIME_TROUBLE] = min(doublings(clock) - 7, 0.0) / 3 if clock else 0


@jit
def _write_searched(kinds: np.ndarray, scores: np.ndarray, features: np.ndarray) -> None:
    """Fill the columns of float32[k, LOOKAHEAD_FEATURES] that come from `probe`'s kinds and scores.

    Each move is compared with its rivals, the other candidates: with their best, and with their mean by
    probability. The probabilities must be in `features` already.
    """
    for index in range(len(kinds)):
        row = features[index]
        for step in range(len(DEPTHS)):
            best_rival = -MATE
            weighted_chances = 0.0
            total_weight = 0.0
            for other in range(len(kinds)):
                if kinds[other] != SKIPPED and other != index:
                    best_rival = max(best_rival, scores[other, step])
                    weight = features[other, _PROBABILITY] + 1e-6
                    weighted_chances += weight * chance(scores[other, step])
                    total_weight += weight
            if kinds[index] != SKIPPED:
                score = scores[index, step]
                winning = chance(score)
                first = _BY_DEPTH + _PER_DEPTH * step
                row[first + _CHANCE] = winning
                row[first + _SCORE_LEAD] = math.tanh((score - best_rival) / 60)
                row[first + _CHANCE_LEAD] = 2 * (winning - chance(best_rival))
                row[first + _LEAD_OVER_MEAN] = math.tanh(5 * (winning - weighted_chances / total_weight))

        # The rest is from the deepest search.
        row[SEARCHED] = 1
        row[_RIVAL_CHANCE] = chance(best_rival)
        row[_RIVAL_MATES] = best_rival > DECIDED
        row[_RIVAL_MATES_AT_ONCE] = best_rival == MATE - 1
        if kinds[index] != SKIPPED:
            deepest = scores[index, -1]
            row[CANDIDATE] = 1
            row[_WAS_FOUND] = kinds[index] == FOUND
            row[_MATES] = deepest > DECIDED
            row[_MATES_AT_ONCE] = deepest == MATE - 1
            row[_IS_MATED] = deepest < -DECIDED
            row[_IS_MATED_AT_ONCE] = deepest == 2 - MATE


def _foresight(context: np.void) -> float:
    """Return how much a thrifty look-ahead heeds the deepest search for a CONTEXT record, from 0 to 1.

    It rises gradually, so that no prediction jumps as the rating moves.
    """
    rating = int(context["elo"])
    if not rating or context["site"] == Site.FIDE.value:
        return 1.0
    low, high = _FORESIGHT_RATINGS
    return min(max((rating - low) / (high - low), 0.0), 1.0)


def lookahead_features(
    nnue: Nnue | None,
    history: np.ndarray,
    contexts: np.ndarray,
    moves: np.ndarray,
    logits: np.ndarray,
    earlier: Searches | None = None,
    thrifty: bool = False,
) -> np.ndarray:
    """Return float32[k, LOOKAHEAD_FEATURES] for k legal moves with the shared layers' logits.

    `contexts` is CONTEXT[1], and `earlier` is as in `probe`. With no NNUE nothing is searched, and the
    probe's columns are zero. A `thrifty` look-ahead leaves out the deepest search where the position is not
    contested, and for weaker players, whose moves it hardly helps to predict.
    """
    features = np.zeros((len(moves), LOOKAHEAD_FEATURES), np.float32)
    _write_unsearched(contexts, logits, features)
    if nnue is None or len(moves) < 2:
        return features
    foresight = 1.0
    deepest = ALWAYS
    if thrifty:
        foresight = _foresight(contexts[0])
        deepest = IF_CONTESTED if foresight else NEVER
    kinds, scores = probe(nnue, history, moves, logits, earlier, deepest)
    _write_searched(kinds, scores, features)
    if 0 < foresight < 1:
        shallow_scores = scores.copy()
        shallow_scores[:, -1] = scores[:, -2]
        shallow = features.copy()
        _write_searched(kinds, shallow_scores, shallow)
        features += (1 - foresight) * (shallow - features)
    return features


def searched_scores(features: np.ndarray) -> np.ndarray:
    """Return float32[k]: each move's expected score, from 0 to 1, by its deepest search. NaN if it had none.

    `features` is from `lookahead_features`.
    """
    deepest_chances = features[:, LOOKAHEAD_FEATURES - _PER_DEPTH + _CHANCE]
    return np.where(features[:, CANDIDATE] > 0, (1 + deepest_chances) / 2, np.nan)
