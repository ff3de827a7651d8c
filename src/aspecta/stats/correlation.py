"""How well scores put numbers in order: Spearman's correlation, and its interval."""

import numpy as np

from aspecta.compute.arrays import Floats
from aspecta.stats.intervals import Z

_FEWEST = 8


def standard_ranks(numbers: Floats) -> Floats:
    """Return each number's rank, at mean 0 and variance 1. Ties share a rank, and NaN stays NaN."""
    known, ranks = ~np.isnan(numbers), np.full(len(numbers), np.nan, np.float32)
    _, places, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    centred = (counts.cumsum() - counts / 2)[places] - len(places) / 2
    ranks[known] = centred / (centred.std() if len(counts) > 1 else 1)
    return ranks


def spearman(scores: Floats, numbers: Floats) -> tuple[float | None, list[float] | None]:
    """Return the rank correlation of left-out scores with numbers, and its 95% interval.

    The interval is Bonett and Wright's (2000). As in `kappa_interval`, members that help to predict
    each other count as 1 / (2 − ρ) each. Too few numbers, or all the same, measure nothing.
    """
    if len(numbers) <= _FEWEST or not np.ptp(numbers):
        return None, None
    rho = float(np.mean(standard_ranks(scores) * standard_ranks(numbers), dtype=float).clip(-1, 1))
    margin = Z * ((1 + rho**2 / 2) / (len(numbers) / (2 - max(rho, 0)) - 3)) ** 0.5
    low, high = np.tanh(np.arctanh(rho * (1 - 1e-9)) + np.array([-margin, margin])).tolist()
    return rho, [min(low, rho), max(high, rho)]
