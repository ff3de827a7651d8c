"""From held-out scores to probabilities, and to the threshold that gives the best κ."""

import numpy as np

from aspecta.compute.arrays import Bools, Floats

_NEWTON_STEPS = 40
_SETTLED = 1e-2


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def logit(probabilities: Floats) -> Floats:
    inside = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.log(inside / (1 - inside))


def fit_sigmoid(
    scores: Floats, positive: Bools, mass: Floats | None = None
) -> tuple[Floats, Floats]:
    """Platt scaling: for each column, the slope and intercept of P(positive | score).

    Targets are pulled in from 0 and 1, as Platt does, so that separable columns stay finite.
    Scores that rank worse than chance get slope 0, and so the base rate. In a sample, each row
    stands for `mass` members.
    """
    mass = np.ones(len(scores), np.float32) if mass is None else mass
    yes, no = mass @ positive, mass @ ~positive
    targets = np.where(positive, (yes + 1) / (yes + 2), 1 / (no + 2)).T.astype(np.float32, "C")
    centre, spread = scores.mean(axis=0), scores.std(axis=0) + 1e-12
    x = ((scores - centre) / spread).T.astype(np.float32, "C")
    slope, intercept = np.zeros((2, len(x), 1), dtype=np.float32)
    for _ in range(_NEWTON_STEPS):
        p = sigmoid(slope * x + intercept)
        error, weight = (p - targets) * mass, p * (1 - p) * mass
        weighted = weight * x
        g_slope, g_intercept = np.vecdot(error, x), error.sum(axis=1)
        h_slope, h_both = np.vecdot(weighted, x) + 1e-3, weighted.sum(axis=1)
        h_intercept = weight.sum(axis=1) + 1e-3
        steps = np.stack(
            [h_intercept * g_slope - h_both * g_intercept, h_slope * g_intercept - h_both * g_slope]
        ) / np.maximum(h_slope * h_intercept - h_both**2, 1e-9)
        size = np.abs(steps).max(axis=0)
        steps /= np.maximum(1, size / 4)
        slope -= steps[0, :, None]
        intercept -= steps[1, :, None]
        if size.max() < _SETTLED:
            break
    useful = slope[:, 0] > 0
    rate = targets @ mass / mass.sum()
    slopes = np.where(useful, slope[:, 0] / spread, 0)
    return slopes, np.where(useful, intercept[:, 0] - slopes * centre, np.log(rate / (1 - rate)))


def best_threshold(
    scores: Floats, positive: Bools, probabilities: Floats, mass: Floats | None = None
) -> tuple[Floats, Floats]:
    """For each column, the cut that should give the best κ on new entities, and that κ.

    The single best cut is noisy for a rare aspect. So two steadier estimates are averaged: all
    cuts weighted by how near the best their κ is, and the best cut if the probabilities hold.
    """
    by_column = np.ascontiguousarray(scores.T)
    order = np.argsort(-by_column, axis=1)
    ranked = np.take_along_axis(by_column, order, axis=1)
    cuts = (ranked[:, 1:] + ranked[:, :-1]) / 2

    masses = None if mass is None else mass[order]
    observed = _kappa_at_each_cut(np.take_along_axis(positive.T, order, axis=1), masses)
    noise = kappa_noise(positive)[:, None]
    weights = np.exp(np.maximum((observed - observed.max(axis=1, keepdims=True)) / noise, -50))
    weights /= weights.sum(axis=1, keepdims=True)

    expected = _kappa_at_each_cut(np.take_along_axis(probabilities.T, order, axis=1), masses)
    smoothed = np.vecdot(weights, cuts)
    modelled = cuts[np.arange(len(cuts)), expected.argmax(axis=1)]
    informative = np.ptp(probabilities, axis=0) > 0
    return np.where(informative, (smoothed + modelled) / 2, smoothed), np.vecdot(weights, observed)


def kappa_noise(positive: Bools) -> Floats:
    """Roughly how far chance alone parts the κ of two like classifiers on these labels."""
    yes = positive.sum(axis=0)
    return 0.25 / np.sqrt(np.maximum(np.minimum(yes, len(positive) - yes), 1, dtype=np.float32))


def _kappa_at_each_cut(ranked: Floats | Bools, masses: Floats | None) -> Floats:
    """κ when the first 1, 2, … of each row are called positive."""
    if masses is None:
        counts = np.arange(1.0, ranked.shape[1] + 1)[None]
    else:
        ranked, counts = ranked * masses, masses.cumsum(axis=1, dtype=np.float64)
    hits = (ranked.cumsum(axis=1, dtype=np.float64) / counts[:, -1:]).astype(np.float32)
    rate, called = hits[:, -1:], (counts[:, :-1] / counts[:, -1:]).astype(np.float32)
    return 2 * (hits[:, :-1] - rate * called) / (rate + called - 2 * rate * called)
