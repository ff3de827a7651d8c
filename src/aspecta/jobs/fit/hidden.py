"""The hidden facts: those that the graph states and that the vectors cannot have stored."""

import numpy as np
import polars as pl

from aspecta.aspects.labelling import Labelling
from aspecta.aspects.selection import first_step
from aspecta.compute.arrays import Bools, Ints, distinct, found_in
from aspecta.compute.bits import Bits
from aspecta.data.alignment import Alignment
from aspecta.data.graph import Graph
from aspecta.data.links import link_keys, unordered_ends


def aspect_links(graph: Graph, labellings: list[Labelling]) -> list[Ints]:
    """For each class, give each aspect's link as (relation, incoming, neighbour), -1 for none.

    A path has its first relation and no neighbour. A type or a literal has neither.
    """
    aspects = pl.concat(each.aspects["relation", "value"] for each in labellings)
    whole = aspects["relation"]
    first = aspects.select(first_step(pl.col("relation"))).to_series()
    first = first.str.strip_prefix("^")
    plain, reverse, step, repeated = (
        graph.relations.positions(names)
        for names in (
            whole,
            whole.str.strip_prefix("^"),
            first,
            first.str.strip_suffix("+"),
        )
    )
    path = np.where(step >= 0, step, repeated)
    neighbours = np.where(
        reverse >= 0, graph.entities.positions(aspects["value"].fill_null("")), -1
    )
    links = np.column_stack([np.where(reverse >= 0, reverse, path), plain < 0, neighbours])
    return np.split(links, np.cumsum([len(each.aspects) for each in labellings[:-1]], dtype=int))


class HiddenFacts:
    """The triples of some entities whose two ends no training triple links.

    That also rules out a fact that the vectors saw reversed, or under another relation's name.
    """

    def __init__(self, aligned: Alignment, wanted: Bools) -> None:
        triples = aligned.graph.triples
        near = wanted[triples[:, 0]] | wanted[triples[:, 2]]
        untrained = triples[near & ~aligned.trained]
        linked = distinct(unordered_ends(triples[near & aligned.trained]))
        heads, relations, tails = untrained[~found_in(linked, unordered_ends(untrained))].T
        self._entities = len(wanted)
        keys = np.append(self._key(relations, 0, tails), self._key(relations, 1, heads))
        order = np.argsort(keys)
        self._keys, self._holders = keys[order], np.append(heads, tails)[order]

    def of(self, labelling: Labelling, links: Ints) -> Bits:
        """Mark the positives that are hidden. `links` is the class's part of `aspect_links`."""
        packed, keys = labelling.packed, self._key(*links.T)
        hidden = packed.positive & packed.unseen  # all that can be said of a path
        places = np.full(self._entities, -1, np.int32)
        places[labelling.members] = np.arange(packed.size)
        starts, stops = (self._keys.searchsorted(keys, side) for side in ("left", "right"))
        for column in np.flatnonzero(links[:, 2] >= 0):
            marked = np.zeros(packed.size + 1, bool)
            marked[places[self._holders[starts[column] : stops[column]]]] = True
            hidden[column] = np.packbits(marked[:-1]) & packed.positive[column]
        return hidden

    def _key(self, relations: Ints, incoming: Ints | int, neighbours: Ints) -> Ints:
        return link_keys(relations, incoming, neighbours, self._entities)
