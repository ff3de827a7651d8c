"""Resolving a model's words to a relation, a path or a type of the graph, or to nothing."""

from dataclasses import dataclass

import numpy as np

from aspecta.compute.arrays import Bools
from aspecta.jobs.discover.language.sentences import Embed, phrase
from aspecta.jobs.discover.study import Candidates

MIN_SIMILARITY = 0.55
"""The cosine between a proposal and a name in the graph at which they mean the same."""
_FILLERS = frozenset({"a", "an", "the", "has", "is", "was", "of", "in", "to", "at", "for", "from"})


@dataclass(frozen=True, eq=False)
class Target:
    kind: str
    name: str
    columns: Bools
    """The candidates that it stands for."""


def targets(pool: Candidates) -> list[Target]:
    """A relation stands for its own frequent values and for those of the paths that lift it."""
    graph, found = pool.study.miner.graph, []
    starts: dict[str, tuple[str, list[int]]] = {}
    for position, source in enumerate(pool.entries):
        own = pool.entry_of == position
        if source.entry.relation is None:
            for column in np.flatnonzero(own).tolist():
                label = pool.labelling.aspects["value_label"][column]
                found.append(Target("type", label, np.arange(len(own)) == column))
            continue
        if source.length > 1:
            found.append(Target("path", source.facts.label, own))
        first = source.entry.relation[0]
        label = source.facts.label.partition(" → ")[0]
        if first in graph.relations:
            label = graph.relation_labels[graph.relations.index(first)]
        starts.setdefault(first, (label, []))[1].append(position)
    relations = [
        Target("relation", name, np.isin(pool.entry_of, at)) for name, at in starts.values()
    ]
    return relations + found


def resolve(
    names: list[str], among: list[Target], embed: Embed
) -> list[tuple[Target | None, float | None]]:
    """For each name, its target or None, and its similarity to the nearest; 1 for equal words."""
    if not names or not among:
        return [(None, None)] * len(names)
    phrases = [phrase(target.name) for target in among]
    similarity = embed([phrase(name) for name in names]) @ embed(phrases).T
    keys = [_key(text) for text in phrases]
    resolved: list[tuple[Target | None, float | None]] = []
    for name, row in zip(names, similarity, strict=True):
        if _key(name) and _key(name) in keys:
            resolved.append((among[keys.index(_key(name))], 1.0))
        else:
            near = bool(phrase(name)) and row.max() >= MIN_SIMILARITY
            resolved.append((among[row.argmax()] if near else None, float(row.max())))
    return resolved


def _key(text: str) -> frozenset[str]:
    """ "Gender" and "hasGender" are the same words."""
    return frozenset(phrase(text).split()) - _FILLERS
