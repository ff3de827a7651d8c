"""Tables that sum up a graph's classes, a class's relations, and their values."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.facts import Facts
from aspecta.aspects.labelling import Labelling, values_by_frequency
from aspecta.aspects.mining import Miner
from aspecta.compute.arrays import Ints
from aspecta.data.graph import Graph

Rows = list[dict[str, Any]]

_NEARLY = 0.05


def graph_counts(graph: Graph) -> dict[str, int]:
    return {
        "triples": len(graph.triples),
        "entities": len(graph.entities),
        "relations": len(graph.relations),
        "classes": len(graph.classes),
        "literals": len(graph.literals),
    }


def class_table(graph: Graph) -> pl.DataFrame:
    """The classes that have members, the largest first."""
    table = pl.DataFrame(
        {"class": graph.classes.series, "label": graph.class_labels, "members": graph.class_sizes}
    )
    return table.filter(pl.col("members") > 0).sort("members", descending=True, maintain_order=True)


def counted_aspects(labelling: Labelling) -> pl.DataFrame:
    positives, negatives = labelling.counts
    return labelling.aspects.with_columns(positives=positives, negatives=negatives)


def relation_rows(miner: Miner, relations: list[Facts], top: int, most: int | None = None) -> Rows:
    """The rows of `ClassProfile.relations`, for the `most` relations that the most members have."""
    graph = miner.graph
    holders = [len(facts.holders) for facts in relations]
    rows = []
    for position in np.argsort(np.negative(holders), kind="stable")[:most]:
        facts = relations[position]
        values, counts = values_by_frequency(facts)
        are_entities = facts.value_ids is graph.entities.series
        rows.append(
            {
                "relation": facts.relation,
                "label": facts.label,
                "members": holders[position],
                "triples": len(facts.pairs),
                "distinct_values": len(values),
                "values": _listed(facts.value_ids, facts.value_labels, values[:top], counts),
                "value_types": _value_types(miner, values, top) if are_entities else [],
            }
        )
    return rows


def _value_types(miner: Miner, values: Ints, top: int) -> Rows:
    """A class is passed over for a smaller one that holds nearly as many of the values."""
    graph = miner.graph
    counts = np.bincount(miner.types_of(np.sort(values))[:, 1], minlength=len(graph.classes))
    order = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), 10 * top)]
    counted, sizes = counts[order], graph.class_sizes[order]
    rank = np.argsort(np.argsort(sizes, kind="stable"))
    alike = np.abs(counted - counted[:, None]) <= _NEARLY * counted[:, None]
    best = order[~(alike & (rank < rank[:, None])).any(axis=1)][:top]
    return _listed(graph.classes.series, graph.class_labels, best, counts[best])


def _listed(ids: pl.Series, labels: pl.Series, codes: Ints, counts: Ints) -> Rows:
    return [
        {"id": ids[code], "label": labels[code], "count": count}
        for code, count in zip(codes.tolist(), counts.tolist(), strict=False)
    ]
