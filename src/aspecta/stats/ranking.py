"""How well scores rank positives above negatives: AUC, its interval, and paired comparisons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.stats.intervals import TAIL, Estimate

FALSE_DISCOVERY_RATE = 0.05
_LEAST_SPREAD = 0.1  # a few differences that happen to agree do not show that all would


@dataclass(frozen=True, eq=False)
class Ranking:
    """The scores of one aspect's positives and negatives. Only those of one stratum are compared.

    The variances are DeLong's.
    """

    _positives: Floats
    _negatives: Floats
    _positive_strata: Ints
    _negative_strata: Ints

    @classmethod
    def of(
        cls, scores: Floats, positive: Bools, negative: Bools, strata: Ints | None = None
    ) -> Ranking:
        """A member is left out if its stratum has none on the other side."""
        if strata is None:
            strata = np.zeros(len(scores), np.int8)
        count = int(strata.max(initial=0)) + 1
        yes, no = (np.bincount(strata[side], minlength=count) for side in (positive, negative))
        positive, negative = positive & (no > 0)[strata], negative & (yes > 0)[strata]
        # Each stratum is moved to a range of its own, so that one search serves them all.
        keys = scores + strata * (2 * float(np.abs(scores[positive | negative]).max(initial=0)) + 1)
        return cls(keys[positive], keys[negative], strata[positive], strata[negative])

    @property
    def positives(self) -> int:
        return len(self._positives)

    @property
    def negatives(self) -> int:
        return len(self._negatives)

    @property
    def auc(self) -> float:
        """The chance that a positive outscores a negative; a tie counts half. NaN with neither."""
        return float(self._beaten.mean()) if self.positives else np.nan

    @property
    def errors(self) -> Floats:
        """Each positive's, then each negative's, part in the AUC's sampling error."""
        size = self.positives
        return np.append((self._beaten - self.auc) / np.sqrt(size * (size - 1)), self._influence)

    def estimate(self) -> Estimate:
        """The AUC and its 95% interval, which stays wide when a few positives all come first."""
        from scipy.special import betaincinv

        # As in Jeffreys' interval, half a member of the rarer side is added at each end.
        added = max(1, self.positives / len(self._negatives))
        total = self.positives + added
        mean = (self._beaten.sum() + added / 2) / total
        spread = (np.square(self._beaten).sum() + added / 2) / total - mean**2
        plain = self._beaten.var()
        variance = (plain + max(spread - plain, 0) * added) / total + np.square(
            self._influence
        ).sum()
        size = mean * (1 - mean) / variance
        low, high = betaincinv(mean * size, (1 - mean) * size, [TAIL, 1 - TAIL])
        return self.auc, min(float(low), self.auc), max(float(high), self.auc)

    def against(self, other: Ranking) -> tuple[Estimate, float]:
        """How far this AUC is ahead of another on the same members, and the two-sided p-value."""
        from scipy.special import stdtr, stdtrit

        gaps = self._beaten - other._beaten
        lead, degrees = float(gaps.mean()), min(len(gaps), len(self._negatives)) - 1
        if degrees < 1:
            return (lead, -1.0, 1.0), 1.0
        variance = (np.square(gaps - lead).sum() + _LEAST_SPREAD**2) / (len(gaps) * (len(gaps) - 1))
        error = float(variance + np.square(self._influence - other._influence).sum()) ** 0.5
        margin = float(stdtrit(degrees, 1 - TAIL)) * error
        p_value = 2 * float(stdtr(degrees, -abs(lead) / error))
        return (lead, max(lead - margin, -1.0), min(lead + margin, 1.0)), p_value

    @cached_property
    def _beaten(self) -> Floats:
        """For each positive, the share of its stratum's negatives that it outscores."""
        return _share_below(
            self._positives, self._positive_strata, self._negatives, self._negative_strata
        )

    @cached_property
    def _influence(self) -> Floats:
        """How far each negative moves the AUC."""
        strata = self._negative_strata
        shares = _share_below(self._negatives, strata, self._positives, self._positive_strata)
        sizes = np.bincount(strata)[strata]
        weights = np.bincount(self._positive_strata)[strata] / self.positives
        return weights * (np.bincount(strata, shares)[strata] / sizes - shares) / sizes


def _share_below(keys: Floats, strata: Ints, others: Floats, their_strata: Ints) -> Floats:
    others, sizes = np.sort(others), np.bincount(their_strata)
    below = (others.searchsorted(keys) + others.searchsorted(keys, "right")) / 2
    return (below - (sizes.cumsum() - sizes)[strata]) / sizes[strata]


def discoveries(p_values: Floats) -> Bools:
    """Mark the tests that pass Benjamini and Hochberg's control of false discoveries.

    A NaN is no test. SciPy has this in `scipy.stats`, whose import takes longer than many a fit.
    """
    ordered = np.sort(p_values[~np.isnan(p_values)])
    passing = ordered * len(ordered) <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1)
    return p_values <= ordered[passing].max(initial=-1)
