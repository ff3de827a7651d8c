"""The default probe: for each aspect, linear or kernel, whichever does better left out."""

import numpy as np

from aspecta.probes import kernel, linear
from aspecta.probes.calibration import kappa_noise
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, best_of, calibrated

MOST_UNTRIED = 20_000
"""For a larger group the kernel is dear, both to fit and to apply. It must first be ahead in
a small trial, and then clearly so in its full fit."""
_TRIAL_ROWS, _TRIAL_LANDMARKS = 6000, 750
_PERFECT = 0.995  # a κ that leaves the kernel nothing to gain
_CLEAR = 1.5  # in units of `kappa_noise`


def solve(problem: Problem) -> list[Solution]:
    weights, bias, left_out = linear.ridge_of(problem)
    flat = calibrated("linear", weights, bias, left_out, problem)
    dear = len(left_out) > MOST_UNTRIED
    if (flat.merit >= _PERFECT).all() or (dear and not _passes_trial(problem)):
        return [flat]
    bent = kernel.solve(problem, pilot=left_out)
    return [flat] if dear and _lead(problem, flat, *bent) < _CLEAR else best_of([flat, *bent])


def _passes_trial(problem: Problem) -> bool:
    rows = np.random.default_rng(problem.seed).permutation(len(problem.points))[:_TRIAL_ROWS]
    trial = problem.only(rows)
    weights, bias, left_out = linear.ridge_of(trial)
    flat = calibrated("linear", weights, bias, left_out, trial)
    return _lead(trial, flat, *kernel.solve(trial, left_out, _TRIAL_LANDMARKS)) > 0


def _lead(problem: Problem, flat: Solution, bent: Solution) -> float:
    """How far the kernel is ahead on the aspect where it is the farthest."""
    return float(((bent.merit - flat.merit) / kappa_noise(problem.positive)).max())
