"""Aspects with the same labelled members, and the sample that stands for a large such group."""

from dataclasses import dataclass, replace

import numpy as np

from aspecta.base.sizes import sizes
from aspecta.compute import bits
from aspecta.compute.arrays import Floats, Ints
from aspecta.compute.bits import Bits

_EACH_SIDE = 30, 2000  # with 30 to be expected, no side is missed by chance
_ENOUGH, _ENOUGH_A_DIMENSION, _ENOUGH_A_SIDE = 250_000, 2000, 5000


@dataclass(frozen=True, eq=False)
class Group:
    columns: Ints
    mask: Bits
    """One column: the members."""
    positive: Bits
    size: int

    def thinned(self, dim: int, uniform_draws: Floats) -> Group:
        """Subsample a group that has more members than a linear probe needs.

        The probe's error falls as dimension / members. There is one draw for each member.
        """
        yes = bits.count(self.positive & self.mask)
        rarest = np.minimum(yes, self.size - yes).min()
        rate = max(
            _ENOUGH / self.size, _ENOUGH_A_DIMENSION * dim / self.size, _ENOUGH_A_SIDE / rarest
        )
        mask = self.mask & np.packbits(uniform_draws < rate)
        return replace(self, mask=mask, size=int(bits.count(mask)))

    def sample(self, room: int, seed: int) -> tuple[Ints, Floats]:
        """Draw the sample (down to half its size, to fit `room`), and what each member stands for.

        The members on a rare side of any aspect are drawn more often, which may double that.
        """
        rows, most = bits.members(self.mask), sizes().group_members
        rate = np.clip(room, most // 2, most) / self.size
        chances = np.full(len(rows), rate, dtype=np.float32)
        wanted = np.clip(most // len(self.columns), *_EACH_SIDE)
        for yes in self.positive:
            for side in (yes & self.mask, ~yes & self.mask):
                if (chance := min(1, wanted / bits.count(side))) > rate:
                    rare = np.searchsorted(rows, bits.members(side))
                    chances[rare] = np.maximum(chances[rare], chance)
        drawn = np.random.default_rng([seed, 1]).random(len(rows), dtype=np.float32) < chances
        return rows[drawn], 1 / chances[drawn]


def groups_of(positive: Bits, known: Bits) -> list[Group]:
    """The aspects that have members on both sides, grouped by those members; the largest first."""
    yes, totals = bits.count(positive & known), bits.count(known)
    columns: dict[bytes, list[int]] = {}
    for column in np.flatnonzero((yes > 0) & (yes < totals)).tolist():
        columns.setdefault(known[column].tobytes(), []).append(column)
    groups = [
        Group(np.array(same), known[same[0]], positive[same], int(totals[same[0]]))
        for same in columns.values()
    ]
    return sorted(groups, key=lambda group: -group.size)
