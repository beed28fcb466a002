"""TensorFlow, set up before its first operation. Import `tf` from here, and only where training runs."""

import contextlib
import logging
import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import tensorflow as tf

__all__ = ["ON_GPU", "tf"]

tf.get_logger().setLevel(logging.ERROR)

_GPUS = tf.config.list_physical_devices("GPU")
ON_GPU = bool(_GPUS)

# A program that has used TensorFlow before importing us keeps its own settings.
with contextlib.suppress(RuntimeError):
    # Parallel work is spread over processes, and one thread fixes the order of every sum.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    for _gpu in _GPUS:
        tf.config.experimental.set_memory_growth(_gpu, True)
