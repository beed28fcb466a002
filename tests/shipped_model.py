"""A copy of the shipped model's file, which is far quicker to make than saving the model is."""

from annchess.models.library import DEFAULT_PATH
from annchess.support.files import write_output


def copy_shipped_model(path):
    write_output(path, DEFAULT_PATH.read_bytes())
