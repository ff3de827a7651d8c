"""The default probe: for each aspect, linear or kernel, whichever does better left out."""

import numpy as np

from aspecta.probes import kernel, linear
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, best_of, calibrated

MOST_UNTRIED = 20_000
"""A larger group gets its kernel fit only if a small trial shows that to be worth the time."""
_TRIAL_ROWS, _TRIAL_LANDMARKS = 6000, 750
_PERFECT = 0.995  # a κ that leaves the kernel nothing to gain


def solve(problem: Problem) -> list[Solution]:
    weights, bias, left_out = linear.ridge_of(problem)
    flat = calibrated("linear", weights, bias, left_out, problem)
    if (flat.merit >= _PERFECT).all() or (len(left_out) > MOST_UNTRIED and not _bends(problem)):
        return [flat]
    return best_of([flat, *kernel.solve(problem, pilot=left_out)])


def _bends(problem: Problem) -> bool:
    """Whether, on a few rows, the kernel beats the linear probe on any aspect."""
    rows = np.random.default_rng(problem.seed).permutation(len(problem.points))[:_TRIAL_ROWS]
    trial = problem.only(rows)
    weights, bias, left_out = linear.ridge_of(trial)
    flat = calibrated("linear", weights, bias, left_out, trial)
    [bent] = kernel.solve(trial, pilot=left_out, landmark_count=_TRIAL_LANDMARKS)
    return bool((bent.merit > flat.merit).any())
