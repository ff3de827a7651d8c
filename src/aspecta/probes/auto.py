"""The default probe: for each aspect, linear or kernel, whichever does better left out."""

from aspecta.base.sizes import sizes
from aspecta.probes import kernel, linear
from aspecta.probes.calibration import kappa_noise
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, best_of, calibrated
from aspecta.stats import sampling

_TRIAL_LANDMARKS = 750
_PERFECT = 0.995  # a κ that leaves the kernel nothing to gain
_CLEAR = 1.5  # in units of `kappa_noise`


def solve(problem: Problem) -> list[Solution]:
    """On a large group the kernel is slow, so it must win a small trial, and then win clearly."""
    weights, bias, left_out = linear.ridge_of(problem)
    linear_fit = calibrated("linear", weights, bias, left_out, problem)
    too_large = len(left_out) > sizes().untried_members
    if (linear_fit.left_out_kappa >= _PERFECT).all() or (too_large and not _passes_trial(problem)):
        return [linear_fit]
    kernel_fit = kernel.solve(problem, pilot=left_out)
    return (
        [linear_fit]
        if too_large and _lead(problem, linear_fit, *kernel_fit) < _CLEAR
        else best_of([linear_fit, *kernel_fit])
    )


def _passes_trial(problem: Problem) -> bool:
    rows = sampling.shuffled(len(problem.points), problem.seed, sizes().trial_members)
    trial = problem.only(rows)
    weights, bias, left_out = linear.ridge_of(trial)
    linear_fit = calibrated("linear", weights, bias, left_out, trial)
    return _lead(trial, linear_fit, *kernel.solve(trial, left_out, _TRIAL_LANDMARKS)) > 0


def _lead(problem: Problem, linear_fit: Solution, kernel_fit: Solution) -> float:
    """How far the kernel is ahead on the aspect where it is the farthest."""
    return float(
        (
            (kernel_fit.left_out_kappa - linear_fit.left_out_kappa) / kappa_noise(problem.positive)
        ).max()
    )
