"""One task of a fit: solving some groups of aspects on rows that are read once."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.probes.moments import Moments
from aspecta.probes.problem import Problem, scaled, standardised
from aspecta.probes.shared_kernel import SharedKernel
from aspecta.probes.solution import Solution


class Subset(NamedTuple):
    """One group's part of a family."""

    places: Ints
    """Of its members, among the family's rows."""
    columns: Ints
    positive: Bools
    folds: Ints | None
    ranks: Floats | None


class Family(NamedTuple):
    """Groups with nearly the same members. `mass` and `moments` are as in a Problem."""

    rows: Ints
    vectors: Floats
    subsets: list[Subset]
    mass: Floats | None
    moments: Moments | None


@dataclass(frozen=True, eq=False)
class Solved:
    """A solution, with its place in the class and the scaling of its vectors."""

    rows: Ints
    columns: Ints
    centre: Floats
    scale: Floats
    solution: Solution
    optimism: Floats | None
    """For a linear solution from sums: how far its own label moves a negative's and a positive's
    score, on average in the sample."""


def solve_family(function: str, seed: int, family: Family) -> list[list[Solved]]:
    """Run the solver with this name on each subset."""
    points, centre, scale = standardised(family.vectors, family.moments)
    moments, kernel = family.moments and scaled(family.moments, scale), SharedKernel(points)
    solved = []
    for places, columns, positive, folds, ranks in family.subsets:
        own, own_centre = points, centre
        if len(places) < len(points):
            own = points[places]
            own -= (shift := own.mean(axis=0))
            own_centre = centre + shift / np.where(scale > 0, scale, 1)
        problem = Problem(own, positive, seed, family.mass, moments, folds, (kernel, places), ranks)
        rows, solutions = family.rows[places], resolve_name(function)(problem)
        solved.append(
            [
                Solved(
                    rows, columns[each.columns], own_centre, scale, each, _optimism(problem, each)
                )
                for each in solutions
                if len(each.columns)
            ]
        )
    return solved


def _optimism(problem: Problem, solution: Solution) -> Floats | None:
    if problem.moments is None or solution.landmarks is not None:
        return None
    gaps = problem.points @ solution.weights + solution.bias - solution.left_out
    positive = problem.positive[:, solution.columns]
    return np.array([np.mean(gaps, axis=0, where=side) for side in (~positive, positive)])
