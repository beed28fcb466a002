"""TensorFlow, set up before its first operation. Import `tf` from here, and only where training runs.

It trains on the processor, unless this process was asked to use a GPU by `ANNCHESS_GPU=1`.
"""

import contextlib
import logging
import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterator

from annchess.support.errors import AnnchessError
from annchess.support.garbage import without_long_pauses

__all__ = ["ON_GPU", "tf"]

ON_GPU = os.environ.get("ANNCHESS_GPU") == "1"

_STDERR = 2
_ONLY_FATAL_ERRORS = "3"
_KERAS_ENTRY = "keras.src.optimizers"
"""The module that TensorFlow imports at once if it can, and otherwise does without."""
_CHATTER = re.compile(rb"^(WARNING: All log messages before absl|[IWE]\d{4} ).*\n", re.MULTILINE)


@contextlib.contextmanager
def _without_chatter() -> Iterator[None]:
    """Hold back standard error during the block, and then write it without TensorFlow's log lines.

    Its libraries write there before any log level applies to them. A user's own log level turns this off.
    """
    with contextlib.ExitStack() as exits:
        if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", _ONLY_FATAL_ERRORS) == _ONLY_FATAL_ERRORS:
            with contextlib.suppress(OSError):  # there may be no standard error, or no room for a file
                held_back = exits.enter_context(tempfile.TemporaryFile())
                real_stderr = os.dup(_STDERR)

                @exits.callback
                def restore() -> None:
                    """Put standard error back, and write to it what was held back and is no log line."""
                    os.dup2(real_stderr, _STDERR)
                    os.close(real_stderr)
                    held_back.seek(0)
                    os.write(_STDERR, _CHATTER.sub(b"", held_back.read()))

                os.dup2(held_back.fileno(), _STDERR)
        yield


@contextlib.contextmanager
def _without_keras() -> Iterator[None]:
    """Keep TensorFlow from importing Keras in the block, which training does not use. `tf.keras` still works.

    That saves every worker most of a second.
    """
    if _KERAS_ENTRY in sys.modules:
        yield
        return
    sys.modules[_KERAS_ENTRY] = None  # type: ignore[assignment]  # importing it now raises ImportError
    try:
        yield
    finally:
        del sys.modules[_KERAS_ENTRY]


# TensorFlow leaves oneDNN off without AVX-512, though with AVX2 it saves a fifth of a training step.
if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")

with _without_chatter(), _without_keras(), without_long_pauses():
    try:
        import tensorflow as tf
    except Exception as error:  # a broken build can raise anything
        raise AnnchessError(
            f"Training needs TensorFlow, which does not load: {error}. "
            "Install it with `pip install tensorflow`. It has builds for Python 3.11 to 3.14, on Linux, "
            "Windows on x86 and Apple's processors. Play works without it."
        ) from error

    _GPUS = tf.config.list_physical_devices("GPU")

if ON_GPU and not _GPUS:
    raise AnnchessError(
        "A GPU was asked for, and TensorFlow sees none. Check the driver, CUDA_VISIBLE_DEVICES and "
        "`pip install 'tensorflow[and-cuda]'`, or leave out --gpus and ANNCHESS_GPU to use the processor."
    )

tf.get_logger().setLevel(logging.ERROR)

# A program that has used TensorFlow before importing us keeps its own settings.
with contextlib.suppress(RuntimeError):
    tf.config.set_visible_devices(_GPUS[:1] if ON_GPU else [], "GPU")
    if ON_GPU:
        tf.config.experimental.set_memory_growth(_GPUS[0], True)
    # Parallel work is spread over processes, and one thread fixes the order of every sum.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
