"""Aspects found by threshold: a class's frequent values, and its subclasses."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from aspecta.aspects.facts import (
    TYPE,
    ByEntity,
    Facts,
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
from aspecta.compute.arrays import Bools, Ints, found_in
from aspecta.data.alignment import Alignment
from aspecta.data.codes import pair_keys
from aspecta.data.graph import TRAIN, Graph

_INSIDE = 0.9  # a class with this share of its members in another counts as its subclass
_REPEATS = 0.8  # of the smaller relation's facts
_REPEATED = 0.5  # of the larger one's: a special case, as birthplace is of homes, is no repeat


@dataclass(frozen=True)
class Repeat:
    """`share` of the facts of `smaller` are also facts of `larger`."""

    smaller: Facts
    larger: Facts
    share: float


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
        members = np.sort(members)
        inside = entity_mask(self.graph, members)
        cut = ((facts, pairs.of(members, inside)) for facts, pairs in self._relations)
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
        members = self.members(group)
        chosen = [
            (facts, default_values(facts, len(members), self.thresholds))
            for facts in [*self.relations(members), self._subclasses(group)]
            if len(facts.pairs) >= self.thresholds.min_count
        ]
        chosen = [(facts, values) for facts, values in chosen if len(values)]
        twins = repeats([facts for facts, _ in chosen])
        dropped = [repeat.smaller for repeat in twins]
        kept = [
            (_seen_via(twins, facts), values) for facts, values in chosen if facts not in dropped
        ]
        return label_members(group.label, group.id, members, kept)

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


def _seen_via(twins: list[Repeat], facts: Facts) -> Facts:
    """A member whose triples of a twin relation were trained on is not unseen."""
    for twin in [repeat.smaller for repeat in twins if repeat.larger is facts]:
        seen = without(twin.holders, twin.unseen)
        facts = replace(facts, unseen=without(facts.unseen, seen))
    return facts


def repeats(relations: list[Facts]) -> list[Repeat]:
    """The pairs of relations that say nearly the same. `relations` come the commonest first."""
    found = []
    keys_of = {facts: pair_keys(*facts.pairs.T) for facts in relations}
    for larger, smaller in combinations([f for f in relations if f.relation != TYPE], 2):
        comparable = larger.value_ids is smaller.value_ids
        if comparable and len(smaller.pairs) >= _REPEATED * len(larger.pairs):
            # Both are sorted, so a search stands in for a set intersection.
            keys, wanted = keys_of[larger], keys_of[smaller]
            # Most pairs show in their first three tenths that they cannot reach the bar.
            start = wanted[: int((1 - _REPEATS) * 1.5 * len(wanted)) + 1]
            if (~found_in(keys, start)).sum() > (1 - _REPEATS) * len(wanted) + 1:
                continue
            shared = found_in(keys, wanted).sum()
            if shared >= max(_REPEATS * len(wanted), _REPEATED * len(keys)):
                found.append(Repeat(smaller, larger, float(shared / len(wanted))))
    return found
