"""The shared layers in TensorFlow. `annchess.policies.standard.shared_layers` computes the same in play."""

from collections.abc import Mapping
from typing import NamedTuple

from annchess.pipeline.recipes.standard.batches import Batch
from annchess.pipeline.training.tensorflow_setup import tf
from annchess.policies.features.position_features import ONE, PLANES, WIDE_PLANES
from annchess.policies.standard.shared_weights import blocks_in
from annchess.policies.standard.shortlist import LEAST_LOG_PROBABILITY, LEAST_SHARE, SHORTLISTED

Weights = Mapping[str, tf.Tensor]

_MOST_SURPRISE = 8.0
"""In nats. The think-time head sees no rarer move as more surprising."""
_IMPOSSIBLE = -1e9
"""The logit of a place in a table that no move fills."""


class Outputs(NamedTuple):
    """For a batch of n positions and m moves, all float32."""

    logits: tf.Tensor
    """[m]."""
    vectors: tf.Tensor
    """[m, MOVE_VECTOR]: what each move's logit is read from."""
    summaries: tf.Tensor
    """[n, SUMMARY]: what the outcome is read from."""
    outcomes: tf.Tensor
    """[n, 3]: logits of win, draw and loss."""
    first_logits: tf.Tensor
    """[m]: the logits before any shortlist has corrected them."""


