"""Blank nodes and OWL's own devices, such as restrictions, which stand where classes do."""

from dataclasses import replace

import numpy as np
import polars as pl

from aspecta.compute.arrays import Ints
from aspecta.data.codes import closed_types
from aspecta.data.graph import Graph

OWL = "http://www.w3.org/2002/07/owl#"
_NO_CLASS = rf"^_:|^(?:owl:|{OWL})(?:Restriction|Axiom|AllDisjoint\w+|AllDifferent)$"


def without_anonymous_classes(graph: Graph) -> Graph:
    """Keep the named classes, each below the named ancestors that it had."""
    is_named = ~graph.classes.series.str.contains(_NO_CLASS).to_numpy()
    if is_named.all():
        return graph
    new_codes = np.cumsum(is_named, dtype=graph.types.dtype) - 1

    def named(pairs: Ints) -> Ints:
        pairs = pairs[is_named[pairs[:, 1]]]
        return np.stack([pairs[:, 0], new_codes[pairs[:, 1]]]).T  # columns stay contiguous

    from_named = is_named[graph.subclass[:, 0]]
    children, parents = graph.subclass[from_named].T
    onward = pl.DataFrame(graph.subclass[~from_named], schema=["child", "parent"], orient="row")
    subclass = named(closed_types(new_codes[children], parents, onward))
    return replace(
        graph,
        classes=graph.classes.take(np.flatnonzero(is_named)),
        types=named(graph.types),
        subclass=np.unique(subclass[subclass[:, 0] != subclass[:, 1]], axis=0),
    )
