"""Exact kernel ridge regression for several subsets of the same members, from one factorisation."""

import numpy as np

from aspecta.compute.arrays import Floats, Ints
from aspecta.probes.rbf import Rbf
from aspecta.probes.triangular import invert_cholesky, times, times_transposed

PENALTY = 0.1


class SharedKernel:
    """The inverse of some points' penalised RBF kernel, worked out when it is first needed."""

    def __init__(self, points: Floats) -> None:
        self._points = points
        self._factors: dict[float, tuple[Floats, Floats]] = {}
        self._pulls: dict[float, tuple[Ints, Floats]] = {}

    def solve(self, rows: Ints, targets: Floats, gamma: float) -> tuple[Floats, Floats]:
        """Fit the centred `targets` of these rows: the weights, and leave-one-out residuals.

        The other rows are taken out of the inverse by its Schur complement. That is quickest if
        they are few, or come last.
        """
        factor, diagonal = self._factor(gamma)
        padded = np.zeros((len(factor), targets.shape[1]), np.float32)
        padded[rows] = targets
        weights = times(times_transposed(padded.T, factor), factor).T
        if len(others := np.setdiff1d(np.arange(len(factor)), rows, assume_unique=True)):
            pull = self._pull(others, gamma)
            weights -= pull @ (pull.T @ padded)
            diagonal = diagonal - np.vecdot(pull, pull)
        return weights[rows], weights[rows] / diagonal[rows, None]

    def _pull(self, others: Ints, gamma: float) -> Floats:
        """The V for which taking these rows out lowers the inverse by VVᵀ. The last is kept."""
        if gamma not in self._pulls or not np.array_equal(self._pulls[gamma][0], others):
            factor = self._factor(gamma)[0][others[0] :]
            inverse = times(factor[:, others].T, factor)
            pull = times_transposed(inverse.T, invert_cholesky(inverse[:, others]))
            self._pulls[gamma] = others, pull
        return self._pulls[gamma][1]

    def _factor(self, gamma: float) -> tuple[Floats, Floats]:
        """The lower triangle W for which the inverse is WᵀW, and the inverse's diagonal."""
        if gamma not in self._factors:
            system = Rbf(self._points, gamma).lower_triangle(self._points)
            np.fill_diagonal(system, 1 + PENALTY)
            factor = invert_cholesky(system)
            self._factors[gamma] = factor, np.einsum("ij,ij->j", factor, factor)
        return self._factors[gamma]
