"""Measuring the axes that are numbers, and finding their units."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, Ints, strided
from aspecta.probes.evaluation import with_verdicts
from aspecta.probes.fitting import Fit
from aspecta.probes.scale import NumberScale
from aspecta.space.controls import NUMBER_FIGURES
from aspecta.stats.correlation import spearman, standard_ranks

type Numbers = Mapping[int, Floats]
"""For the column of each axis that is a number, the members' values, with NaN for unknown."""
_YES_NO_FIGURES = pl.selectors.starts_with("kappa", "auc")


def cross_fitted(fit: Fit, numbers: Numbers) -> Iterator[tuple[int, Ints, Floats]]:
    """Yield each learnt number's column, the members it was fitted on, and their scores."""
    for _, part in fit.parts:
        if (column := int(part.columns[0])) in numbers:
            yield column, part.rows, part.solution.cross_fitted[:, 0]


def with_numbers(figures: pl.DataFrame, fit: Fit, numbers: Numbers) -> pl.DataFrame:
    """Add `NUMBER_FIGURES`. In a number's row they take the place of the yes/no figures."""
    assert fit.folds is not None
    rows: list[dict[str, Any]] = [dict.fromkeys(NUMBER_FIGURES)] * len(figures)
    for column, members, scores in cross_fitted(fit, numbers):
        rows[column] = _figures(scores, numbers[column][members], fit.folds[members])
    is_yes_no = ~pl.int_range(pl.len()).is_in(list(numbers))
    figures = figures.with_columns(pl.when(is_yes_no).then(_YES_NO_FIGURES))
    figures = figures.hstack(pl.DataFrame(rows, NUMBER_FIGURES))
    return with_verdicts(figures, "kappa", "spearman")


def ranks_of(numbers: Numbers, members: Ints | slice = slice(None)) -> Numbers:
    """Replace each number by its ranks among these members, which is what its probe learns."""
    return {column: standard_ranks(own[members]) for column, own in numbers.items()}


def scales_of(left_out: Floats, numbers: Numbers) -> dict[int, NumberScale]:
    """Fit, for each number's column, the curve from its scores to its own units."""
    scales = {}
    for column, own in numbers.items():
        rows = strided(np.flatnonzero(~np.isnan(own)), sizes().group_members)
        scales[column] = NumberScale.of(matrices.column(left_out, column, rows), own[rows])
    return scales


def _figures(scores: Floats, numbers: Floats, folds: Ints) -> dict[str, Any]:
    """Measure one number. A member's error comes from a scale fitted without the member's fold."""
    rho, interval = spearman(scores, numbers)
    if rho is None:
        return {}
    estimates, guesses = np.empty((2, len(numbers)))
    for own in (folds == fold for fold in np.unique(folds)):
        estimates[own] = NumberScale.of(scores[~own], numbers[~own]).estimate(scores[own])
        guesses[own] = np.median(numbers[~own])
    error, baseline = np.median(np.abs([estimates, guesses] - numbers), axis=1).tolist()
    return {
        "spearman": rho,
        "spearman_interval": interval,
        "error": error,
        "error_baseline": baseline,
    }
