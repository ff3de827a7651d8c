"""Which triples to train on. Whatever is held out, every entity keeps a training triple."""

from collections.abc import Sequence

import numpy as np

from aspecta.base.errors import InputError
from aspecta.compute.arrays import Bools, Ints
from aspecta.data.graph import TEST, TRAIN, VALID, Graph
from aspecta.models.facts import with_twins

WITHHELD = 3
"""A fourth split beside TRAIN, VALID and TEST, whose triples are neither trained on nor ranked."""

_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT = 20_000  # enough for a standard error of 0.003 on MRR


def seeded_split(
    graph: Graph, *, seed: int = 0, withhold: Sequence[str] = (), withhold_share: float = 0.2
) -> Ints:
    """Assign each of the graph's triples to TRAIN, VALID, TEST or WITHHELD.

    The graph's own split is kept. A graph with none gives 5% of its triples to validation and 5%
    to testing, and one with only test triples gives 5% to validation. For each relation in
    `withhold`, a share of its heads lose all their training triples of that relation, and any
    other between them and their values.
    """
    random = np.random.default_rng(seed)
    split = graph.split.copy()
    for relation in sorted({graph.code("relation", name) for name in withhold}):
        split[_withheld(graph, split == TRAIN, relation, withhold_share, random)] = WITHHELD
    if not (split == VALID).any():
        parts = (VALID,) if graph.has_split else (VALID, TEST)
        training = random.permutation(np.flatnonzero(split == TRAIN))
        spare = training[~_first_mentions(graph.triples[training])]
        size = min(int(len(training) * _HELD_OUT_SHARE), _MOST_HELD_OUT, len(spare) // len(parts))
        spare = random.permutation(spare)
        for position, part in enumerate(parts):
            split[spare[position * size : (position + 1) * size]] = part
    return split


def _first_mentions(triples: Ints) -> Bools:
    """Mark the triples in which some entity or relation appears for the first time."""
    first = np.zeros(len(triples), dtype=bool)
    first[np.unique(triples[:, [0, 2]], return_index=True)[1] // 2] = True
    first[np.unique(triples[:, 1], return_index=True)[1]] = True
    return first


def _withheld(
    graph: Graph, training: Bools, relation: int, share: float, random: np.random.Generator
) -> Bools:
    triples, heads = graph.triples, graph.triples[:, 0]
    facts = triples[:, 1] == relation
    at_risk = training & with_twins(triples, facts)
    # With the others first, a triple at risk is a first mention only if it cannot be spared.
    order = np.concatenate(
        [np.flatnonzero(training & ~at_risk), random.permutation(np.flatnonzero(at_risk))]
    )
    needed = np.zeros(len(triples), dtype=bool)
    needed[order] = _first_mentions(triples[order])
    holders = np.unique(heads[facts & training])
    spare = np.setdiff1d(holders, heads[facts & with_twins(triples, needed & at_risk)])
    if not len(spare):
        raise InputError(
            f"No entity can do without its {graph.relations[relation]!r} facts: it, or their "
            "values, would be in no training triple. Withhold another relation."
        )
    chosen = random.permutation(spare)[: max(1, round(share * len(holders)))]
    return training & with_twins(triples, facts & np.isin(heads, chosen))
