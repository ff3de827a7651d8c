"""The default probe: for each aspect, linear or kernel, whichever does better left out."""

import numpy as np

from aspecta.base.sizes import sizes
from aspecta.probes import kernel, linear
from aspecta.probes.calibration import sigmoid
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, best_of
from aspecta.stats import sampling

_PERFECT = 0.995  # a κ that leaves the kernel nothing to gain
_CLEAR = 0.008  # a gain in κ that is worth placing a large group's members by the kernel
_SURE = 3  # standard errors


def solve(problem: Problem) -> list[Solution]:
    """On a large group the kernel is slow, so it must pass a quick trial, and then win clearly."""
    [linear_fit] = linear.solve(problem)
    large = len(problem.points) > sizes().untried_members
    if (linear_fit.kappas >= _PERFECT).all() or (
        large and not _kernel_may_help(problem, linear_fit)
    ):
        return [linear_fit]
    kernel_fits = kernel.at_each_width(problem, linear_fit)
    if large and (kernel_fits[0].kappas[-1] - linear_fit.kappas[-1]).max() < _CLEAR:
        return [linear_fit]
    return best_of([linear_fit, *kernel_fits], problem)


def _kernel_may_help(problem: Problem, linear_fit: Solution) -> bool:
    """Tell whether a quick, small kernel can predict the linear probe's errors on any aspect."""
    points = problem.points
    errors = problem.positive - sigmoid(
        linear_fit.slope * linear_fit.left_out + linear_fit.intercept
    )
    errors -= errors.mean(axis=0)
    landmarks = sampling.sample(len(points), sizes().trial_landmarks, problem.seed)
    gamma = kernel.WIDTHS[0] / points.shape[1]
    agreement = errors * kernel.on_landmarks(points, errors, gamma, landmarks).left_out
    # Left-out predictions count each pair of members twice, which doubles the variance.
    return bool((agreement.sum(axis=0) > _SURE * np.sqrt(2 * np.square(agreement).sum(0))).any())
