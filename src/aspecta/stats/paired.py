"""Paired tests: of several models' cross-fitted AUC, and of a mean change."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.stats.intervals import TAIL, Estimate, with_margin
from aspecta.stats.ranking import Ranking

CHANCE = 0.5
_GUESSING = 0.001  # the p-value of being no better than chance, above which no lead counts


@dataclass(frozen=True, eq=False)
class PairedAucs:
    """Each model's AUC, with each member's part in its sampling error."""

    values: Floats
    members: Ints
    errors: Floats
    """Models × members. The products of two rows add up to the covariance of two AUCs."""
    rarer: int
    """The number of members on the rarer side."""

    @classmethod
    def of(cls, scores: Floats, positive: Bools, members: Ints, overlap: float = 0) -> PairedAucs:
        """Measure a row of `scores` for each model.

        `overlap` is the share of the probes' training labels that are scored here too. In
        cross-fitting, two such members move each other's scores, which up to doubles the variance.
        """
        rankings = [Ranking.of(own, positive, ~positive) for own in scores]
        errors = np.array([ranking.errors for ranking in rankings]) * np.sqrt(1 + overlap)
        sides = members[positive], members[~positive]
        values = np.array([ranking.auc for ranking in rankings])
        return cls(values, np.concatenate(sides), errors, min(map(len, sides)))

    @classmethod
    def mean(cls, parts: Sequence[PairedAucs]) -> PairedAucs:
        """Average several figures, allowing for the members that they share."""
        members = np.unique(np.concatenate([part.members for part in parts]))
        errors = np.zeros((len(parts[0].values), len(members)))
        for part in parts:
            errors[:, np.searchsorted(members, part.members)] += part.errors / len(parts)
        values = np.mean([part.values for part in parts], axis=0)
        return cls(values, members, errors, min(sum(part.rarer for part in parts), len(members)))

    def estimate(self, model: int) -> tuple[Estimate, float]:
        """Return a model's AUC, and the p-value of its being no better than chance."""
        value, error = self.values[model], self._standard_error(self.errors[model])
        return self._interval(value, error, 0), self._tail((value - CHANCE) / error)

    def difference(self, first: int, second: int) -> tuple[Estimate, float]:
        """Return the first model's lead, and the p-value of neither being ahead.

        To be ahead, a model must also be clearly better than chance.
        """
        lead = self.values[first] - self.values[second]
        error = self._standard_error(self.errors[first] - self.errors[second])
        _, guessing = self.estimate(first if lead > 0 else second)
        p_value = 2 * self._tail(abs(lead) / error) if guessing <= _GUESSING else 1.0
        return self._interval(lead, error, -1), p_value

    def _standard_error(self, errors: Floats) -> float:
        # Half an imagined mistake keeps a few members that are all right from being certain.
        return float(np.hypot(np.linalg.norm(errors), 0.5 / self.rarer))

    def _tail(self, statistic: float) -> float:
        return float(special.stdtr(self.rarer - 1, -statistic))

    def _interval(self, value: float, error: float, least: float) -> Estimate:
        return with_margin(value, error * special.stdtrit(self.rarer - 1, 1 - TAIL), least)


class GroupedMean:
    """The mean of paired differences, of which those in one group may go together."""

    def __init__(self, differences: Floats, groups: Ints) -> None:
        self._mean = float(differences.mean())
        totals = np.bincount(np.unique(groups, return_inverse=True)[1], differences - self._mean)
        self._degrees = len(totals) - 1
        spread = np.linalg.norm(totals) * np.sqrt(len(totals) / self._degrees)
        # Half an imagined change keeps a few differences that are all alike from being certain.
        self._error = float(np.hypot(spread, 0.5) / len(differences))

    @property
    def estimate(self) -> Estimate:
        return with_margin(self._mean, self._error * special.stdtrit(self._degrees, 1 - TAIL), -1)

    def p_value_below(self, bound: float) -> float:
        """Test whether the true mean is below `bound`."""
        return float(special.stdtr(self._degrees, (self._mean - bound) / self._error))
