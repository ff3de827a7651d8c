"""`Model`: vectors that can also predict links, and explain them."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath, output_folder
from aspecta.data.graph import Graph
from aspecta.formats import read_graph
from aspecta.models.data import ModelData
from aspecta.models.predictor import Predictor
from aspecta.models.storage import write_model


class Model(ModelData):
    """A trained model, from `read_model` or `embed`. It serves wherever `Vectors` do.

    In its methods, `graph` gives labels, the facts to filter, and the training triples where the
    model's files lack them.
    """

    kind: ClassVar[str] = "model"

    def on(self, graph: Graph | Any = None) -> Predictor:
        """Line the model up with a graph. The latest result is kept for the next call."""
        graph = None if graph is None else read_graph(graph)
        latest = vars(self).get("_predictor")
        if latest is None or latest.graph is not graph:
            latest = vars(self)["_predictor"] = Predictor(self, graph)
        return latest

    def with_vectors(self, matrix: ArrayLike) -> Model:
        """Return the same model with other vectors, whose rows and columns are as in `matrix`."""
        if np.shape(matrix) != self.matrix.shape:
            raise InputError(
                f"The vectors of {self.name} have the shape {self.matrix.shape}, and the new ones "
                f"{np.shape(matrix)}. Give a vector of the same length for every entity."
            )
        return Model(self, self._weights, self.layout, matrix)

    def save(self, path: StrPath) -> None:
        """Write a folder that `read_model` and `read_vectors` read, whole or not at all."""
        with output_folder(path, self.kind) as folder:
            self._write(folder)

    def _write(self, folder: Path) -> None:
        write_model(self, folder)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_predictor": None}

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {len(self):,} × {self.dim})"
