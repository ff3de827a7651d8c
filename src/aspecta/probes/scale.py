"""From a number's scores, which only put the members in order, to the number's own units."""

from dataclasses import dataclass

import numpy as np

from aspecta.compute.arrays import Floats, Ints

COVERAGE = 0.8
"""The share of the true numbers that lie between an estimate's bounds."""
_SMALLEST_BIN = 10
_NEARBY = 2  # bins on each side, from which a bin's errors are read too
_END_BINS = 3  # from which the slope beyond the outermost bin is read


@dataclass(frozen=True)
class NumberScale:
    """A rising curve through the median numbers of members with like scores.

    Medians make no assumption about the numbers' distribution, and outliers do not move them.
    """

    scores: list[float]
    medians: list[float]
    lows: list[float]
    highs: list[float]

    @classmethod
    def of(cls, scores: Floats, numbers: Floats) -> NumberScale:
        """Fit the curve to members' numbers and their left-out scores."""
        bins = score_bins(scores)
        middles, medians = (
            np.sort([np.median(values[rows]) for rows in bins]).astype(float)
            for values in (scores, numbers)
        )
        # The curve goes on straight to the outermost scores, but never leaves the stated numbers.
        ends, inner = np.array([scores.min(), scores.max()]), min(_END_BINS, len(bins)) - 1
        outer, near = [0, -1], [inner, -1 - inner]
        run = np.abs(middles[outer] - middles[near])
        slopes = np.abs(medians[outer] - medians[near]) / np.maximum(run, 1e-6)
        first, last = (medians[outer] + slopes * (ends - middles[outer])).clip(
            numbers.min(), numbers.max()
        )
        middles, medians = np.r_[ends[0], middles, ends[1]], np.r_[first, medians, last]

        lows, highs = _bounds(medians, np.interp(scores, middles, medians), numbers, bins)
        return cls(middles.tolist(), medians.tolist(), lows.tolist(), highs.tolist())

    def estimate(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.medians)

    def bounds(self, scores: Floats) -> tuple[Floats, Floats]:
        return np.interp(scores, self.scores, self.lows), np.interp(scores, self.scores, self.highs)


def score_bins(scores: Floats) -> list[Ints]:
    """Cut n members into about √n equally large bins, in the order of their scores."""
    count = min(int(len(scores) ** 0.5), len(scores) // _SMALLEST_BIN)
    return np.array_split(np.argsort(scores, kind="stable"), max(count, 1))


def _bounds(medians: Floats, estimates: Floats, numbers: Floats, bins: list[Ints]) -> Floats:
    """Put the errors of nearby members around each point of the curve.

    They are taken between normal scores, so that a range widens where the numbers thin out.
    """
    from scipy.special import ndtri

    values, counts = np.unique(numbers, return_counts=True)
    normal = ndtri((counts.cumsum() - counts / 2) / len(numbers))
    errors = np.interp(numbers, values, normal) - np.interp(estimates, values, normal)
    levels = (1 - COVERAGE) / 2, (1 + COVERAGE) / 2
    nearby = (bins[max(at - _NEARBY, 0) : at + _NEARBY + 1] for at in range(len(bins)))
    reach = [np.quantile(errors[np.concatenate(some)], levels) for some in nearby]
    below, above = np.array([reach[0], *reach, reach[-1]]).T
    ends = np.interp(medians, values, normal) + np.array([below.clip(max=0), above.clip(min=0)])
    return np.interp(ends, normal, values)
