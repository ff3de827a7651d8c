"""Which axes say nearly the same, found in time and memory that grow linearly with the axes."""

from collections.abc import Iterator

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks

_UNRELATED = 0.5  # axes that correlate less than this do not overlap
_ALL_PAIRS = 2048  # the most axes of which every pair is compared
_GROUP, _PIVOTS, _GROUPINGS = 512, 128, 4


class Overlaps:
    """Two axes overlap by 1 if they are the same or opposite, and by 0 at a correlation of 0.5.

    Args:
        sample: Some members' coordinates, which are overwritten.
    """

    def __init__(self, sample: Floats) -> None:
        sample -= sample.mean(axis=0)
        self._spreads = np.sqrt(np.einsum("ij,ij->j", sample, sample)) + 1e-30
        sample /= self._spreads
        self._units = np.ascontiguousarray(sample.T)
        self._kept: tuple[bytes, Floats] | None = None

    def of(self, axis: int) -> Floats:
        """Each axis's overlap with this one."""
        return _overlap(self._units @ self._units[axis])

    def slopes(self, axis: int) -> Floats:
        """How far each axis that overlaps this one moves, on average, when this one moves by 1."""
        correlations = self._units @ self._units[axis]
        return correlations * (_overlap(correlations) > 0) * self._spreads / self._spreads[axis]

    def totals(self, used: Bools) -> Floats:
        """For each used axis, the sum of its overlaps with the used axes, itself included."""
        kept = self._kept  # a search with other factors mostly uses the same axes
        if kept and kept[0] == used.tobytes():
            return kept[1]
        totals = np.zeros(len(used))
        for group in self._groups(np.flatnonzero(used)):
            units = self._units[group]
            totals[group] = np.maximum(totals[group], _overlap(units @ units.T).sum(axis=1))
        self._kept = used.tobytes(), totals
        return totals

    def _groups(self, axes: Ints) -> Iterator[Ints]:
        """Yield groups of axes to compare with each other.

        Too many for one group are cut up several times: in their own order, which keeps a relation
        together, and then by the closest of some pivot axes, which related axes tend to share.
        """
        if len(axes) <= _ALL_PAIRS:
            yield axes
            return
        parts = row_blocks(len(axes), _GROUP)
        yield from (axes[part] for part in parts)
        for start in range(_GROUPINGS):
            pivots = self._units[axes[start :: len(axes) // _PIVOTS]]
            closest = [np.abs(self._units[axes[part]] @ pivots.T).argmax(axis=1) for part in parts]
            ordered = axes[np.argsort(np.concatenate(closest), kind="stable")]
            yield from (ordered[part] for part in parts)


def _overlap(correlations: Floats) -> Floats:
    return np.clip((np.abs(correlations) - _UNRELATED) / (1 - _UNRELATED), 0, 1)
