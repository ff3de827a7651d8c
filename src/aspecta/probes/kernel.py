"""The kernel probe: a least-squares SVM with the RBF kernel, and its leave-one-out scores.

A small group is solved exactly. A large one is solved on landmarks (Nyström), in blocks of rows,
so that time is linear in its size.
"""

import numpy as np

from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, Ints, row_blocks, strided
from aspecta.probes import linear
from aspecta.probes.problem import Problem
from aspecta.probes.rbf import Rbf
from aspecta.probes.shared_kernel import PENALTY, SharedKernel
from aspecta.probes.solution import Solution, Uncalibrated, best_of, calibrated
from aspecta.probes.triangular import invert_cholesky, times_transposed

WIDTHS = (0.5, 0.1)
"""γ times the dimension. The second, smoother one is tried only on small groups, which need it."""
MOST_TUNED = 1000
_ROW_BYTES = 8192  # of one row of similarities, roughly
_SKETCHED = 256


def solve(problem: Problem) -> list[Solution]:
    return best_of(at_each_width(problem), problem)


def at_each_width(problem: Problem, linear_fit: Solution | None = None) -> list[Solution]:
    """Solve all aspects at each width. A large group needs the linear probe, if it is at hand."""
    points, targets = problem.points, problem.targets
    size, dim = points.shape
    landmarks: Ints = np.arange(size)
    if size > sizes().exact_kernel_members:
        scores = (linear_fit or linear.solve(problem)[0]).left_out
        pilot = scores + (targets - scores).mean(axis=0)  # as it was before its threshold moved
        landmarks = _hard_cases(pilot, targets, sizes().landmarks, problem.seed)

    def at_width(gamma: float) -> Solution:
        if size > sizes().exact_kernel_members:
            model = on_landmarks(points, targets, gamma, landmarks)
        else:
            kernel, rows = problem.within or (SharedKernel(points), landmarks)
            bias = targets.mean(axis=0)
            weights, residuals = kernel.solve(rows, targets - bias, gamma)
            model = Uncalibrated(weights, bias, targets - residuals)
        return calibrated("kernel", model, problem, landmarks=landmarks, gamma=gamma)

    return [at_width(width / dim) for width in WIDTHS[: None if size <= MOST_TUNED else 1]]


def _hard_cases(pilot: Floats, targets: Floats, count: int, seed: int) -> Ints:
    """Draw landmarks where the linear probe errs, as an SVM's support vectors would lie."""
    losses = np.maximum(0, 1 - targets * pilot) ** 2
    need = np.sqrt(losses @ (losses.sum(axis=0) + 1e-9) ** -0.5) + 1e-9
    race = np.random.default_rng(seed).exponential(size=len(need)) / need
    return np.sort(np.argpartition(race, count)[:count])


def on_landmarks(points: Floats, targets: Floats, gamma: float, landmarks: Ints) -> Uncalibrated:
    """Fit the kernel through these rows alone (Nyström), in blocks of rows."""
    anchors = points[landmarks]
    rbf = Rbf(anchors, gamma)
    step = matrices.rows_per_block(_ROW_BYTES)
    blocks = row_blocks(len(points), step)
    # Centring removes the one huge eigenvalue, which would use up float32's digits.
    centre = rbf(strided(points, step)).mean(axis=0)
    mean = targets.mean(axis=0)

    def features(block: slice) -> Floats:
        similarities = rbf(points[block])
        return np.subtract(similarities, centre, out=similarities)

    system = np.float32(PENALTY) * rbf(anchors)
    moments = np.zeros((len(anchors), len(mean)), dtype=np.float32)
    for block in blocks:
        rows = features(block)
        system += rows.T @ rows
        moments += rows.T @ (targets[block] - mean)
    factor = _steady_factor(system)
    weights = factor.T @ (factor @ moments)

    variances = np.einsum("ij,ij->j", factor, factor)
    sketch = _sketch(factor) if len(points) > sizes().exact_leverage_members else None
    left_out = np.empty_like(targets)
    for block in blocks:
        rows = features(block)
        residuals = targets[block] - mean - rows @ weights
        whitened = times_transposed(rows, factor) if sketch is None else rows @ sketch
        leverage = np.vecdot(whitened, whitened)
        # A landmark was chosen for its label, so leaving it out must drop its feature too.
        own = slice(*np.searchsorted(landmarks, [block.start, block.stop]))
        at = landmarks[own] - block.start
        exact = whitened[at] if sketch is None else times_transposed(rows[at], factor)
        pull = np.einsum("ij,ji->i", exact, factor[:, own])
        residuals[at] += (pull / variances[own])[:, None] * weights[own]
        leverage[at] = np.vecdot(exact, exact) - pull**2 / variances[own]
        left_out[block] = targets[block] - residuals / np.maximum(1 - leverage, 1e-3)[:, None]
    return Uncalibrated(weights, mean - centre @ weights, left_out)


def _sketch(factor: Floats) -> Floats:
    """A random projection that keeps each row's leverage to about a tenth, at a fifth of the cost.

    Among so many rows a leverage is small, and that error moves a score by under a hundredth.
    """
    signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (_SKETCHED, len(factor)))
    return (signs @ factor).T / np.float32(_SKETCHED**0.5)


def _steady_factor(system: Floats) -> Floats:
    """Landmarks that nearly coincide make the system singular; lift it just clear of rounding."""
    lift = 1e-7 * np.trace(system)
    while True:
        lifted = system.copy()
        lifted.flat[:: len(system) + 1] += lift
        try:
            return invert_cholesky(lifted)
        except np.linalg.LinAlgError:
            if lift > np.trace(system):
                raise
            lift *= 10
