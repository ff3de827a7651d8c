"""Aspects with the same labelled members, and the sample that stands for a large such group."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from aspecta.base.sizes import sizes
from aspecta.compute import bits
from aspecta.compute.arrays import Floats, Ints
from aspecta.compute.bits import Bits
from aspecta.stats import sampling

_EACH_SIDE = 30, 2000  # with 30 to be expected, no side is missed by chance
_NEARLY_ALL, _MOST = 0.95, 0.7
"""The share of a family's members that a group of the first fit must have, and of another fit."""
_ENOUGH, _ENOUGH_A_DIMENSION, _ENOUGH_A_SIDE = 250_000, 2000, 5000


@dataclass(frozen=True, eq=False)
class Group:
    columns: Ints
    mask: Bits
    """One column: the members."""
    positive: Bits
    size: int
    fit: int
    """Which of several fits on one class this is a group of."""
    ranks: Floats | None = None
    """For a number, which is a group of its own: the ranks of all the class's members."""

    def capped(self, most: int, seed: int) -> Group:
        """Subsample a large number's members, since sums are taken of yes/no labels only."""
        if self.ranks is None or self.size <= most:
            return self
        kept = np.zeros(8 * len(self.mask), bool)
        kept[sampling.sample(bits.members(self.mask), most, seed)] = True
        return replace(self, mask=np.packbits(kept), size=most)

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


def groups_of(
    positive: Bits, known: Bits, fit: int = 0, ranks: Mapping[int, Floats] = {}
) -> list[Group]:
    """The aspects that have members on both sides, grouped by those members; the largest first."""
    yes, totals = bits.count(positive & known), bits.count(known)
    columns: dict[bytes | int, list[int]] = {}
    for column in np.flatnonzero((yes > 0) & (yes < totals)).tolist():
        key = column if column in ranks else known[column].tobytes()
        columns.setdefault(key, []).append(column)
    groups = [
        Group(np.array(same), known[one], positive[same], int(totals[one]), fit, ranks.get(one))
        for one, same in ((same[0], same) for same in columns.values())
    ]
    return sorted(groups, key=lambda group: -group.size)


def families_of(groups: list[Group], most: int) -> list[list[Group]]:
    """Gather groups with nearly the same members, as far as `most` members; the largest first.

    The first fit's families are formed alone, so that they do not depend on the other fits.
    """
    families: list[list[Group]] = [[group] for group in groups if group.size > most]
    alone, small = len(families), [group for group in groups if group.size <= most]
    masks = np.empty((len(small), len(small[0].mask) if small else 0), np.uint8)
    for group in sorted(small, key=lambda group: group.fit > 0):
        held = masks[: len(families) - alone]
        united = bits.count(held | group.mask)
        if group.fit:
            suits = (united == bits.count(held)) & (group.size >= _MOST * united)
        else:
            suits = (united <= most) & (group.size >= _NEARLY_ALL * united)
        if suits.any():
            best = np.flatnonzero(suits)[united[suits].argmin()]
            families[alone + best].append(group)
            held[best] |= group.mask
        else:
            masks[len(held)] = group.mask
            families.append([group])
    return sorted(families, key=lambda family: -family[0].size)
