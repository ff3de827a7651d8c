"""Coordinates and probabilities as Vectors, for the members or for other entities."""

import numpy as np

from aspecta.base.errors import InputError, examples
from aspecta.base.folders import StrPath
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Floats, Ints, strided
from aspecta.data.vectors import Vectors
from aspecta.probes.calibration import sigmoid
from aspecta.space.data import SpaceData
from aspecta.space.units import to_units

_COMPARED = 1000
_ROUNDING = 0.1  # how far one model's vector may move in a file, as a share of the vectors' spread


def transform(
    space: SpaceData, vectors: Vectors | StrPath, *, probabilities: bool = False
) -> Vectors:
    """Coordinates for any entities embedded by the same model, seen in the fit or not."""
    from aspecta.formats import read_vectors

    vectors = read_vectors(vectors)
    check_same_model(space, vectors)
    scores = space.probes.decide(vectors.matrix)
    if probabilities:
        members = space.coordinates.ids.positions(vectors.ids)
        for part in matrices.blocks(scores):
            block, rows = space.probes.probabilities(scores[part]), members[part]
            block[rows >= 0] = _probabilities(space, rows[rows >= 0])
            scores[part] = block
    return _on_axes(space, vectors, scores if probabilities else to_units(scores, space.scales))


def left_out_coordinates(space: SpaceData) -> Vectors:
    """`left_out` with ids and names: features that do not give the members' labels away."""
    found = to_units(matrices.copied(space.left_out, "C"), space.scales)
    return _on_axes(space, space.coordinates, found)


def probabilities(space: SpaceData) -> Vectors:
    """Each member's calibrated probability of each aspect, judged without its own label."""
    found = matrices.new_matrix(space.labels.shape, np.float32)
    for part in matrices.blocks(found):
        found[part] = _probabilities(space, np.arange(*part.indices(space.members)))
    return _on_axes(space, space.coordinates, found)


def _probabilities(space: SpaceData, rows: Ints) -> Floats:
    """The probes' own calibration holds only for facts that the vectors were trained on."""
    labels, unseen, scores, logits = (
        matrices.gather(matrix, rows)
        for matrix in (space.labels, space.unseen, space.left_out, space.inference.logits)
    )
    told = ~np.isnan(logits) & (unseen | space.inference.can_tell)
    inferred = np.where(told, sigmoid(logits.astype(np.float32)), space.frequencies)
    return np.where(unseen | (labels == UNKNOWN), inferred, space.probes.probabilities(scores))


def check_same_model(space: SpaceData, vectors: Vectors) -> None:
    """Raise if entities that both have are in other places, as after another training."""
    if vectors.dim != space.vectors.dim:
        raise InputError(
            f"{vectors.name} has {vectors.dim} dimensions, but this space was fitted on "
            f"{space.vectors.name}, which has {space.vectors.dim}. Use that model's vectors."
        )
    own = space.vectors.ids.positions(vectors.ids)
    shared = strided(np.flatnonzero(own >= 0), _COMPARED)
    spread = space.original(strided(np.arange(space.members), _COMPARED)).var(axis=0).sum()
    gaps = np.square(vectors.rows(shared) - space.vectors.rows(own[shared])).sum(axis=1)
    moved = shared[gaps > _ROUNDING**2 * spread]
    if 5 * len(moved) > len(shared):
        raise InputError(
            f"{vectors.name} is not the model that this space was fitted on: "
            f"{examples(vectors.ids.take(moved))} have other vectors in {space.vectors.name}. "
            "Another seed, training run or order of columns needs a fit of its own."
        )


def _on_axes(space: SpaceData, entities: Vectors, matrix: Floats) -> Vectors:
    columns = space.coordinates.columns
    return Vectors(entities.ids, matrix, name=space.name, columns=columns, labels=entities.labels)
