"""The transposition table: buckets of two entries, each a whole key and a word of packed fields.

Threads share it without locks. A key is stored XOR its fields, so that an entry whose two words come from
different writers matches no position, and its move is never played in the wrong one.
"""

from typing import Any

import numpy as np

from annchess.alphabeta.scores import DECIDED
from annchess.alphabeta.state import State
from annchess.kernel.jit import inline
from annchess.kernel.pointers import aligned_zeros, int64_at

UPPER, LOWER, EXACT = 1, 2, 3
"""What a stored score is. No entry has bound 0, so a word of 0 means that none was found."""
AGES = 32
_BUCKET_WORDS = 4


def attach_table(state: State, megabytes: int) -> np.ndarray:
    """Give a state an empty table of at most this size. The caller must keep the array alive."""
    buckets = 1 << (((megabytes << 20) // (8 * _BUCKET_WORDS)).bit_length() - 1)
    table = aligned_zeros(buckets * _BUCKET_WORDS, np.int64).reshape(buckets, _BUCKET_WORDS)
    state.table_address, state.table_mask = table.ctypes.data, buckets - 1
    return table


def share_table(owner: State, other: State) -> None:
    other.table_address, other.table_mask, other.age = owner.table_address, owner.table_mask, owner.age


@inline
def move_in(entry: int) -> int:
    return entry & 0xFFFF


@inline
def score_in(entry: int, ply: int) -> int:
    score = ((entry >> 16) & 0xFFFF) - 0x8000
    return score - ply if score > DECIDED else score + ply if score < -DECIDED else score


@inline
def static_in(entry: int) -> int:
    return ((entry >> 32) & 0xFFFF) - 0x8000


@inline
def depth_in(entry: int) -> int:
    return (entry >> 48) & 0xFF


@inline
def bound_in(entry: int) -> int:
    return (entry >> 56) & 3


@inline
def _bucket(state: State, key: int) -> Any:
    return int64_at(state.table_address + 8 * _BUCKET_WORDS * (key & state.table_mask))


@inline
def probe(state: State, key: int) -> int:
    bucket = _bucket(state, key)
    first, second = bucket[1], bucket[3]
    return first if bucket[0] ^ first == key else second if bucket[2] ^ second == key else 0


@inline
def store_entry(
    state: State, key: int, ply: int, depth: int, bound: int, score: int, static_eval: int, move: int
) -> None:
    """The first entry of a bucket keeps this move's deepest result, and the second the latest.

    A result of quiescence, at depth 0, replaces none of a search, for this position or in the first entry.
    """
    bucket, stored = _bucket(state, key), probe(state, key)
    if bound != EXACT and depth_in(stored) > depth + 3 and stored >> 58 == state.age:
        return
    if not depth and depth_in(stored):
        return
    stale = depth > 0 and bucket[1] >> 58 != state.age
    first = bucket[0] ^ bucket[1] == key or depth >= depth_in(bucket[1]) or stale
    # Mates are stored as distances from this node, because it may be reached again at another ply.
    score += ply if score > DECIDED else -ply if score < -DECIDED else 0
    fields = (move or move_in(stored)) | (score + 0x8000) << 16 | (static_eval + 0x8000) << 32
    fields |= depth << 48 | bound << 56 | state.age << 58
    bucket[0 if first else 2], bucket[1 if first else 3] = key ^ fields, fields
