"""The linear probe: a least-squares SVM (ridge regression on ±1).

One eigendecomposition serves every aspect and every penalty, and gives exact leave-one-out scores.
"""

import numpy as np

from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, Ints, row_blocks
from aspecta.probes.moments import Moments
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, Uncalibrated, calibrated, penalty_choices
from aspecta.probes.thresholds import without_each

PENALTIES = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30], dtype=np.float32)
"""In units of the dimension, which is the mean squared length of a standardised vector."""
_WIDE_ENOUGH = 64


def solve(problem: Problem) -> list[Solution]:
    if problem.moments is None:
        model = ridge(problem.points, problem.targets, problem.folds)
    else:
        model = _from_moments(problem.moments, problem.points, problem.targets)
    return [calibrated("linear", model, problem)]


def ridge(points: Floats, targets: Floats, folds: Ints | None = None) -> Uncalibrated:
    """Fit centred points, at the penalty with each column's least leave-one-out error."""
    size, dim = points.shape
    bias = targets.mean(axis=0)
    centred = targets - bias
    # Either way `scores` are the principal components, from the smaller of the two products.
    wide = size < dim
    variances, basis, shrink = _spectrum(points @ points.T if wide else points.T @ points, dim)
    scores = basis * np.sqrt(variances) if wide else points @ basis

    one_minus_leverage = _one_minus_leverage(scores, shrink, size)
    projected = scores.T @ centred
    subsets = without_each(folds, size).astype(np.float32)
    errors = np.empty((len(PENALTIES), len(bias), subsets.shape[1]))
    # A few aspects make too thin a product, so several penalties share one.
    for some in row_blocks(len(PENALTIES), max(1, _WIDE_ENOUGH // len(bias))):
        paths = (shrink[:, some, None] * projected[:, None]).reshape(len(shrink), -1)
        residuals = (paths.T @ scores.T).reshape(-1, *centred.T.shape)
        residuals -= centred.T
        counted = one_minus_leverage.T[some, :, None] ** -2 * subsets
        errors[some] = np.square(residuals, out=residuals) @ counted
    penalties, aspects, chosen = penalty_choices(errors)

    coefficients = projected[:, aspects] * shrink[:, penalties]
    residuals = centred[:, aspects] - scores @ coefficients
    if wide:
        weights = points.T @ (basis @ (basis.T @ centred * shrink[:, penalties[: len(bias)]]))
    else:
        weights = basis @ coefficients[:, : len(bias)]
    left_out = targets[:, aspects] - residuals / one_minus_leverage[:, penalties]
    return Uncalibrated(weights, bias, left_out, chosen)


def _from_moments(moments: Moments, points: Floats, targets: Floats) -> Uncalibrated:
    """The same from sums, with leave-one-out scores for a sample of their rows.

    With so many rows, generalised cross-validation chooses the penalty as well, and from the sums.
    """
    size, bias = moments.size, 2 * moments.share - 1
    variances, basis, shrink = _spectrum(moments.gram, points.shape[1])
    projected = basis.T @ (2 * moments.cross)
    explained = (2 * shrink - variances[:, None] * shrink**2).T @ projected**2
    errors = (size * (1 - bias**2) - explained) / (size - 1 - variances @ shrink)[:, None] ** 2
    best = errors.argmin(axis=0)

    weights, bias = (basis @ (projected * shrink[:, best])).astype(np.float32), bias.astype("f4")
    basis, shrink = basis.astype(np.float32), shrink.astype(np.float32)
    parts = matrices.blocks(points)
    one_minus_leverage = np.concatenate(
        [_one_minus_leverage(points[part] @ basis, shrink, size) for part in parts]
    )
    left_out = targets - (targets - bias - points @ weights) / one_minus_leverage[:, best]
    return Uncalibrated(weights, bias, left_out)


def _spectrum(gram: Floats, dim: int) -> tuple[Floats, Floats, Floats]:
    """Eigenvalues, eigenvectors, and components × penalties of 1 / (eigenvalue + penalty)."""
    variances, basis = np.linalg.eigh(gram)
    variances = np.maximum(variances, 0)
    return variances, basis, 1 / (variances[:, None] + PENALTIES * dim)


def _one_minus_leverage(scores: Floats, shrink: Floats, size: int) -> Floats:
    """Rows × penalties: 1 less each row's leverage."""
    return np.maximum(1 - 1 / size - np.square(scores) @ shrink, 1e-6)
