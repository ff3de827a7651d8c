"""What a solver returns for aspects that share their labelled members."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.probes.problem import Problem
from aspecta.probes.thresholds import calibrate, without_each
from aspecta.stats.correlation import standard_ranks

_BEYOND_ALL = 10  # the targets are ±1


class Uncalibrated(NamedTuple):
    """A fitted model, before its thresholds are set."""

    weights: Floats
    bias: Floats
    left_out: Floats
    """Each member's score from a fit without that member: a column for each aspect, and then
    any further columns that `chosen` names."""
    chosen: Ints | None = None
    """Folds × aspects: the column with the penalty that is best without that fold."""


@dataclass(frozen=True, eq=False)
class Solution:
    """Scores are `features @ weights + bias`, and a positive score means "has it".

    The features are the standardised vectors, or their RBF similarities to the rows `landmarks`.
    """

    probe: str
    landmarks: Ints | None
    gamma: float
    columns: Ints
    """Which of the solver's aspects these are. Each array from here on ends in them."""
    weights: Floats
    bias: Floats
    slope: Floats
    intercept: Floats
    """The probability is sigmoid(slope × score + intercept)."""
    left_out: Floats
    """Each member's score from a fit without that member."""
    cross_fitted: Floats
    """The same, but with the penalty, threshold and probe chosen without the member's fold. It
    has no rows if the problem has no folds."""
    kappas: Floats
    """`Calibration.kappa`: a row without each fold, and a last one for all members. A number has
    Spearman's correlation in its place."""

    def only(self, wanted: Bools) -> Solution:
        """The same solution for fewer aspects."""
        names = [field.name for field in fields(self)[3:]]
        return replace(self, **{name: getattr(self, name)[..., wanted] for name in names})


def best_of(solutions: list[Solution], problem: Problem) -> list[Solution]:
    """Keep each aspect only in the solution with the best κ; the earliest wins a tie.

    Each fold's cross-fitted scores come from the solution that is best without that fold.
    """
    kappas = np.array([each.kappas for each in solutions])
    winners = kappas.argmax(axis=0)
    if problem.folds is not None:
        scores = np.choose(winners[problem.folds], [each.cross_fitted for each in solutions])
        solutions = [replace(each, cross_fitted=scores) for each in solutions]
    return [each.only(winners[-1] == number) for number, each in enumerate(solutions)]


def calibrated(
    probe: str,
    model: Uncalibrated,
    problem: Problem,
    *,
    landmarks: Ints | None = None,
    gamma: float = 0,
    tune_threshold: bool = True,
) -> Solution:
    """Fit probabilities to the left-out scores, and move the best threshold to zero."""
    columns, folds = np.arange(len(model.bias)), problem.folds
    aspect_of = np.resize(columns, model.left_out.shape[1])
    if model.chosen is not None:
        aspect_of[model.chosen] = columns
    found = calibrate(model.left_out, problem.positive[:, aspect_of], problem.mass, folds)
    chosen = np.tile(columns, (len(found.kappa), 1))
    if model.chosen is not None:
        chosen[:-1] = model.chosen
    slopes, intercepts, cuts, kappas = (np.take_along_axis(each, chosen, 1) for each in found)
    cuts *= tune_threshold and problem.ranks is None
    if problem.ranks is not None:
        subsets = without_each(folds, len(problem.ranks))
        gaps = np.apply_along_axis(standard_ranks, 0, model.left_out) - problem.ranks
        errors = subsets.T @ np.square(gaps) / subsets.sum(axis=0).clip(1)[:, None]
        kappas = 1 - np.take_along_axis(errors, chosen, 1) / 2
    else:
        # With no signal at all, as after a linear erasure, leaving a member out tilts the probe
        # against it. So a probe that is worse than chance on the other folds calls the majority.
        majority = np.where(intercepts > 0, -_BEYOND_ALL, _BEYOND_ALL)
        cuts[:-1] = np.where(slopes == 0, majority, cuts)[:-1]
    cross_fitted = model.left_out[:0, columns]
    if folds is not None:
        cross_fitted = np.take_along_axis(model.left_out, chosen[folds], 1) - cuts[folds]
    return Solution(
        probe,
        landmarks,
        gamma,
        columns,
        model.weights,
        model.bias - cuts[-1],
        slopes[-1],
        intercepts[-1] + slopes[-1] * cuts[-1],
        model.left_out[:, : len(columns)] - cuts[-1],
        cross_fitted,
        kappas,
    )


def penalty_choices(errors: Floats) -> tuple[Ints, Ints, Ints]:
    """From penalties × aspects × (folds, then all) of errors, work out what to score.

    Returns the penalty and the aspect of each column of `Uncalibrated.left_out`, and `chosen`.
    """
    best, width = errors.argmin(axis=0).T, errors.shape[1]
    keys = best * width + np.arange(width)
    further = np.setdiff1d(keys[:-1], keys[-1])
    chosen = np.where(keys == keys[-1], np.arange(width), width + further.searchsorted(keys))
    penalties, aspects = np.divmod(np.concatenate([keys[-1], further]), width)
    return penalties, aspects, chosen[:-1]
