"""How well predictions agree with yes/no labels: Cohen's κ, its interval, and AUC."""

from math import lgamma

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.stats.intervals import TAIL
from aspecta.stats.ranking import Ranking

_DRAWS = 600
_FEW_HITS = 10
_PRIOR = 0.5  # Jeffreys


def confusion(truth: Bools, predicted: Bools, counted: Bools) -> Ints:
    """4 × columns: true positives, false positives, false negatives and true negatives."""
    yes, no = truth & counted, ~truth & counted
    cells = (yes & predicted, no & predicted, yes & ~predicted, no & ~predicted)
    return np.stack([cell.sum(axis=0) for cell in cells])


def kappa(table: Floats | Ints) -> Floats:
    """Cohen's κ from `confusion` tables. NaN where the truth has only one side."""
    tp, fp, fn, tn = np.asarray(table, dtype=np.float64)
    with np.errstate(invalid="ignore"):
        value = 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))
    return np.where((tp + fn > 0) & (fp + tn > 0), value, np.nan)


def kappa_interval(table: Ints, seed: int, left_out: bool = False) -> Floats:
    """2 × columns: the central 95% of κ's posterior, widened if need be to hold κ itself.

    The usual ±1.96 standard errors shrink to nothing when a rare aspect's few test cases are all
    right or all wrong. A Dirichlet posterior over the four cells does not. It is too easily
    swayed by one lucky hit, so it also reaches 0 unless Fisher's exact test rules out guessing.

    Where members are `left_out` in turn, each helps to predict the others, and their results are
    not independent. That doubles the variance of a useless probe's κ, and matters less the better
    the probe is, so the members count as 1 / (2 − κ) each.
    """
    # κ is blind to these two swaps, so an aspect and its complement get the very same interval.
    alike = np.concatenate([np.sort(table[[0, 3]], axis=0), np.sort(table[[1, 2]], axis=0)])
    table, copies = np.unique(alike[[0, 2, 3, 1]], axis=1, return_inverse=True)
    measured = kappa(table)
    worth = table / (2 - measured.clip(0)) if left_out else table
    cells = np.random.default_rng(seed).standard_gamma(
        worth[..., None] + _PRIOR, size=(*table.shape, _DRAWS)
    )
    low, high = np.quantile(kappa(cells), [TAIL, 1 - TAIL], axis=-1)
    for column in np.flatnonzero((low > 0) & (np.minimum(table[0], table[3]) <= _FEW_HITS)):
        if fisher_tail(*worth[:, column].round().astype(int).tolist()) > TAIL:
            low[column] = 0
    return np.stack([np.minimum(low, measured), np.maximum(high, measured)])[:, copies.ravel()]


def fisher_tail(tp: int, fp: int, fn: int, tn: int) -> float:
    """The chance that guessing, with the same number of each answer, does at least this well.

    It is `scipy.stats.hypergeom.sf`, whose import would take longer than many a fit.
    """
    margins = (tp + fp, fn + tn, tp + fn, fp + tn)
    cells = (tp, fp, fn, tn, tp + fp + fn + tn)
    own = sum(lgamma(n + 1) for n in margins) - sum(lgamma(n + 1) for n in cells)
    more = np.arange(min(fp, fn), dtype=np.float64)
    ratios = (fp - more) * (fn - more) / ((tp + more + 1) * (tn + more + 1))
    return float(np.exp(own + np.append(0, np.log(ratios).cumsum())).sum())


def auc(truth: Bools, scores: Floats, counted: Bools) -> Floats:
    """For each column, the chance that a positive outscores a negative; a tie counts half."""
    columns = zip(truth.T, scores.T, counted.T, strict=True)
    return np.array([Ranking.of(own, yes & some, ~yes & some).auc for yes, own, some in columns])
