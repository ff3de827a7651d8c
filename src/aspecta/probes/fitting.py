"""Fit one probe an aspect. Aspects with the same labelled members are solved together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from aspecta.base.errors import InputError
from aspecta.base.sizes import sizes
from aspecta.compute import bits, matrices
from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks
from aspecta.compute.bits import Bits
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpointable, task_results
from aspecta.probes.fitted import KernelTerm, Probes
from aspecta.probes.groups import Group, families_of, groups_of
from aspecta.probes.moments import Moments, moments_of
from aspecta.probes.solution import Solution
from aspecta.probes.solving import Family, Solved, Subset, solve_family
from aspecta.probes.thresholds import FOLDS


@dataclass(frozen=True)
class Solver:
    function: str
    """Where to import the function that takes a Problem and returns Solutions."""
    most_members: int | None = None
    """The limit of a solver that needs all rows at once. Any other works from sums and a sample."""
    shares_kernel: bool = False
    """Whether groups with nearly the same members are best solved together."""


SOLVERS = {
    "auto": Solver("aspecta.probes.auto:solve", shares_kernel=True),
    "linear": Solver("aspecta.probes.linear:solve"),
    "kernel": Solver("aspecta.probes.kernel:solve", shares_kernel=True),
    "svm": Solver("aspecta.probes.svm:solve_linear", most_members=2_000_000),
    "svm-rbf": Solver("aspecta.probes.svm:solve_rbf", most_members=200_000),
}
MOST_DIMENSIONS = 16_384
_BYTES_OF_SUMS = 64 << 20  # for one pass over the rows

for kind in (Solution, Solved, Probes, KernelTerm):
    checkpointable(kind)


@dataclass(frozen=True, eq=False)
class Fit:
    """Probes, with the solutions that they were put together from, which measuring needs."""

    probes: Probes
    parts: list[tuple[Group, Solved]]
    folds: Ints | None
    """Each member's fold, if the solutions are cross-fitted."""

    @property
    def is_sampled(self) -> bool:
        """Whether some group was solved from its sums and a sample."""
        return any(len(part.rows) < group.size for group, part in self.parts)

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
    points: Rows,
    positive: Bits | list[Bits],
    trainings: Sequence[Bits],
    probe: str,
    seed: int,
    cross_fit: bool = False,
    ranks: Mapping[int, Floats] | None = None,
) -> list[Fit]:
    """Fit once for each choice of labels to train on. The groups are solved side by side.

    Args:
        positive: Who has each aspect; or a list of what each fit is told of that.
        cross_fit: Whether to give the first fit `Solution.cross_fitted`.
        ranks: The members' `standard_ranks`, for the column of each aspect that is a number.
    """
    solver = SOLVERS[check_probe(probe)]
    check_dimensions(points.dim)
    told = positive if isinstance(positive, list) else [positive] * len(trainings)
    folds = None
    if cross_fit:
        folds = np.random.default_rng([seed, 3]).integers(FOLDS, size=len(points), dtype=np.int8)
    groups = [
        group.capped(sizes().group_members, seed)
        for fit, known in enumerate(trainings)
        for group in groups_of(told[fit], known, fit, ranks or {})
    ]
    groups.sort(key=lambda group: -group.size)
    if solver.most_members and groups and groups[0].size > solver.most_members:
        raise InputError(
            f"{probe} would take days on {groups[0].size:,} members; its limit is "
            f"{solver.most_members:,}. Use the probe `auto`."
        )
    most = solver.most_members or sizes().group_members
    large = [group for group in groups if group.size > most]
    if large:
        uniform_draws = np.random.default_rng([seed, 2]).random(len(points), dtype=np.float32)
        large = [group.thinned(points.dim, uniform_draws) for group in large]
    shared = sizes().exact_kernel_members * solver.shares_kernel
    families = [*([group] for group in large), *families_of(groups[len(large) :], shared)]

    parts: list[list[tuple[Group, Solved]]] = [[] for _ in trainings]
    batches = row_blocks(len(large), max(1, _BYTES_OF_SUMS // (8 * points.dim**2)))
    for number, some in enumerate(batches or [slice(0)]):
        sums = _sums(points, large[some])
        batch = families[some.start :] if number + 1 >= len(batches) else families[some]
        items = (_family(points, each, sums.get(each[0]), folds, seed) for each in batch)
        work = partial(solve_family, solver.function, seed)
        costs = [min(each[0].size, most) for each in batch]
        solved = task_results("Fitting probes", work, items, costs)
        for group, found in zip(chain(*batch), chain(*solved), strict=True):
            parts[group.fit] += [(group, part) for part in found]
    return [
        Fit(_assembled(points, yes, known, [part for _, part in own]), own, None if fit else folds)
        for fit, (yes, known, own) in enumerate(zip(told, trainings, parts, strict=True))
    ]


def _sums(points: Rows, groups: list[Group]) -> dict[Group, Moments]:
    """Take each group's moments. Groups with the same labels share the rows they have in common."""
    alike: dict[bytes, list[Group]] = {}
    for group in groups:
        alike.setdefault(group.positive.tobytes(), []).append(group)
    parts = [(np.array([g.mask for g in same]), same[0].positive) for same in alike.values()]
    return dict(zip(chain(*alike.values()), moments_of(points, parts), strict=True))


def _family(
    points: Rows, groups: list[Group], moments: Moments | None, folds: Ints | None, seed: int
) -> Family:
    """Read the groups' rows. A group that has `moments` is alone, and is sampled."""
    if moments:
        rows, mass = groups[0].sample(points.most_at_once, seed)
    else:
        everyone = np.bitwise_or.reduce([group.mask for group in groups])
        # The kernel is rid of its last rows most cheaply.
        fewest = min(groups, key=lambda group: group.size).mask
        rows, mass = np.append(bits.members(fewest), bits.members(everyone & ~fewest)), None
    subsets = []
    for group in groups:
        places = np.flatnonzero(bits.at(group.mask[None], rows))
        own = rows[places]
        own_folds = None if folds is None or group.fit else folds[own]
        ranks = None if group.ranks is None else group.ranks[own, None]
        positive = bits.at(group.positive, own)
        subsets.append(Subset(places, group.columns, positive, own_folds, ranks))
    return Family(rows, points[rows].read(), subsets, mass, moments)


def _assembled(points: Rows, positive: Bits, known: Bits, parts: list[Solved]) -> Probes:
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
