"""Running and training the shared layers on examples, in this process."""

import contextlib
from collections.abc import Iterator
from typing import Self

import numpy as np

from annchess.evaluation.nnue.network import Nnue
from annchess.pipeline.data.examples import Examples
from annchess.pipeline.recipes.standard.batches import Batch, batch_of
from annchess.pipeline.recipes.standard.predictions import Scores
from annchess.pipeline.recipes.standard.shared_layers import first_loss, forward, losses
from annchess.pipeline.training.soap import Tensors
from annchess.pipeline.training.tensorflow_setup import tf
from annchess.pipeline.training.trainer import Arrays, GraphTrainer, Shapes
from annchess.policies.features.move_features import MOVE_FEATURES
from annchess.policies.features.position_features import PLANES, SCALARS
from annchess.policies.standard.groups import Groups, width_of

_LOOKUP_TABLES = ("arrivals", "slots", "any_slot", "outcome")
_OUTCOME_WEIGHT = 0.2
_THINK_WEIGHT = 0.2
"""How much the two further losses count beside that of the move."""
_FIRST_WEIGHT = 0.2
"""With a shortlist, how much the logits that choose it count. Otherwise nothing would keep them true."""


class SharedTrainer(GraphTrainer[Examples]):
    """Trains and runs shared layers that take the given feature groups. Get one from `of`."""

    def __init__(self, shapes: Shapes, groups: Groups) -> None:
        index_vectors = dict.fromkeys(Batch._fields, tf.TensorSpec([None], tf.int32))
        signature = Batch(**index_vectors)._replace(
            planes=tf.TensorSpec([None, 64, PLANES], tf.uint8),
            scalars=tf.TensorSpec([None, SCALARS + width_of(groups, "position")], tf.int8),
            move_features=tf.TensorSpec([None, MOVE_FEATURES + width_of(groups, "move")], tf.int8),
            boosts=tf.TensorSpec([None], tf.float32),
        )
        super().__init__(shapes, signature)
        self._groups = groups
        self._nnue: Nnue | None = None
        self._outputs = self._compiled(lambda batch: forward(self._cast_weights(), batch))

    @classmethod
    @contextlib.contextmanager
    def of(cls, weights: Arrays, groups: Groups, nnue: Nnue | None) -> Iterator[Self]:
        """Lend this process's trainer with these weights, and the NNUE that the groups may need."""
        with cls.holding(weights, groups) as trainer:
            trainer._nnue = nnue
            yield trainer

    def _batch(self, examples: Examples) -> Batch:
        return batch_of(examples, self._groups, self._nnue, thinned=True)

    def _losses(self, weights: Tensors, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = forward(weights, batch)
        move_loss, outcome_loss, think_loss = losses(weights, outputs, batch)
        objective = move_loss + _OUTCOME_WEIGHT * outcome_loss + _THINK_WEIGHT * think_loss
        if "shortlist.logit" in weights:
            objective += _FIRST_WEIGHT * first_loss(outputs, batch)
        return objective, move_loss

    def _is_rotated(self, name: str, inputs: int) -> bool:
        return name not in _LOOKUP_TABLES

    def measure(self, examples: Examples) -> dict[str, float]:
        scores = self.score(examples)
        probabilities = scores.probabilities()
        return {"held_out_loss": scores.log_loss(probabilities), "held_out_top1": scores.top1(probabilities)}

    def score(self, examples: Examples) -> Scores:
        """Return the logit and the network inputs of every legal move of the examples."""
        parts = [Scores.of_nothing()]
        for part in examples.batches():
            batch = batch_of(part, self._groups, self._nnue)
            outputs = self._outputs(batch)
            unpadded = slice(batch.ends[-1])
            vectors = outputs.vectors.numpy()[unpadded]
            summaries = outputs.summaries.numpy()[batch.owners[unpadded]]
            scores = Scores(
                logits=outputs.logits.numpy()[unpadded],
                slots=batch.slots[unpadded].astype(np.int16),
                inputs=np.hstack([vectors, summaries]),
                played=batch.played,
                ends=batch.ends,
            )
            parts.append(scores)
        return Scores.join(parts)
