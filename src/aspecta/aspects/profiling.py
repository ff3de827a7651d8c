"""The paper's data analysis: a graph's classes, a class's relations, and their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from aspecta import names
from aspecta.arrays import Ints
from aspecta.aspects.facts import Facts
from aspecta.aspects.labelling import (
    EVERYONE,
    EntityClass,
    Labelling,
    Thresholds,
    values_by_frequency,
)
from aspecta.aspects.mining import Miner, repeats
from aspecta.errors import refuse_unused
from aspecta.formats import read_graph
from aspecta.graph import Graph

Rows = list[dict[str, Any]]

_NEARLY = 0.05


@dataclass(frozen=True, eq=False)
class ClassProfile:
    """One class. Counts are of members unless they say otherwise."""

    id: str
    label: str
    members: int
    relations: pl.DataFrame
    """`relation`, `label`, `members`, `triples`, `distinct_values`, the commonest `values`
    and the commonest `value_types` (counted in distinct values)."""
    repeats: pl.DataFrame
    """`share` of the facts of `relation` are also facts of `repeats`; mining drops the former."""
    candidates: pl.DataFrame
    """The aspects that pass the thresholds, with their `positives` and `negatives`."""

    def to_json(self) -> dict[str, Any]:
        tables = {
            key: getattr(self, key).to_dicts() for key in ("relations", "repeats", "candidates")
        }
        return {"class": self.id, "label": self.label, "members": self.members, **tables}


@dataclass(frozen=True, eq=False)
class Profile:
    """A graph's size, its classes by size, and the classes that were looked into."""

    name: str
    counts: dict[str, int]
    classes: pl.DataFrame
    details: tuple[ClassProfile, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "graph": {"name": self.name, **self.counts},
            "classes": self.classes.to_dicts(),
            "profiles": [detail.to_json() for detail in self.details],
        }


def profile(
    graph: Graph | Any,
    classes: str | Sequence[str] = (),
    *,
    relation: str | None = None,
    top: int = 15,
    **thresholds: Any,
) -> Profile:
    """List a graph's classes, and look into the named ones.

    Args:
        graph: A Graph, or anything that `read_graph` takes.
        classes: Ids or labels. By default the largest class, or all entities if there are no types.
        relation: Look at this relation only.
        top: How many values and value types to list for each relation.
        thresholds: `min_share` and `min_count`, for the candidate aspects.
    """
    refuse_unused("on a profile", min_members=thresholds.get("min_members"))
    graph = read_graph(graph)
    miner = Miner(graph, Thresholds.checked(thresholds))
    table = class_table(graph)
    wanted = [classes] if isinstance(classes, str) else list(classes)
    groups = [
        EntityClass.named(graph, name)
        for name in wanted or table["class"].head(1).to_list() or [EVERYONE]
    ]
    details = tuple(profile_class(miner, group, relation, top) for group in groups)
    return Profile(graph.name, graph_counts(graph), table, details)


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


def profile_class(miner: Miner, group: EntityClass, only: str | None, top: int) -> ClassProfile:
    """Look into a class, listing the `top` commonest values and value types of each relation."""
    members = miner.members(group)
    relations = miner.relations(members)
    repeated = [
        (r.smaller.relation, r.smaller.label, r.larger.relation, r.larger.label, r.share)
        for r in repeats(relations)
        if len(r.smaller.pairs) >= miner.thresholds.min_count
    ]
    candidates = counted_aspects(miner.mine(group))
    if only is not None:
        ids, labels = (
            pl.Series([getattr(facts, key) for facts in relations], dtype=pl.String)
            for key in ("relation", "label")
        )
        relations = [relations[names.resolve(only, ids, labels, f"relation of {group.label}")]]
        candidates = candidates.filter(relation=relations[0].relation)
    schema = dict.fromkeys(["relation", "label", "repeats", "repeats_label"], pl.String)
    return ClassProfile(
        group.id,
        group.label,
        len(members),
        pl.DataFrame(relation_rows(miner, relations, top), infer_schema_length=None),
        pl.DataFrame(repeated, schema={**schema, "share": pl.Float64}, orient="row"),
        candidates,
    )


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
