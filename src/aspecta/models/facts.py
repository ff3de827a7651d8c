"""Triples read as questions: (entity, relation, ?) with all their answers."""

from typing import NamedTuple

import numpy as np

from aspecta.compute.arrays import Bools, Ints
from aspecta.data.links import unordered_ends


def both_ways(triples: Ints, relations: int) -> Ints:
    """Append the triples' inverses. Relation `r + relations` is `r` read from tail to head."""
    inverses = triples[:, ::-1].copy()
    inverses[:, 1] += relations
    return np.concatenate([triples, inverses])


def with_twins(triples: Ints, chosen: Bools) -> Bools:
    """Mark the chosen triples, and all others between the same two entities, in either direction.

    An inverse or a copy of a relation would give away a fact that is kept out of training.
    """
    ends = unordered_ends(triples)
    return np.isin(ends, ends[chosen])


class SortedLists(NamedTuple):
    """A sorted list of distinct entities for each of the sorted `keys`."""

    keys: Ints
    starts: Ints
    """The list of `keys[i]` is `entities[starts[i] : starts[i + 1]]`."""
    entities: Ints

    def under(self, key: int) -> Ints:
        """Return the list of this key, which is empty if there is none."""
        start, stop = self.starts[np.searchsorted(self.keys, [key, key + 1])]
        return self.entities[start:stop]

    @classmethod
    def of(cls, keys: Ints, entities: Ints) -> SortedLists:
        order = np.lexsort((entities, keys))
        keys, entities = keys[order], entities[order]
        first = np.diff(keys, prepend=-1) != 0
        distinct = first | (np.diff(entities, prepend=-1) != 0)
        starts = np.append(np.flatnonzero(first[distinct]), distinct.sum())
        return cls(keys[first].astype(np.int64), starts, entities[distinct].astype(np.int32))

    @classmethod
    def by_question(cls, facts: Ints, entities: int) -> SortedLists:
        return cls.of(question_keys(facts, entities), facts[:, 2])


def question_keys(facts: Ints, entities: int) -> Ints:
    """One number for each fact's (relation, head); `divmod(key, entities)` gives them back."""
    return facts[:, 1].astype(np.int64) * entities + facts[:, 0]
