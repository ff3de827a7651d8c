"""The classifiers that see only the graph's links. They learn from the training members alone."""

import numpy as np
from scipy import sparse

from aspecta.compute.arrays import Bools, Floats
from aspecta.jobs.audit.classifiers import predicted_classes
from aspecta.probes.problem import signs
from aspecta.probes.sparse_ridge import ridge_weights
from aspecta.probes.thresholds import calibrate
from aspecta.stats import sampling

_INNER_FOLDS = 4


def sdtype_scores(train: sparse.csr_array, truth: Bools, test: sparse.csr_array) -> Floats:
    """Score by SDType (Paulheim and Bizer 2013). A 0/1 feature is a relation with a direction.

    A feature's weight is Σ (P(t|f) − P(t))² over the types, and an entity's score for t is the
    weighted mean of P(t|f) over its features. With no telling feature, it is P(t).
    """
    prior = truth.mean(axis=0)
    holders = train.sum(axis=0, dtype=np.float64)[:, None]
    given = np.where(holders > 0, train.T @ truth.astype(float) / np.maximum(holders, 1), prior)
    weights = np.square(given - prior).sum(axis=1, keepdims=True)
    total = test @ weights
    return np.where(total > 0, test @ (weights * given) / np.maximum(total, 1e-300), prior)


def sdtype(train: sparse.csr_array, truth: Bools, test: sparse.csr_array, seed: int) -> Bools:
    thresholds = _thresholds(sdtype_scores(train, truth, train), truth)
    return predicted_classes(sdtype_scores(train, truth, test) - thresholds)


def chance(train: sparse.csr_array, truth: Bools, test: sparse.csr_array, seed: int) -> Bools:
    """Say yes to every class. No guess that ignores the entity gets a higher F1."""
    return np.ones((test.shape[0], truth.shape[1]), dtype=bool)


def linear(train: sparse.csr_array, truth: Bools, test: sparse.csr_array, seed: int) -> Bools:
    """Classify by ridge regression on ±1, as the linear probe does.

    With more features than members it fits its own rows too well to set a threshold on them, so
    the thresholds come from inner folds. Those are solved beside the full fit, as more columns.
    """
    size, width = truth.shape
    used = np.unique(train.indices)
    train, test = train[:, used], test[:, used]
    inner = sampling.folds(size, seed, _INNER_FOLDS)
    fitted = np.repeat(inner[:, None] != np.arange(_INNER_FOLDS + 1), width, axis=1)
    bias = signs(truth).mean(axis=0)
    weights = ridge_weights(train, np.tile(signs(truth) - bias, _INNER_FOLDS + 1), fitted)
    left_out = (train @ weights).reshape(size, -1, width)[np.arange(size), inner]
    thresholds = _thresholds(left_out + bias, truth)
    return predicted_classes(test @ weights[:, -width:] + bias - thresholds)


def _thresholds(scores: Floats, truth: Bools) -> Floats:
    """Set thresholds by the linear probe's rule, so that no side gains from a better rule."""
    return calibrate(scores, truth).threshold[-1]
