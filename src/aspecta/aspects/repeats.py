"""Relations that say nearly the same as another: copies, inverses, and symmetric ones reversed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aspecta.aspects.facts import Facts
from aspecta.compute.arrays import Ints, distinct, found_in, row_blocks
from aspecta.data.codes import pair_keys

_REPEATS = 0.8  # of the smaller relation's facts
_REPEATED = 0.5  # of the larger one's: a special case, as birthplace is of homes, is no repeat
_CELLS = 1 << 21  # of relations × relations, counted at a time


@dataclass(frozen=True)
class Repeat:
    """`share` of the facts of `dropped` are also facts of `kept`."""

    dropped: Facts
    kept: Facts
    share: float


def repeats(relations: list[Facts]) -> list[Repeat]:
    """Find each relation that repeats another, with the one that it repeats most.

    An incoming relation gives way to an outgoing one that states half of its facts. Otherwise the
    smaller gives way to the larger.
    """
    comparable: dict[int, list[Facts]] = {}
    for facts in sorted(relations, key=lambda facts: (facts.incoming, -len(facts.pairs))):
        comparable.setdefault(id(facts.value_ids), []).append(facts)
    return [found for group in comparable.values() if len(group) > 1 for found in _repeats(group)]


def is_symmetric(pairs: Ints) -> bool:
    """Whether half of a relation's sorted pairs of head and tail also hold the other way round."""
    heads, tails = pairs.T
    mirrored = found_in(pair_keys(heads, tails), np.sort(pair_keys(tails, heads)))
    return bool(mirrored.mean() >= _REPEATED)


def _repeats(relations: list[Facts]) -> Iterator[Repeat]:
    """A relation can only repeat an earlier one."""
    sizes = np.array([len(facts.pairs) for facts in relations])
    incoming = np.array([facts.incoming for facts in relations])
    for later, earlier, shared in _shared_facts(relations):
        own, other = shared / sizes[later], shared / sizes[earlier]
        is_inverse = incoming[later] & ~incoming[earlier]
        found = np.where(is_inverse, own >= _REPEATED, (own >= _REPEATS) & (other >= _REPEATED))
        if found.any():
            best = np.lexsort((earlier[found], -own[found]))[0]
            yield Repeat(relations[later], relations[earlier[found][best]], float(own[found][best]))


def _shared_facts(relations: list[Facts]) -> Iterator[tuple[int, Ints, Ints]]:
    """Yield each relation with the earlier ones that hold half of its facts, and how many each has.

    One sparse product counts them, so relations that have nothing in common cost nothing.
    """
    from scipy.sparse import csr_array

    keys = np.concatenate([pair_keys(*facts.pairs.T) for facts in relations])
    keys.sort()
    common = distinct(keys[1:][keys[1:] == keys[:-1]])
    each = (pair_keys(*facts.pairs.T) for facts in relations)
    columns = [np.searchsorted(common, own[found_in(common, own)]) for own in each]
    starts = np.cumsum([0, *map(len, columns)])
    cells = np.ones(starts[-1], np.int32), np.concatenate(columns), starts
    holds = csr_array(cells, shape=(len(relations), len(common)))
    for part in row_blocks(len(relations), max(1, _CELLS // len(relations))):
        counts = holds[part] @ holds[: part.stop].T
        for row, later in enumerate(range(len(relations))[part]):
            own = slice(*counts.indptr[row : row + 2])
            many = np.flatnonzero(counts.data[own] >= _REPEATED * len(relations[later].pairs))
            if len(many := many[counts.indices[own][many] < later]):
                yield later, counts.indices[own][many], counts.data[own][many]
