"""Fit one probe an aspect. Aspects with the same labelled members are solved together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pkgutil import resolve_name

import numpy as np

from aspecta.base.errors import InputError
from aspecta.base.sizes import sizes
from aspecta.compute import bits, matrices
from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks
from aspecta.compute.bits import Bits
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpointable, task_results
from aspecta.probes.fitted import KernelTerm, Probes
from aspecta.probes.groups import Group, groups_of
from aspecta.probes.moments import Moments, moments_of
from aspecta.probes.problem import Problem, scaled, standardised
from aspecta.probes.solution import Solution


@dataclass(frozen=True)
class Solver:
    function: str
    """Takes a Problem and returns Solutions."""
    most_members: int | None = None
    """The limit of one that needs all rows at once. The others get sums and a sample."""


SOLVERS = {
    "auto": Solver("aspecta.probes.auto:solve"),
    "linear": Solver("aspecta.probes.linear:solve"),
    "kernel": Solver("aspecta.probes.kernel:solve"),
    "svm": Solver("aspecta.probes.svm:solve_linear", most_members=2_000_000),
    "svm-rbf": Solver("aspecta.probes.svm:solve_rbf", most_members=200_000),
}
MOST_DIMENSIONS = 16_384
_BYTES_OF_SUMS = 64 << 20  # for one pass over the rows

for kind in (Solution, Probes, KernelTerm):
    checkpointable(kind)


@checkpointable
@dataclass(frozen=True, eq=False)
class _Solved:
    rows: Ints
    columns: Ints
    centre: Floats
    scale: Floats
    solution: Solution
    optimism: Floats | None
    """For a linear solution from sums: how far its own label moves a negative's and a positive's
    score, on average in the sample."""


@dataclass(frozen=True, eq=False)
class Fit:
    probes: Probes
    parts: list[tuple[Group, _Solved]]

    def leave_out(self, scores: Floats) -> Floats:
        """Overwrite each label's cell with its score from a fit without its row.

        For a large group, that is exact for the sample. The kernel never saw the others, and
        their linear scores lose the mean pull of a member's own label.
        """
        for group, part in self.parts:
            for at, column in enumerate(part.columns):
                own = scores[:, column]
                if part.optimism is not None:
                    yes = group.positive[np.searchsorted(group.columns, column)]
                    for side, optimism in zip((~yes, yes), part.optimism[:, at], strict=True):
                        own[bits.members(side & group.mask)] -= optimism
                matrices.put(own, part.rows, part.solution.left_out[:, at])
        return scores

    def left_out(self, members: int) -> Floats:
        """The scores of `leave_out`, and NaN elsewhere."""
        return self.leave_out(np.full((members, len(self.probes.kinds)), np.nan, np.float32, "F"))


def check_probe(probe: str) -> str:
    if probe not in SOLVERS:
        raise InputError(f"Unknown probe {probe!r}. Choose one of {', '.join(SOLVERS)}")
    return probe


def check_dimensions(dim: int) -> None:
    if dim > MOST_DIMENSIONS:
        raise InputError(
            f"The vectors have {dim:,} dimensions; the limit is {MOST_DIMENSIONS:,}. "
            "Check that each row is an entity, or reduce them by PCA."
        )


def fit_probes(
    vectors: Floats, positive: Bools, known: Bools, probe: str, seed: int
) -> tuple[Probes, Floats]:
    """Learn each column of `positive` from the rows where it is `known`, and from no others.

    Also returns `Fit.left_out`.
    """
    [fit] = fit_each(Rows.of(vectors), bits.packed(positive), [bits.packed(known)], probe, seed)
    return fit.probes, fit.left_out(len(vectors))


def fit_each(
    points: Rows, positive: Bits, trainings: Sequence[Bits], probe: str, seed: int
) -> list[Fit]:
    """One fit for each choice of labels to train on. Their groups are solved side by side."""
    solver = SOLVERS[check_probe(probe)]
    check_dimensions(points.dim)
    numbered = [
        (number, group)
        for number, known in enumerate(trainings)
        for group in groups_of(positive, known)
    ]
    numbered.sort(key=lambda pair: -pair[1].size)
    groups = [group for _, group in numbered]
    if solver.most_members and groups and groups[0].size > solver.most_members:
        raise InputError(
            f"{probe} would take days on {groups[0].size:,} members; its limit is "
            f"{solver.most_members:,}. Use the probe `auto`."
        )
    most = solver.most_members or sizes().group_members
    large = [group for group in groups if group.size > most]
    if large:
        uniform_draws = np.random.default_rng([seed, 2]).random(len(points), dtype=np.float32)
        groups[: len(large)] = large = [group.thinned(points.dim, uniform_draws) for group in large]

    solved: list[list[_Solved]] = []
    batches = row_blocks(len(large), max(1, _BYTES_OF_SUMS // (8 * points.dim**2)))
    for number, part in enumerate(batches or [slice(0)]):
        sums = _sums(points, large[part])
        batch = groups[part.start :] if number + 1 >= len(batches) else groups[part]
        work, items = partial(_solve, solver.function, seed), _items(points, batch, sums, seed)
        costs = [min(group.size, most) for group in batch]
        solved += task_results("Fitting probes", work, items, costs)

    fits = []
    for number, known in enumerate(trainings):
        parts = [
            (group, part)
            for (owner, _), group, each in zip(numbered, groups, solved, strict=True)
            for part in each
            if owner == number
        ]
        fits.append(Fit(_assembled(points, positive, known, [part for _, part in parts]), parts))
    return fits


def _sums(points: Rows, groups: list[Group]) -> dict[Group, Moments]:
    """Fits of the same aspects mostly train on the same members, and share that work."""
    families: dict[bytes, list[Group]] = {}
    for group in groups:
        families.setdefault(group.columns.tobytes(), []).append(group)
    parts = [(np.array([g.mask for g in same]), same[0].positive) for same in families.values()]
    return dict(zip(chain(*families.values()), moments_of(points, parts), strict=True))


_Item = tuple[Ints, Ints, Floats, Bools, Floats | None, Moments | None]


def _items(
    points: Rows, groups: list[Group], sums: dict[Group, Moments], seed: int
) -> Iterator[_Item]:
    """Groups that have `sums` are sampled."""
    room = points.most_at_once
    for group in groups:
        moments = sums.get(group)
        rows, mass = group.sample(room, seed) if moments else (bits.members(group.mask), None)
        yield rows, group.columns, points[rows].read(), bits.at(group.positive, rows), mass, moments


def _solve(function: str, seed: int, item: _Item) -> list[_Solved]:
    rows, columns, vectors, positive, mass, moments = item
    points, centre, scale = standardised(vectors, moments)
    problem = Problem(points, positive, seed, mass, moments and scaled(moments, scale))
    return [
        _Solved(
            rows, columns[solution.columns], centre, scale, solution, _optimism(problem, solution)
        )
        for solution in resolve_name(function)(problem)
        if len(solution.columns)
    ]


def _optimism(problem: Problem, solution: Solution) -> Floats | None:
    if problem.moments is None or solution.landmarks is not None:
        return None
    gaps = problem.points @ solution.weights + solution.bias - solution.left_out
    positive = problem.positive[:, solution.columns]
    return np.array([np.mean(gaps, axis=0, where=side) for side in (~positive, positive)])


def _assembled(points: Rows, positive: Bits, known: Bits, parts: list[_Solved]) -> Probes:
    # An aspect with only one side in training keeps these: that side, at its smoothed base rate.
    yes, no = bits.count(positive & known), bits.count(~positive & known)
    bias = np.where(yes > 0, 1, -1).astype(np.float32)
    slope = np.zeros(len(yes), dtype=np.float32)
    intercept = np.log((yes + 1) / (no + 1)).astype(np.float32)
    kinds = np.full(len(yes), "none", dtype=object)
    weights = np.zeros((points.dim, len(yes)), dtype=np.float32)

    centre = parts[0].centre if parts else np.zeros(points.dim, dtype=np.float32)
    used = [p.rows[p.solution.landmarks] for p in parts if p.solution.landmarks is not None]
    landmarks = np.unique(np.concatenate([np.empty(0, dtype=np.int64), *used]))
    kernels = []
    for part in parts:
        solution, columns = part.solution, part.columns
        kinds[columns], bias[columns] = solution.probe, solution.bias
        slope[columns], intercept[columns] = solution.slope, solution.intercept
        if solution.landmarks is None:
            weights[:, columns] = solution.weights * part.scale[:, None]
            bias[columns] += (centre - part.centre) @ weights[:, columns]
        else:
            kernels.append(
                KernelTerm(
                    columns,
                    part.scale * np.float32(solution.gamma**0.5),
                    np.searchsorted(landmarks, part.rows[solution.landmarks]),
                    solution.weights.astype(np.float32),
                )
            )
    anchors = points[landmarks].read()
    return Probes(tuple(kinds), centre, weights, bias, slope, intercept, anchors, tuple(kernels))
