"""Turning evidence into probabilities, where it is shown to beat what was known without it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import lsq_linear

from aspecta.compute.arrays import Bools, Floats
from aspecta.probes.calibration import logit, sigmoid

_FEWEST = 10  # labels on each side
_MOST = 15_000  # labels on each side; more would not move so few weights
_LEAST_GAIN = 20  # in log-likelihood; chance reaches about a third of it
_TRUST = 5  # in a step, the regression weighs as much as this many cases of the rarer side
_LEAST_SLOPE = 0.2
_NEWTON_STEPS, _SETTLED = 30, 0.01


@dataclass(frozen=True, eq=False)
class Logistic:
    """One logistic regression for all aspects of a relation, on top of baseline log-odds."""

    weights: Floats
    """The intercept, the baseline's weight, and one for each kind of evidence."""
    useful: Bools
    """The aspects on which it beats the baseline."""
    limits: Floats
    """2 × aspects: the lowest and highest log-odds that so many examples can vouch for."""
    corrections: Floats
    """2 × steps: some of the regression's log-odds, and what the labels say must be added there."""

    @classmethod
    def fit(
        cls, baseline: Floats, evidence: Floats, truth: Bools, counted: Bools, seed: int
    ) -> Logistic | None:
        """Fit on the `counted` cells of rows × aspects. None means that the evidence adds nothing.

        No cell's evidence may depend on its own label.
        """
        sides = [counted & ~truth, counted & truth]
        sizes = np.array([side.sum(axis=0) for side in sides])
        if sizes.sum(axis=1).min() < _FEWEST:
            return None
        # Sampling each side at its own rate only shifts the intercept, by a known amount.
        rates = np.minimum(_MOST / sizes.sum(axis=1), 1)
        draws = np.random.default_rng(seed).random(truth.shape, dtype=np.float32)
        rows, columns = np.nonzero(sides[0] & (draws < rates[0]) | sides[1] & (draws < rates[1]))
        shift = np.log(rates[1] / rates[0])
        base = np.broadcast_to(baseline, truth.shape)[rows, columns]
        design = np.vstack([np.ones(len(rows)), base, evidence[rows, columns].T])

        plain, plain_losses = _newton(design[:2], truth[rows, columns], np.array([shift, 1]))
        start = np.append(plain, np.zeros(evidence.shape[2]))
        weights, losses = _newton(design, truth[rows, columns], start)
        gains = np.bincount(columns, plain_losses - losses, truth.shape[1])
        if gains.sum() < _LEAST_GAIN:
            return None
        corrections = _corrections(weights @ design, truth[rows, columns]) - [[shift], [0]]
        weights[0] -= shift
        limits = np.log1p(sizes) * [[-1], [1]]
        return cls(weights.astype(np.float32), gains > 0, limits.astype(np.float32), corrections)

    def logits(self, baseline: Floats, evidence: Floats) -> Floats:
        """Rows × aspects of log-odds; NaN for an aspect on which the evidence is of no use."""
        found = self.weights[0] + self.weights[1] * baseline + evidence @ self.weights[2:]
        found += np.interp(found, *self.corrections)
        low, high = np.minimum(self.limits[0], baseline), np.maximum(self.limits[1], baseline)
        return np.where(self.useful, found.clip(low, high), np.nan)


def _corrections(logits: Floats, truth: Bools) -> Floats:
    """Calibrate the log-odds to the real share of positives in bins of 1, keeping their order."""
    _, step, cases = np.unique(np.floor(logits), return_inverse=True, return_counts=True)
    centres = np.bincount(step, logits) / cases
    stated = np.bincount(step, sigmoid(logits)) / cases
    trust = _TRUST / np.minimum(stated, 1 - stated).clip(1e-6)
    real = (np.bincount(step, truth) + trust * stated) / (cases + trust)
    rising = np.maximum.accumulate(centres + logit(real) - logit(stated) - _LEAST_SLOPE * centres)
    return np.stack([centres, rising - (1 - _LEAST_SLOPE) * centres])


def _newton(design: Floats, truth: Bools, start: Floats) -> tuple[Floats, Floats]:
    """Fit the weights by Newton's method, lightly pulled to `start`; also return each loss.

    No evidence gets a negative weight. Leaving a member out of a count moves the count against its
    label, and a negative weight would read the label back from that.
    """
    floor = np.where(np.arange(len(design)) < 2, -np.inf, 0)

    def losses_at(weights: Floats) -> Floats:
        margins = np.where(truth, -1, 1) * (weights @ design)
        return np.maximum(margins, 0) + np.log1p(np.exp(-np.abs(margins)))

    weights, losses = start, losses_at(start)
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(weights @ design)
        gradient = design @ (chances - truth) + (weights - start)
        hessian = (design * (chances * (1 - chances))) @ design.T + np.eye(len(design))
        # The step that minimises the quadratic model within the bounds.
        root = np.linalg.cholesky(hessian)
        target = np.linalg.solve(root, gradient)
        step = lsq_linear(root.T, target, (-np.inf, weights - floor), method="bvls").x
        while gradient @ step > _SETTLED:
            tried = weights - step
            if (lower := losses_at(tried)).sum() < losses.sum():
                weights, losses = tried, lower
                break
            step /= 2
        else:
            break
    return weights, losses
