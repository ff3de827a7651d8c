"""Links as numbers. A *link* is a triple as one of its ends sees it, such as "born in Lyon"."""

import numpy as np

from aspecta.compute.arrays import Floats, Ints
from aspecta.data.codes import pair_keys


def link_keys(relations: Ints, incoming: Ints | int, neighbours: Ints, entities: int) -> Ints:
    """Give each (relation, direction, neighbour) one number, which sorts in that order."""
    return (2 * relations.astype(np.int64) + incoming) * entities + neighbours


def link_weights(rows: Ints, holders: Ints, entities: int) -> Floats:
    """Weigh each link by how few `holders` it has, scaled so that every row has length 1."""
    weights = np.log1p(entities / holders)
    return (weights / np.sqrt(np.bincount(rows, weights**2))[rows]).astype(np.float32)


def unordered_ends(triples: Ints) -> Ints:
    """Give each triple a number, the same for all triples between the same two entities."""
    heads, _, tails = triples.T
    return pair_keys(np.minimum(heads, tails), np.maximum(heads, tails))
