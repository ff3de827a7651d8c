"""Where a job's vectors come from: the user, a model trained on the way, or a quick SVD."""

from typing import Any

from aspecta.base.errors import InputError
from aspecta.base.notes import log
from aspecta.data.graph import Graph
from aspecta.data.vectors import Vectors
from aspecta.formats import read_vectors


def vectors_for(
    graph: Graph,
    vectors: Vectors | Any,
    model: str | None,
    seed: int,
    time_limit: float | None = None,
) -> Vectors:
    """Read the given vectors, or train the named model, or else embed the graph by SVD."""
    if vectors is not None and model is not None:
        raise InputError("Give vectors or a model to train, not both.")
    if vectors is not None:
        return read_vectors(vectors)
    if model is not None and model.lower() != "svd":
        from aspecta.models.training.job import embed

        return embed(graph, model, seed=seed, time_limit=time_limit)
    from aspecta.models.svd import KEPT_BACK, svd_vectors

    note = f"Embedding the graph by SVD, with {KEPT_BACK:.0%} of its facts kept back."
    if model:
        log.info(note)
    else:
        log.warning(f"{note} To study a model's vectors, give --vectors or --model.")
    return svd_vectors(graph, seed)
