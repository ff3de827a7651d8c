"""Random walks over integer arrays, made on demand so that they never pile up in memory."""

import numpy as np
from numba import njit

from aspecta.compute.arrays import Ints


class Walker:
    """Follows facts from head to tail, choosing uniformly among an entity's facts."""

    def __init__(self, facts: Ints, entities: int) -> None:
        ordered = facts[np.argsort(facts[:, 0], kind="stable")]
        self._starts = np.searchsorted(ordered[:, 0], np.arange(entities + 1))
        self._hops = np.column_stack([ordered[:, 1] + entities, ordered[:, 2]]).astype(np.int32)

    def walks(self, origins: Ints, hops: int, random: np.random.Generator) -> Ints:
        """One row an origin: entity, relation, entity, …, filled with -1 after a dead end.

        A relation appears as its code plus the number of entities.
        """
        walks = np.full((len(origins), 2 * hops + 1), -1, dtype=np.int32)
        walks[:, 0] = origins
        _extend(walks, self._starts, self._hops, random.random((len(origins), hops)))
        return walks


@njit(cache=True)
def _extend(walks: Ints, starts: Ints, hops: Ints, draws: np.ndarray) -> None:
    for i in range(len(walks)):
        here = walks[i, 0]
        for step in range(draws.shape[1]):
            choices = starts[here + 1] - starts[here]
            if not choices:
                break
            hop = starts[here] + int(draws[i, step] * choices)
            walks[i, 2 * step + 1] = hops[hop, 0]
            walks[i, 2 * step + 2] = here = hops[hop, 1]
