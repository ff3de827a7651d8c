"""Aspects with the same labelled members, and the sample that stands for a large such group."""

from dataclasses import dataclass, replace

import numpy as np

from aspecta import bits
from aspecta.arrays import Floats, Ints
from aspecta.bits import Bits

MOST_ROWS = 50_000
"""A larger group is solved from its sums, and a sample of this size."""
_EACH_SIDE = 30, 2000  # with 30 to be expected, no side is missed by chance
_ENOUGH, _ENOUGH_A_DIMENSION, _ENOUGH_A_SIDE = 250_000, 2000, 5000


@dataclass(frozen=True, eq=False)
class Group:
    columns: Ints
    mask: Bits
    """One column: the members."""
    positive: Bits
    size: int

    def thinned(self, dim: int, lots: Floats) -> "Group":
        """A random part, if more members could no longer improve a linear model.

        Its error falls as dimension / members. `lots` holds a uniform draw for each member.
        """
        yes = bits.count(self.positive & self.mask)
        rarest = np.minimum(yes, self.size - yes).min()
        rate = max(
            _ENOUGH / self.size, _ENOUGH_A_DIMENSION * dim / self.size, _ENOUGH_A_SIDE / rarest
        )
        mask = self.mask & np.packbits(lots < rate)
        return replace(self, mask=mask, size=int(bits.count(mask)))

    def sample(self, room: int, seed: int) -> tuple[Ints, Floats]:
        """About MOST_ROWS members (down to half, to fit `room`), and how many each stands for.

        The members on a rare side of any aspect are drawn more often, which may double that.
        """
        rows = bits.members(self.mask)
        rate = np.clip(room, MOST_ROWS // 2, MOST_ROWS) / self.size
        chances = np.full(len(rows), rate, dtype=np.float32)
        wanted = np.clip(MOST_ROWS // len(self.columns), *_EACH_SIDE)
        for yes in self.positive:
            for side in (yes & self.mask, ~yes & self.mask):
                if (chance := min(1, wanted / bits.count(side))) > rate:
                    rare = np.searchsorted(rows, bits.members(side))
                    chances[rare] = np.maximum(chances[rare], chance)
        drawn = np.random.default_rng([seed, 1]).random(len(rows), dtype=np.float32) < chances
        return rows[drawn], 1 / chances[drawn]


def groups_of(positive: Bits, known: Bits) -> list[Group]:
    """The aspects that have members on both sides, grouped by those members; the largest first."""
    yes, sizes = bits.count(positive & known), bits.count(known)
    columns: dict[bytes, list[int]] = {}
    for column in np.flatnonzero((yes > 0) & (yes < sizes)).tolist():
        columns.setdefault(known[column].tobytes(), []).append(column)
    groups = [
        Group(np.array(same), known[same[0]], positive[same], int(sizes[same[0]]))
        for same in columns.values()
    ]
    return sorted(groups, key=lambda group: -group.size)
