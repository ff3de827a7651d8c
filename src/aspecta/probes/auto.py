"""The default probe: for each aspect, linear or kernel, whichever does better left out."""

import numpy as np

from aspecta.base.sizes import sizes
from aspecta.probes import kernel, linear
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, best_of
from aspecta.probes.thresholds import kappa_noise
from aspecta.stats import sampling

_TRIAL_LANDMARKS = 750
_PERFECT = 0.995  # a κ that leaves the kernel nothing to gain
_CLEAR = 1.5  # in units of `kappa_noise`


def solve(problem: Problem) -> list[Solution]:
    """On a large group the kernel is slow, so it must win a small trial, and then win clearly."""
    [linear_fit] = linear.solve(problem)
    too_large = len(problem.points) > sizes().untried_members
    if (linear_fit.kappas >= _PERFECT).all() or (too_large and not _passes_trial(problem)):
        return [linear_fit]
    kernel_fits = kernel.at_each_width(problem, linear_fit)
    if too_large and _lead(problem, linear_fit, kernel_fits[0]) < _CLEAR:
        return [linear_fit]
    return best_of([linear_fit, *kernel_fits], problem)


def _passes_trial(problem: Problem) -> bool:
    rows = sampling.shuffled(len(problem.points), problem.seed, sizes().trial_members)
    trial = problem.only(rows)
    [linear_fit] = linear.solve(trial)
    return (
        _lead(trial, linear_fit, kernel.at_each_width(trial, linear_fit, _TRIAL_LANDMARKS)[0]) > 0
    )


def _lead(problem: Problem, linear_fit: Solution, kernel_fit: Solution) -> float:
    """How far the kernel is ahead on the aspect where it is the farthest."""
    noise = kappa_noise(problem.positive.sum(axis=0), (~problem.positive).sum(axis=0))
    return float(np.max((kernel_fit.kappas[-1] - linear_fit.kappas[-1]) / noise))
