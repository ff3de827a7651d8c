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
from aspecta.models.prediction import answers, naming
from aspecta.models.prediction.influence import Influence
from aspecta.models.prediction.predictor import Predictor
from aspecta.models.prediction.why import SomeSpaces, why
from aspecta.models.storage import write_model
from aspecta.results.result import Answer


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

    def predict(self, head: str, relation: str, *, k: int = 10, graph: Any = None) -> Answer:
        """List the `k` best tails of (head, relation, ?). "^relation" asks for heads instead."""
        return answers.predict(self.on(graph), head, relation, k)

    def score(self, triples: Any, *, graph: Any = None) -> Answer:
        """Give each triple of a file, a frame or a list its score, and its tail's filtered rank."""
        return answers.score(self.on(graph), triples)

    def why(
        self,
        head: str | None = None,
        relation: str | None = None,
        tail: str | None = None,
        *,
        triples: Any = None,
        k: int = 4,
        graph: Any = None,
        space: SomeSpaces = (),
    ) -> Answer:
        """Name the `k` training facts that a link rests on the most.

        Args:
            triples: A file, a frame or a list of links, in place of the one.
            space: A Space fitted on this model, along whose axes the score is split. Of several,
                in a list or from `fit_all`, the first that has the head is used.
        """
        predictor = self.on(graph)
        if triples is not None and (head, relation, tail) == (None, None, None):
            coded = naming.read_triples(predictor, triples, all_known=True)[1]
        elif triples is None and head is not None and relation is not None and tail is not None:
            coded = naming.triple_code(predictor, head, relation, tail)[None]
        else:
            raise InputError("Give either a head, a relation and a tail, or triples=.")
        latest = vars(self).get("_influence")
        if latest is None or latest.predictor is not predictor:
            latest = vars(self)["_influence"] = Influence(predictor)
        return why(latest, coded, k, space)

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
        return super().__getstate__() | {"_predictor": None, "_influence": None}

    def __repr__(self) -> str:
        return f"Model({self.name!r}, {len(self):,} × {self.dim})"
