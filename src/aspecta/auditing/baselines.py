"""What the bare graph can tell. Statistics and thresholds come from the training members only."""

import numpy as np
from scipy import sparse

from aspecta.arrays import Bools, Floats
from aspecta.probes.calibration import best_threshold, fit_sigmoid, sigmoid
from aspecta.probes.problem import signs

_PENALTY = 1.0
_INNER_FOLDS = 4
_MOST_STEPS, _SETTLED = 100, 1e-2


def sdtype_scores(train: sparse.csr_array, truth: Bools, test: sparse.csr_array) -> Floats:
    """SDType (Paulheim and Bizer 2013), on 0/1 features that are a relation with a direction.

    A feature's weight is Σ (P(t|f) − P(t))² over the types, and an entity's score for t is the
    weighted mean of P(t|f) over its features. With no telling feature, it is P(t).
    """
    prior = truth.mean(axis=0)
    holders = train.sum(axis=0, dtype=np.float64)[:, None]
    given = np.where(holders > 0, train.T @ truth.astype(float) / np.maximum(holders, 1), prior)
    weights = np.square(given - prior).sum(axis=1, keepdims=True)
    total = test @ weights
    return np.where(total > 0, test @ (weights * given) / np.maximum(total, 1e-300), prior)


def sdtype(train: sparse.csr_array, truth: Bools, test: sparse.csr_array) -> tuple[Floats, Floats]:
    """The test members' scores, and each class's threshold."""
    return sdtype_scores(train, truth, test), _cuts(sdtype_scores(train, truth, train), truth)


def linear(
    train: sparse.csr_array, truth: Bools, test: sparse.csr_array, seed: int
) -> tuple[Floats, Floats]:
    """Ridge regression on ±1, as in the linear probe. Returns what `sdtype` does.

    With more features than members it fits its own rows too well to set a threshold on them, so
    the thresholds come from inner folds. Those are solved beside the full fit, as more columns.
    """
    size, width = truth.shape
    used = np.unique(train.indices)
    train, test = train[:, used], test[:, used]
    inner = np.random.default_rng(seed).permutation(size) % _INNER_FOLDS
    fitted = np.repeat(inner[:, None] != np.arange(_INNER_FOLDS + 1), width, axis=1)
    bias = signs(truth).mean(axis=0)
    weights = ridge_weights(train, np.tile(signs(truth) - bias, _INNER_FOLDS + 1), fitted)
    left_out = (train @ weights).reshape(size, -1, width)[np.arange(size), inner]
    return test @ weights[:, -width:] + bias, _cuts(left_out + bias, truth)


def ridge_weights(features: sparse.csr_array, targets: Floats, fitted: Bools) -> Floats:
    """Each column's ridge weights on its `fitted` rows, by conjugate gradients on the dual."""

    def dots(a: Floats, b: Floats) -> Floats:
        return np.einsum("ij,ij->j", a, b) + 1e-20

    residual = targets * fitted
    dual, direction = np.zeros_like(residual), residual.copy()
    error = start = dots(residual, residual)
    for _ in range(_MOST_STEPS):
        image = features @ (features.T @ direction) * fitted + _PENALTY * direction
        step = error / dots(direction, image)
        dual += step * direction
        residual -= step * image
        error, earlier = dots(residual, residual), error
        if (error <= _SETTLED**2 * start + 1e-12).all():
            break
        direction = residual + error / earlier * direction
    return features.T @ dual


def _cuts(scores: Floats, truth: Bools) -> Floats:
    """The linear probe's rule for thresholds, so that no side gains from a better one."""
    cuts = np.where(truth.all(axis=0), -np.inf, np.inf)
    mixed = truth.any(axis=0) & ~truth.all(axis=0)
    if mixed.any():
        # The rule cuts between ranks, so it must not find ties in the order of their labels.
        rows = np.random.default_rng(0).permutation(len(scores))
        scores, truth = scores[rows][:, mixed].astype(np.float32), truth[rows][:, mixed]
        slope, intercept = fit_sigmoid(scores, truth)
        cuts[mixed] = best_threshold(scores, truth, sigmoid(slope * scores + intercept))[0]
    return cuts