@tf.function(jit_compile=True, autograph=False)
def _scattered(gradient: tf.Tensor, indices: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
    """Return the gradient by the table `source`, from the gradient by its rows at `indices`.

    XLA halves its time. It sums in float32, since bfloat16 would lose much.
    """
    sums = tf.math.unsorted_segment_sum(tf.cast(gradient, tf.float32), indices, tf.shape(source)[0])
    return tf.cast(sums, source.dtype)


def _rows(table: tf.Tensor, indices: tf.Tensor) -> tf.Tensor:
    """Return `tf.gather(table, indices)` with a dense gradient. The sparse one is copied several times."""

    @tf.custom_gradient
    def gather(source: tf.Tensor) -> tuple[tf.Tensor, object]:
        """Return the rows of `source`, and the function that takes their gradient back to it."""
        return tf.gather(source, indices), lambda gradient: _scattered(gradient, indices, source)

    return gather(table)


def _dense(weights: Weights, name: str, values: tf.Tensor) -> tf.Tensor:
    """Return the sums of the dense layer `name`, with its bias, for values[n, inputs]."""
    return tf.nn.bias_add(values @ weights[name], weights[f"{name}.bias"])


def _convolution(weights: Weights, name: str, values: tf.Tensor) -> tf.Tensor:
    """Return the sums of the 3×3 convolution `name`, with its bias, for values[n, 8, 8, channels]."""
    kernel = tf.reshape(weights[name], [3, 3, values.shape[-1], -1])
    return tf.nn.bias_add(tf.nn.conv2d(values, kernel, 1, "SAME"), weights[f"{name}.bias"])


def _trunk(weights: Weights, planes: tf.Tensor, scalars: tf.Tensor) -> tf.Tensor:
    """Return [n, width]: what the board layer and the residual blocks make of each whole position."""
    wide_planes = tf.reshape(planes[:, :, :WIDE_PLANES], [-1, 64 * WIDE_PLANES])
    trunk = tf.nn.relu(_dense(weights, "board", tf.concat([wide_planes, scalars / ONE], 1)))
    for block in range(blocks_in(weights)):
        inner = tf.nn.relu(_dense(weights, f"block{block}.up", trunk))
        trunk = tf.nn.relu(trunk + _dense(weights, f"block{block}.down", inner))
    return trunk


def _square_vectors(weights: Weights, planes: tf.Tensor, trunk: tf.Tensor) -> tf.Tensor:
    """Return [64 n, size]: for each square, what the trunk says of it and what the convolutions see near."""
    near = _convolution(weights, "near1", tf.reshape(planes, [-1, 8, 8, PLANES]))
    near = _convolution(weights, "near2", tf.nn.relu(near))
    far = tf.reshape(_dense(weights, "squares", trunk), [-1, weights["squares"].shape[1] // 64])
    return tf.concat([far, tf.reshape(near, [-1, near.shape[-1]])], 1)


def _shortlisted(logits: tf.Tensor, batch: Batch) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return each position's likeliest moves as indices into all m, their probabilities and their standing.

    They are [n, SHORTLISTED], and the last has STANDING_FEATURES for each. Where a position has too few
    moves, the rest are the batch's last padding, with no probability.
    """
    starts = tf.concat([[0], batch.ends[:-1]], 0)
    columns = tf.range(tf.maximum(tf.reduce_max(batch.ends - starts), SHORTLISTED))
    is_move = starts[:, None] + columns < batch.ends[:, None]
    moves = tf.where(is_move, starts[:, None] + columns, tf.size(logits) - 1)
    log_shares = tf.nn.log_softmax(tf.where(is_move, tf.gather(logits, moves), _IMPOSSIBLE))
    top_log_shares, top_columns = tf.math.top_k(log_shares, SHORTLISTED)
    shortlisted = tf.gather(moves, top_columns, batch_dims=1)
    all_shares = tf.exp(log_shares)
    shares = tf.exp(top_log_shares)

    def share_with_same(squares: tf.Tensor) -> tf.Tensor:
        """Return the probability of all moves that share one of `squares` with each shortlisted move."""
        totals = tf.math.unsorted_segment_sum(all_shares, tf.gather(squares, moves), 64 * tf.size(starts))
        return tf.gather(totals, tf.gather(squares, shortlisted))

    same_piece = share_with_same(batch.origins)
    same_target = share_with_same(batch.targets)
    standing = [
        2 * shares,
        tf.maximum(top_log_shares, LEAST_LOG_PROBABILITY) / 3,
        2 * tf.broadcast_to(shares[:, :1], tf.shape(shares)),
        2 * (same_piece - shares),
        2 * (same_target - shares),
        tf.math.log((shares + LEAST_SHARE) / (same_piece + LEAST_SHARE)) / 2,
        tf.math.log((shares + LEAST_SHARE) / (same_target + LEAST_SHARE)) / 2,
    ]
    return shortlisted, shares, tf.stack(standing, 2)


def _reconsidered(weights: Weights, batch: Batch, hidden: tf.Tensor, logits: tf.Tensor) -> tf.Tensor:
    """Return the logits[m] with the shortlist's corrections, given each move's `hidden` layer."""
    dtype = hidden.dtype
    width = weights["shortlist.logit"].shape[0]
    shortlisted, shares, standing = _shortlisted(tf.stop_gradient(logits), batch)
    moves = tf.reshape(shortlisted, [-1])
    moves_hidden = _rows(hidden, moves)
    by_position = tf.reshape(moves_hidden, [-1, SHORTLISTED, hidden.shape[1]])
    rivals = tf.reduce_sum(by_position * tf.cast(shares, dtype)[:, :, None], 1)
    scalars = tf.cast(batch.scalars, dtype) / ONE

    standing = tf.reshape(tf.cast(standing, dtype), [-1, standing.shape[2]])
    own = moves_hidden @ weights["shortlist.move"] + standing @ weights["shortlist.standing"]
    common = _dense(weights, "shortlist.scalars", scalars) + rivals @ weights["shortlist.rivals"]
    gates = 1 + scalars @ weights["shortlist.gate"]
    sums = (tf.reshape(own, [-1, SHORTLISTED, width]) + common[:, None]) * gates[:, None]
    units = tf.nn.relu(tf.reshape(sums, [-1, width]))
    units += tf.nn.relu(units @ weights["shortlist.up"]) @ weights["shortlist.down"]
    changes = tf.cast(tf.reshape(units @ weights["shortlist.logit"], [-1]), tf.float32)
    return tf.tensor_scatter_nd_add(logits, moves[:, None], changes)


def forward(weights: Weights, batch: Batch) -> Outputs:
    """Run the shared layers on a batch. They compute in the type of the weights, and return float32."""
    dtype = weights["board"].dtype
    planes = tf.cast(batch.planes, dtype)
    trunk = _trunk(weights, planes, tf.cast(batch.scalars, dtype))
    summaries = tf.nn.relu(_dense(weights, "summary", trunk))

    squares = _square_vectors(weights, planes, trunk)
    origins_and_targets = _rows(squares, tf.stack([batch.origins, batch.targets], 1))
    ends = tf.reshape(origins_and_targets, [-1, 2 * squares.shape[1]])
    terms = [
        tf.cast(batch.move_features, dtype) @ (weights["facts"] / ONE),
        ends @ weights["ends"],
        _rows(_dense(weights, "context", trunk), batch.origins // 64),
        _rows(weights["arrivals"], batch.arrivals),
    ]
    hidden = tf.nn.relu(tf.add_n(terms))
    vectors = tf.cast(tf.nn.relu(_dense(weights, "move", hidden)), tf.float32)

    # Each slot reads its logit off the move's vector with weights of its own, and a bias in the last column.
    readers = tf.cast(weights["slots"], tf.float32) + tf.cast(weights["any_slot"], tf.float32)
    products = vectors * _rows(readers[:, :-1], batch.slots)
    first_logits = tf.reduce_sum(products, 1) + _rows(readers[:, -1], batch.slots)
    logits = first_logits
    if "shortlist.logit" in weights:
        logits = _reconsidered(weights, batch, hidden, first_logits)
    outcomes = tf.cast(_dense(weights, "outcome", summaries), tf.float32)
    return Outputs(logits, vectors, tf.cast(summaries, tf.float32), outcomes, first_logits)


def _softmax(logits: tf.Tensor, batch: Batch) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return the parts of a softmax over each position's moves, in which a sampled move stands for others.

    They are each position's highest logit [n + 1], each move's odds against that [m], their total [n + 1],
    and the played move's negative log-probability [n]. The last position is the padding.
    """
    boosted = logits + batch.boosts
    best = tf.stop_gradient(tf.math.segment_max(boosted, batch.owners))
    odds = tf.exp(boosted - tf.gather(best, batch.owners))
    totals = tf.math.segment_sum(odds, batch.owners)
    surprises = tf.math.log(totals[:-1]) + (best[:-1] - _rows(boosted, batch.played))
    return best, odds, totals, surprises


def first_loss(outputs: Outputs, batch: Batch) -> tf.Tensor:
    """Return the mean log-loss of the move played, by the logits that choose the shortlist."""
    *_, surprises = _softmax(outputs.first_logits, batch)
    return tf.reduce_mean(surprises)


def losses(weights: Weights, outputs: Outputs, batch: Batch) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Return the mean log-losses over a batch's positions: of the move, the outcome and the time spent."""
    best, odds, totals, surprises = _softmax(outputs.logits, batch)
    think_loss = tf.constant(0.0)
    if "think" in weights:
        mean_logits = tf.math.segment_sum(odds * outputs.logits, batch.owners) / totals
        entropies = (tf.math.log(totals) + best - mean_logits)[:-1]
        unboosted_surprises = surprises + tf.gather(batch.boosts, batch.played)
        bins = think_logits(weights, outputs, batch, unboosted_surprises, entropies)
        think_loss = _log_loss(bins, batch.think_times)
    return tf.reduce_mean(surprises), _log_loss(outputs.outcomes, batch.outcomes), think_loss


def _log_loss(logits: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
    """Return the mean cross-entropy of logits[n, k] for classes[n]. An unknown class, -1, has a loss of 0."""
    is_right = tf.one_hot(classes, logits.shape[1])
    return tf.reduce_mean(-tf.reduce_sum(tf.nn.log_softmax(logits) * is_right, 1))


def think_logits(
    weights: Weights, outputs: Outputs, batch: Batch, surprises: tf.Tensor, entropies: tf.Tensor
) -> tf.Tensor:
    """Return float32[n, BINS]: the logits of the time spent on the move played in each position.

    `surprises` is that move's negative log-probability, and `entropies` that of all moves, each [n] in nats.
    """
    head = {name: tf.cast(weight, tf.float32) for name, weight in weights.items() if name.startswith("think")}
    doubts = tf.stop_gradient(tf.stack([tf.minimum(surprises, _MOST_SURPRISE) / 2, entropies], 1))
    move_inputs = tf.concat([_rows(outputs.vectors, batch.played), outputs.summaries, doubts], 1)
    scalars = tf.cast(batch.scalars, tf.float32) / ONE
    move_sums = move_inputs @ head["think.move"]
    scalar_sums = scalars @ head["think.scalars"] + head["think.scalars.bias"]
    return tf.nn.relu(move_sums + scalar_sums) @ head["think"] + head["think.bias"]
