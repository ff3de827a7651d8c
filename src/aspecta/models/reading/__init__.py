"""Whole models from the files of `embed`, PyKEEN and LibKGE. No pickled code is run."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from aspecta.base.errors import InputError
from aspecta.data.vectors import Vectors
from aspecta.formats import read_vectors
from aspecta.formats.containers.buffers import damage_reported
from aspecta.formats.files import existing
from aspecta.formats.vectors import main_file, own
from aspecta.formats.vectors.source import VectorInput
from aspecta.models import storage
from aspecta.models.data import Layout, Weights
from aspecta.models.model import Model
from aspecta.models.reading import libkge, pykeen
from aspecta.models.scoring import Distance
from aspecta.models.training.result import RECORD

# Each module has `claims(source)`, and `read(source)`, which returns the weights, or the reason why
# there are none, and the layout of the entity table.
MODEL_FORMATS = (pykeen, libkge)
_OWN_FILES = (RECORD, storage.DESCRIPTION, storage.CHECKSUMS)
_ONLY_VECTORS = (
    "it holds no relations and no scoring function that aspecta reads. Give a folder from "
    "`aspecta embed`, a folder from PyKEEN's save_to_directory, or a LibKGE checkpoint."
)


def read_model(source: Any, *, ids: Any = None) -> Model:
    """Read a model with its relations and its scoring function.

    Anything else that `read_vectors` takes gives a model that has only vectors, and that says so
    when it is asked to predict.

    Args:
        source: A folder from `embed` or PyKEEN, or a LibKGE checkpoint or package.
        ids: Names the entities where the source does not, as in `read_vectors`.
    """
    if isinstance(source, Model):
        return source
    vectors = read_vectors(source, ids=ids)
    if not isinstance(source, str | PathLike):
        return Model(vectors, _ONLY_VECTORS, None)
    path = existing(source)
    return Model(vectors, *_read_weights(main_file(path) if path.is_dir() else path, vectors))


def _read_weights(path: Path, vectors: Vectors) -> tuple[Weights | str, Layout | None]:
    source = VectorInput(path)
    if own.claims(source) and any((source.folder / name).exists() for name in _OWN_FILES):
        return storage.read_weights(source.folder)
    if (tool := next((tool for tool in MODEL_FORMATS if tool.claims(source)), None)) is None:
        return _ONLY_VECTORS, "plain"
    try:
        with damage_reported(source, "the model"):
            weights, layout = tool.read(source)
            if isinstance(weights, Weights):
                _check(weights, vectors, source)
    except InputError as error:  # the vectors were read, and still serve
        return str(error), None
    return weights, layout


def _check(weights: Weights, vectors: Vectors, source: VectorInput) -> None:
    """Score one link, so that parts which do not fit together are found at once."""
    if weights.bias is not None and len(weights.bias) != len(vectors):
        raise ValueError("the entities and their biases differ in number")
    if isinstance(weights.scoring, Distance) and not 0 < weights.scoring.norm < np.inf:
        raise InputError(f"{source} has the norm {weights.scoring.norm}. Train with 1 or 2.")
    row = np.ones((1, vectors.dim + (weights.bias is not None)), np.float32)
    score = weights.scoring.score(weights.scoring.query(row[None], weights.relations[:1])[0], row)
    if not (np.isfinite(score).all() and np.isfinite(weights.relations).all()):
        raise InputError(f"{source}: the model's weights hold NaN or infinity. Train it again.")
