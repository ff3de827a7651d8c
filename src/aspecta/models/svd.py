"""Vectors for a graph that has none: a truncated SVD of its (relation, neighbour) matrix."""

import numpy as np
from scipy import sparse

from aspecta.base.errors import InputError
from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.data.graph import Graph
from aspecta.data.links import link_keys, link_weights
from aspecta.data.vectors import Vectors
from aspecta.models.facts import with_twins
from aspecta.models.memory import check_memory
from aspecta.stats.neighbours import unit_rows

DIM = 256
KEPT_BACK = 0.1
_OVERSAMPLING = 16
_POWER_STEPS = 2


def neighbour_matrix(triples: Ints, entities: int) -> sparse.csr_array:
    """Entities × (relation, direction, neighbour), weighted by rarity, with rows of length 1.

    A feature that only one entity has links it to no other, and is dropped.
    """
    heads, relations, tails = triples.astype(np.int64).T
    rows = np.concatenate([heads, tails])
    keys = np.concatenate(
        [link_keys(relations, False, tails, entities), link_keys(relations, True, heads, entities)]
    )
    _, features, counts = np.unique(keys, return_inverse=True, return_counts=True)
    shared = counts > 1
    kept = shared[features]
    rows, features = rows[kept], features[kept]
    weights = link_weights(rows, counts[features], entities)
    columns = (np.cumsum(shared) - 1)[features]
    shape = (entities, int(shared.sum()))
    return sparse.csr_array((weights, (rows, columns)), shape=shape)


def svd_vectors(graph: Graph, seed: int) -> Vectors:
    """Embed the graph, keeping some facts back so that `kappa_unseen` can be measured."""
    rng = np.random.default_rng(seed)
    present = graph.linked_entities()
    _check_room(graph, len(present))
    trained = graph.triples[~_kept_back(graph, rng)]
    matrix = neighbour_matrix(trained, len(graph.entities))
    if not matrix.nnz:
        raise InputError(
            f"No two entities of {graph.name} share a neighbour, so it cannot be embedded. "
            "Give a larger graph, or vectors with --vectors."
        )
    _check_room(graph, matrix.shape[1])
    rows = _principal_rows(matrix[present], rng)
    return Vectors(
        graph.entities.take(present), unit_rows(rows), name="svd", trained_on=graph.as_text(trained)
    )


def _check_room(graph: Graph, rows: int) -> None:
    """`_whitening` holds a matrix of so many rows in both float32 and float64."""
    remedy = "Give vectors with --vectors, or a part of the graph."
    check_memory(12 * rows * (DIM + _OVERSAMPLING), f"An SVD of {graph.name}", remedy)


def _kept_back(graph: Graph, rng: np.random.Generator) -> Bools:
    """Mark the triples of some (head, relation) pairs and their twins. Each head keeps a triple."""
    heads, relations, tails = graph.triples.astype(np.int64).T
    pairs, pair_of = np.unique(heads * len(graph.relations) + relations, return_inverse=True)
    back = with_twins(graph.triples, (rng.random(len(pairs)) < KEPT_BACK)[pair_of])
    linked = np.zeros(len(graph.entities), dtype=bool)
    linked[heads[~back]] = linked[tails[~back]] = True
    return back & linked[heads]


def _principal_rows(matrix: sparse.csr_array, rng: np.random.Generator) -> Floats:
    """U·Σ by randomised subspace iteration (Halko et al. 2011), on the entities' side only."""
    basis = rng.standard_normal((matrix.shape[0], DIM + _OVERSAMPLING), dtype=np.float32)
    for _ in range(_POWER_STEPS + 1):
        basis = matrix @ (matrix.T @ basis)
        basis = basis @ _whitening(basis)
    projected = matrix.T @ basis
    return matrix @ (projected @ _whitening(projected)[:, :DIM])


def _whitening(tall: Floats) -> Floats:
    """Find the map to a matrix's left singular vectors, without those lost to rounding."""
    exact = tall.astype(np.float64)
    squares, directions = np.linalg.eigh(exact.T @ exact)
    real = np.flatnonzero(squares > 1e-11 * squares[-1])[::-1]
    return (directions[:, real] / np.sqrt(squares[real])).astype(np.float32)
