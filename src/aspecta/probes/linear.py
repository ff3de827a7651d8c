"""The linear probe: a least-squares SVM (ridge regression on ±1).

One eigendecomposition serves every aspect and every penalty, and gives exact leave-one-out scores.
"""

from typing import TYPE_CHECKING

import numpy as np

from aspecta.arrays import Floats, row_blocks
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, calibrated

if TYPE_CHECKING:
    from aspecta.probes.moments import Moments

PENALTIES = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30], dtype=np.float32)
"""In units of the dimension, which is the mean squared length of a standardised vector."""
_WIDE_ENOUGH = 64


def solve(problem: Problem) -> list[Solution]:
    return [calibrated("linear", *ridge_of(problem), problem)]


def ridge_of(problem: Problem) -> tuple[Floats, Floats, Floats]:
    return ridge(problem.points, problem.targets, problem.mass, problem.moments)


def ridge(
    points: Floats, targets: Floats, mass: Floats | None = None, moments: "Moments | None" = None
) -> tuple[Floats, Floats, Floats]:
    """Weights, bias and leave-one-out scores at each column's best penalty, for centred points.

    With `moments` the model is that of all their rows, of which `points` are a sample.
    """
    size, dim = (len(points) if moments is None else moments.size), points.shape[1]
    bias = targets.mean(axis=0) if moments is None else (2 * moments.share - 1).astype(np.float32)
    centred = targets - bias
    # Either way `scores` are the principal components, from the smaller of the two products.
    wide = size < dim and moments is None
    if moments is None:
        variances, basis = np.linalg.eigh(points @ points.T if wide else points.T @ points)
    else:
        variances, basis = np.linalg.eigh(moments.gram.astype(np.float32))
    variances = np.maximum(variances, 0)
    scores = basis * np.sqrt(variances) if wide else points @ basis
    projected = scores.T @ centred if moments is None else basis.T @ np.float32(2 * moments.cross)

    shrink = 1 / (variances[:, None] + PENALTIES * dim)
    freedom = np.maximum(1 - 1 / size - np.square(scores) @ shrink, 1e-6)
    counted = freedom**-2 if mass is None else freedom**-2 * mass[:, None]
    errors = np.empty((len(PENALTIES), len(bias)))
    # A few aspects make too thin a product, so several penalties share one.
    for some in row_blocks(len(PENALTIES), max(1, _WIDE_ENOUGH // len(bias))):
        paths = (shrink[:, some, None] * projected[:, None]).reshape(len(shrink), -1)
        residuals = (paths.T @ scores.T).reshape(-1, *centred.T.shape)
        residuals -= centred.T
        errors[some] = (np.square(residuals, out=residuals) @ counted.T[some, :, None])[..., 0]
    best = errors.argmin(axis=0)

    coefficients = projected * shrink[:, best]
    residuals = centred - scores @ coefficients
    if wide:
        weights = points.T @ (basis @ (basis.T @ centred * shrink[:, best]))
    else:
        weights = basis @ coefficients
    return weights, bias, targets - residuals / freedom[:, best]
