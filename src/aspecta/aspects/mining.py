"""Aspects found by threshold: a class's frequent values, in either direction, and subclasses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aspecta.aspects.facts import (
    ByEntity,
    Facts,
    edges,
    entity_mask,
    relation_facts,
    type_facts,
    without,
)
from aspecta.aspects.labelling import (
    EntityClass,
    Labelling,
    Thresholds,
    default_values,
    label_members,
)
from aspecta.aspects.literals import literal_facts, literal_relations
from aspecta.aspects.repeats import Repeat, is_symmetric, repeats
from aspecta.compute.arrays import Bools, Ints
from aspecta.data.alignment import Alignment
from aspecta.data.graph import TRAIN, Graph

_INSIDE = 0.9  # a class with this share of its members in another counts as its subclass


@dataclass(frozen=True, eq=False)
class Survey:
    """What mining finds in one class."""

    group: EntityClass
    members: Ints
    relations: list[Facts]
    """The outgoing relations, and the incoming ones that give aspects."""
    repeats: list[Repeat]
    chosen: list[tuple[Facts, Ints]]
    """The values that become aspects."""

    def labelling(self) -> Labelling:
        return label_members(self.group.label, self.group.id, self.members, self.chosen)


class Miner:
    """Mines the classes of one graph.

    Args:
        trained: The triples that the vectors were trained on; by default the `train` split.
        covered: The entities that have a vector; by default all.
    """

    def __init__(
        self,
        graph: Graph,
        thresholds: Thresholds,
        trained: Bools | None = None,
        covered: Bools | None = None,
    ) -> None:
        self.graph = graph
        self.thresholds = thresholds
        self.trained = graph.split == TRAIN if trained is None else trained
        self.covered = np.ones(len(graph.entities), bool) if covered is None else covered

    @classmethod
    def of(cls, aligned: Alignment, thresholds: Thresholds) -> Miner:
        return cls(aligned.graph, thresholds, aligned.trained, aligned.covered)

    def large_classes(self) -> list[EntityClass]:
        """The classes of at least `min_members` covered members, the largest first."""
        sizes = self.graph.class_sizes_among(self.covered)
        codes = np.argsort(-sizes, kind="stable")[: (sizes >= self.thresholds.min_members).sum()]
        return [EntityClass.of(self.graph, code) for code in codes.tolist()]

    def members(self, group: EntityClass) -> Ints:
        return group.members[self.covered[group.members]]

    def relations(self, members: Ints) -> list[Facts]:
        """The facts about `members` for each relation that they have, the commonest first."""
        return self._cut(self._relations, members)

    def incoming(self, members: Ints) -> list[Facts]:
        """The same for the relations that lead to `members`, where they could give an aspect."""
        return self._cut(self._incoming, members)

    def _cut(self, relations: list[tuple[Facts, ByEntity]], members: Ints) -> list[Facts]:
        members = np.sort(members)
        inside = entity_mask(self.graph, members)
        cut = ((facts, pairs.of(members, inside)) for facts, pairs in relations)
        held = [replace(facts, pairs=pairs) for facts, pairs in cut if len(pairs)]
        return sorted(held, key=lambda facts: -len(facts.pairs))

    def types_of(self, entities: Ints) -> Ints:
        """Rows of (entity, class) for these sorted entities."""
        return self._types.of(entities, entity_mask(self.graph, entities))

    @cached_property
    def _types(self) -> ByEntity:
        types = self.graph.types
        return ByEntity(types[np.argsort(types[:, 0], kind="stable")])

    def mine(self, group: EntityClass) -> Labelling:
        """Every aspect of the class that passes the thresholds; there may be none."""
        return self.survey(group).labelling()

    def survey(self, group: EntityClass) -> Survey:
        members = self.members(group)
        outgoing = self.relations(members)
        values = {
            facts: default_values(facts, len(members), self.thresholds)
            for facts in [*outgoing, self._subclasses(group), *self.incoming(members)]
            if len(facts.pairs) >= self.thresholds.min_count
        }
        usable = {facts: found for facts, found in values.items() if len(found)}
        twins = [
            repeat
            for repeat in repeats([f for f in values if f in usable or not f.incoming])
            # Aspects are given up only for a relation that has some, unless they are its inverse's.
            if repeat.kept in usable or repeat.dropped not in usable or repeat.dropped.incoming
        ]
        for repeat in twins:
            usable.pop(repeat.dropped, None)
        chosen = {facts: facts for facts in usable}
        for repeat in twins:
            if repeat.kept in chosen:
                chosen[repeat.kept] = _seen_via(repeat.dropped, chosen[repeat.kept])
        listed = [*outgoing, *(facts for facts in usable if facts.incoming)]
        return Survey(group, members, listed, twins, [(chosen[f], usable[f]) for f in usable])

    @cached_property
    def _incoming(self) -> list[tuple[Facts, ByEntity]]:
        graph, found, gap = self.graph, [], self.thresholds.min_count - 1
        for code in range(len(graph.relations)):
            heads = graph.triples[graph.span(code), 0]  # they are sorted
            has_hub = (heads[gap:] == heads[: max(len(heads) - gap, 0)]).any()
            if has_hub and not is_symmetric(edges(graph, code)):
                facts = relation_facts(graph, code, self.trained, reverse=True)
                pairs = facts.pairs[np.argsort(facts.pairs[:, 0], kind="stable")]
                found.append((replace(facts, pairs=pairs), ByEntity(pairs)))
        return found

    @cached_property
    def _relations(self) -> list[tuple[Facts, ByEntity]]:
        graph = self.graph
        relations = [
            *(relation_facts(graph, code, self.trained) for code in range(len(graph.relations))),
            *(
                literal_facts(graph, *named)
                for named in zip(*literal_relations(graph), strict=True)
            ),
        ]
        return [(facts, ByEntity(facts.pairs)) for facts in relations]

    def _subclasses(self, group: EntityClass) -> Facts:
        """Of classes that hold the same members, only the most specific."""
        graph = self.graph
        pairs = self.types_of(group.members)
        counts = np.bincount(pairs[:, 1], minlength=len(graph.classes))
        enough = counts >= np.maximum(self.thresholds.min_count, _INSIDE * graph.class_sizes)
        pairs = pairs[enough[pairs[:, 1]] & self.covered[pairs[:, 0]]]
        facts = replace(type_facts(graph), pairs=pairs[np.argsort(pairs[:, 1], kind="stable")])
        classes = np.ascontiguousarray(facts.pairs[:, 1])
        keep = np.zeros(len(graph.classes), dtype=bool)
        distinct: dict[bytes, int] = {}
        for code in sorted(np.flatnonzero(enough).tolist(), key=graph.class_breadths.__getitem__):
            start, stop = np.searchsorted(classes, np.array([code, code + 1], classes.dtype))
            distinct.setdefault(facts.pairs[start:stop, 0].tobytes(), code)
        keep[list(distinct.values())] = True
        return replace(facts, pairs=facts.pairs[keep[facts.pairs[:, 1]]])


def _seen_via(twin: Facts, facts: Facts) -> Facts:
    """A member whose triples of a twin relation were trained on is not unseen."""
    return replace(facts, unseen=without(facts.unseen, without(twin.holders, twin.unseen)))
