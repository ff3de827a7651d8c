"""What a solver returns for aspects that share their labelled members."""

from dataclasses import dataclass, replace

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks
from aspecta.compute.threads import parallel_map
from aspecta.probes.calibration import best_threshold, fit_sigmoid, sigmoid
from aspecta.probes.problem import Problem

_CELLS = 150_000  # calibrated at a time, so that they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Solution:
    """Scores are `features @ weights + bias`, and a positive score means "has it".

    The features are the standardised vectors, or their RBF similarities to the rows `landmarks`.
    Each array's last dimension runs over the aspects.
    """

    probe: str
    weights: Floats
    bias: Floats
    left_out: Floats
    """Each member's score from a fit without that member."""
    slope: Floats
    intercept: Floats
    """The probability is sigmoid(slope × score + intercept)."""
    left_out_kappa: Floats
    """This chooses between probes, and is never reported."""
    columns: Ints
    """Which of the solver's aspects these are."""
    landmarks: Ints | None = None
    gamma: float = 0.0

    def only(self, wanted: Bools) -> Solution:
        """The same solution for fewer aspects."""
        fields = ("weights", "bias", "left_out", "slope", "intercept", "left_out_kappa", "columns")
        return replace(self, **{name: getattr(self, name)[..., wanted] for name in fields})


def best_of(solutions: list[Solution]) -> list[Solution]:
    """Keep each aspect only in the solution with the best κ; the earliest wins a tie."""
    kappas = np.full((len(solutions), 1 + max(s.columns.max(initial=0) for s in solutions)), -2.0)
    for row, solution in zip(kappas, solutions, strict=True):
        row[solution.columns] = solution.left_out_kappa
    winners = kappas.argmax(axis=0)
    return [s.only(winners[s.columns] == number) for number, s in enumerate(solutions)]


def calibrated(
    probe: str,
    weights: Floats,
    bias: Floats,
    left_out: Floats,
    problem: Problem,
    *,
    tune_threshold: bool = True,
) -> Solution:
    """Fit probabilities to the left-out scores, and move the best threshold to zero."""

    def of_columns(columns: slice) -> tuple[Floats, ...]:
        scores = np.asfortranarray(left_out[:, columns])
        positive = np.asfortranarray(problem.positive[:, columns])
        slope, intercept = fit_sigmoid(scores, positive, problem.mass)
        chances = sigmoid(slope * scores + intercept)
        return slope, intercept, *best_threshold(scores, positive, chances, problem.mass)

    parts = parallel_map(of_columns, row_blocks(len(bias), max(1, _CELLS // len(left_out))))
    slope, intercept, cut, left_out_kappa = map(np.concatenate, zip(*parts, strict=True))
    cut = cut * tune_threshold
    columns = np.arange(len(bias))
    return Solution(
        probe,
        weights,
        bias - cut,
        left_out - cut,
        slope,
        intercept + slope * cut,
        left_out_kappa,
        columns,
    )
