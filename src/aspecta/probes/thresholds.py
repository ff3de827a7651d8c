"""From left-out scores to probabilities, and to the threshold that gives the best κ.

All of it is also done without each fold in turn, so that a member can be judged by a threshold
that was not set on it. The scores are first counted into bins, which makes those repeats cheap.
"""

from math import prod
from typing import NamedTuple

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks
from aspecta.probes.calibration import logit, sigmoid

FOLDS = 10
_BINS = 128
_FARTHEST = 3  # the targets are ±1, so scores beyond this share the outermost bins
_NEWTON_STEPS, _SETTLED = 40, 2e-2
_EMPTY_CUT = 0.1
_CELLS = 150_000  # calibrated at a time, so that they stay in the processor's cache


class Calibration(NamedTuple):
    """In each array, a column is an aspect. Row f is without fold f, and the last is for all."""

    slope: Floats
    intercept: Floats
    """The probability is sigmoid(slope × score + intercept)."""
    threshold: Floats
    kappa: Floats
    """What the threshold reaches on its own rows. It chooses probes, and is never reported."""


def calibrate(
    scores: Floats, positive: Bools, mass: Floats | None = None, folds: Ints | None = None
) -> Calibration:
    """Calibrate each column. In a sample, each row stands for `mass` members."""
    blocks = row_blocks(scores.shape[1], max(1, _CELLS // max(len(scores), FOLDS * _BINS)))
    parts = [_calibrated(scores[:, some], positive[:, some], mass, folds) for some in blocks]
    return Calibration(*np.concatenate(parts, axis=-1, dtype=np.float32))


def without_each(folds: Ints | None, size: int) -> Bools:
    """Rows × subsets: all rows but each fold's in turn, if there are folds, and then all rows."""
    return np.ones((size, 1), bool) if folds is None else folds[:, None] != np.arange(FOLDS + 1)


def kappa_noise(positives: Floats | Ints, negatives: Floats | Ints) -> Floats:
    """Roughly how far chance alone parts the κ of two like classifiers on so many rows."""
    return 0.25 / np.sqrt(np.maximum(np.minimum(positives, negatives), 1, dtype=np.float32))


def _calibrated(
    scores: Floats, positive: Bools, mass: Floats | None, folds: Ints | None
) -> tuple[Floats, ...]:
    """Bin b holds the scores nearest to low + b × step. All work is done in units of bins."""
    scores = np.ascontiguousarray(scores.T).clip(-_FARTHEST, _FARTHEST)
    low = scores.min(axis=1)
    step = np.maximum(scores.max(axis=1) - low, 1e-6) / (_BINS - 1)
    bins = ((scores - low[:, None]) / step[:, None] + 0.5).astype(np.intp)
    no, yes = _counted(bins, positive.T, mass, folds)
    rows = (no, yes) if mass is None else _counted(bins, positive.T, None, folds)
    noise = kappa_noise(*(side.sum(axis=-1) for side in rows))

    centre, spread = (each.astype("f4") for each in (bins.mean(axis=1), bins.std(axis=1) + 0.3))
    standard = (np.arange(_BINS, dtype=np.float32) - centre[:, None]) / spread[:, None]
    line = _platt(standard, no[-1:], yes[-1:], np.zeros((2, 1, len(scores)), np.float32))
    if folds is not None:
        line = _platt(standard, no, yes, line.repeat(len(no), axis=1))
    # Scores that rank worse than chance get slope 0, and so the base rate.
    useful, rate = line[0] > 0, (yes.sum(axis=-1) + 0.5) / ((no + yes).sum(axis=-1) + 1)
    slope = np.where(useful, line[0] / spread, 0)
    intercept = np.where(useful, line[1] - slope * centre, logit(rate))
    threshold, kappa = _best_threshold(no, yes, slope, intercept, noise)
    return slope / step, intercept - slope * low / step, low + threshold * step, kappa


def _counted(bins: Ints, positive: Bools, mass: Floats | None, folds: Ints | None) -> Floats:
    """Sides × subsets × aspects × bins, where the subsets are those of `without_each`."""
    width, subsets = len(bins), 1 if folds is None else FOLDS + 1
    cells = bins + _BINS * np.arange(width)[:, None]
    np.add(cells, subsets * width * _BINS, out=cells, where=positive)
    if folds is not None:
        cells += folds.astype(np.intp) * (width * _BINS)
    weights = None if mass is None else np.tile(mass, width)
    shape = 2, subsets, width, _BINS
    counts = np.bincount(cells.ravel(), weights, prod(shape)).reshape(shape)
    return (counts if folds is None else counts.sum(axis=1, keepdims=True) - counts).astype("f4")


def _platt(scores: Floats, no: Floats, yes: Floats, line: Floats) -> Floats:
    """Platt scaling: improve `line`, the slopes and intercepts of log-odds, by Newton's method.

    Targets are pulled in from 0 and 1, as Platt does, so that separable columns stay finite.
    """
    masses, (negatives, positives) = no + yes, (side.sum(-1, keepdims=True) for side in (no, yes))
    held = yes * ((positives + 1) / (positives + 2)) + no / (negatives + 2)
    powers = np.stack([np.ones_like(scores), scores, scores**2])[:, None]
    for _ in range(_NEWTON_STEPS):
        chances = sigmoid(line[0, ..., None] * scores + line[1, ..., None])
        expected = chances * masses
        g_intercept, g_slope = np.vecdot(expected - held, powers[:2])
        h_intercept, h_both, h_slope = np.vecdot(expected * (1 - chances), powers)
        h_intercept, h_slope = h_intercept + 1e-3, h_slope + 1e-3
        steps = np.stack(
            [h_intercept * g_slope - h_both * g_intercept, h_slope * g_intercept - h_both * g_slope]
        ) / np.maximum(h_slope * h_intercept - h_both**2, 1e-9)
        size = np.abs(steps).max(axis=0)
        line -= steps / np.maximum(1, size / 4)
        if size.max() < _SETTLED:
            break
    return line


def _best_threshold(
    no: Floats, yes: Floats, slope: Floats, intercept: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    """The cut that should give the best κ on new entities, and that κ.

    The single best cut is noisy for a rare aspect. So two steadier estimates are averaged: all
    cuts weighted by how near the best their κ is, and the best cut if the probabilities hold.
    """
    masses = no + yes
    below, missed = masses.cumsum(axis=-1), yes.cumsum(axis=-1)
    total, positives = np.maximum(below[..., -1:], 1), missed[..., -1:]
    rate, spared = positives / total, below[..., :-1] / total
    agreeing = rate * spared - missed[..., :-1] / total
    kappas = 2 * agreeing / np.maximum(rate * spared + (1 - rate) * (1 - spared), 1e-30)
    weights = np.exp(np.maximum((kappas - kappas.max(-1, keepdims=True)) / noise[..., None], -50))
    # A cut stands for the places between the members on either side of it.
    weights *= masses[..., 1:] + masses[..., :-1] + _EMPTY_CUT
    weights /= weights.sum(axis=-1, keepdims=True)
    smoothed, kappa = weights @ np.arange(0.5, _BINS - 1, dtype="f4"), np.vecdot(weights, kappas)

    # Calling one more member positive raises κ just if its probability is above `even`.
    rate = rate[..., 0]
    even = rate + kappa * (0.5 - rate)
    modelled = ((logit(even) - intercept) / np.maximum(slope, 1e-9)).clip(0.5, _BINS - 1.5)
    threshold = np.where(slope > 0, (smoothed + modelled) / 2, smoothed)
    one_sided = (rate == 0) | (no.sum(axis=-1) == 0)
    return np.where(one_sided, np.where(rate > 0, -_BINS, 2 * _BINS), threshold), kappa
