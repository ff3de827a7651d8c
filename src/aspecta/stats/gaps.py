"""Differences between two groups' means, for many figures at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from aspecta.compute.arrays import Bools, Floats
from aspecta.stats.intervals import TAIL

FEWEST = 15
"""Members that each side needs before its mean is anywhere near normal."""


@dataclass(frozen=True, eq=False)
class Gaps:
    """For each column, its mean inside and outside a group, and their difference's error."""

    inside: Floats
    outside: Floats
    error: Floats
    degrees: int

    @classmethod
    def of(cls, figures: Floats, inside: Bools, outside: Bools) -> Gaps:
        """`figures` has a row for each member, and lies between -1 and 1."""
        sides = figures[inside], figures[outside]
        smaller = min(map(len, sides))
        welch = sum(side.var(axis=0, ddof=1) / len(side) for side in sides)
        # Welch's error is too small where a small group happens to hold none of a rare value.
        pooled = np.vstack(sides).var(axis=0) * sum(1 / len(side) for side in sides)
        error = np.sqrt(np.maximum(welch, pooled) + (0.5 / smaller) ** 2)
        return cls(sides[0].mean(axis=0), sides[1].mean(axis=0), error, smaller - 1)

    @property
    def gap(self) -> Floats:
        return self.inside - self.outside

    @property
    def intervals(self) -> Floats:
        """Columns × 2: the ends of each gap's 95% interval."""
        margin = special.stdtrit(self.degrees, 1 - TAIL) * self.error
        return np.column_stack([self.gap - margin, self.gap + margin]).clip(-1, 1)


def p_value_beyond(gaps: Gaps, excesses: Sequence[Gaps]) -> Floats:
    """Test that each gap is real, and that it goes beyond every control's in the same direction.

    All must hold, so the largest of their p-values is a valid one (an intersection-union test).
    """
    side = np.sign(gaps.gap)
    weakest = np.min([side * each.gap / each.error for each in (gaps, *excesses)], axis=0)
    return np.minimum(2 * special.stdtr(gaps.degrees, np.negative(weakest)), 1)
