"""The few aspects that together account for the most of the vectors.

What a set of aspects accounts for is the R² of a least-squares fit of the standardised vectors on
their labels. An unknown label counts as the aspect's mean.
"""

import numpy as np

from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.probes.problem import standardised

_MOST_SWAP_ROUNDS = 3
_MOST_SWAPPED = 50  # swaps cost the cube of the budget, and gain least when it is large


class ExplainedVariance:
    """Chooses on the members outside `test`, and measures on `test`."""

    def __init__(self, points: Floats, labels: Ints, test: Bools) -> None:
        known = labels != UNKNOWN
        means = (labels == 1)[~test].sum(axis=0) / np.maximum(known[~test].sum(axis=0), 1)
        design = np.where(known, labels - means, 0)  # float64, as values often sum to one
        training, centre, scale = standardised(points[~test])
        own = design[~test]
        self.gram = own.T @ own
        self.moments = own.T @ training
        self.test_design, self.test_points = design[test], (points[test] - centre) * scale

    def choose(self, count: int) -> list[int]:
        """`count` aspects, the most telling first: picked greedily, then improved by swaps."""
        everything = np.ones(len(self.gram), dtype=bool)
        chosen = self._greedy(everything, count)
        if len(chosen) == len(everything) or count > _MOST_SWAPPED:
            return chosen
        for _ in range(_MOST_SWAP_ROUNDS):
            before = set(chosen)
            for _ in before:
                chosen = self._greedy(everything, count, start=chosen[1:])
            if set(chosen) == before:
                break
        return self._greedy(np.isin(np.arange(len(everything)), chosen), count)

    def held_out(self, chosen: list[int]) -> Floats:
        """The share of the test members' variance that the first 1, 2, … of `chosen` explain."""
        ridge = 1e-6 * np.diag(self.gram.diagonal()[chosen] + 1)
        factor = np.linalg.cholesky(self.gram[np.ix_(chosen, chosen)] + ridge)
        # In this basis each aspect adds one term, and leaves the earlier terms as they are.
        directions = np.linalg.solve(factor, self.moments[chosen])
        weights = np.linalg.solve(factor, self.test_design[:, chosen].T)
        residuals = self.test_points.astype(np.float64)
        total, left = np.square(residuals).sum(), []
        for weight, direction in zip(weights, directions, strict=True):
            residuals -= np.outer(weight, direction)
            left.append(np.vdot(residuals, residuals))
        return 1 - np.array(left) / total

    def _greedy(self, allowed: Bools, count: int, start: list[int] | None = None) -> list[int]:
        """A pivoted Cholesky decomposition, whose pivot is the aspect that explains the most."""
        start, free = start or [], allowed.copy()
        count = min(count, int(free.sum()))
        variances, moments = self.gram.diagonal().copy(), self.moments.copy()
        floor = 1e-6 * (variances + 1)
        factor = np.zeros((count, len(free)))
        chosen: list[int] = []
        for rank in range(count):
            gains = np.where(free, np.vecdot(moments, moments) / np.maximum(variances, floor), -1)
            pivot = start[rank] if rank < len(start) else int(gains.argmax())
            length = np.sqrt(max(variances[pivot], floor[pivot]))
            factor[rank] = (self.gram[pivot] - factor[:, pivot] @ factor) / length
            moments -= np.outer(factor[rank], moments[pivot] / length)
            variances -= factor[rank] ** 2
            free[pivot] = False
            chosen.append(pivot)
        return chosen
