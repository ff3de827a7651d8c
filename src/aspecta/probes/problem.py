"""What a solver is given: aspects that share their labelled members, or a sample of those."""

from dataclasses import dataclass, replace

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.probes.moments import Moments
from aspecta.probes.shared_kernel import SharedKernel


@dataclass(frozen=True, eq=False)
class Problem:
    points: Floats
    """Centred, and scaled to a variance of about 1."""
    positive: Bools
    seed: int
    mass: Floats | None = None
    """If the rows are a sample, how many members each stands for."""
    moments: Moments | None = None
    """If the rows are a sample, those of all the members, standardised alike."""
    folds: Ints | None = None
    """Each row's fold, if the probes are to be measured on these rows."""
    within: tuple[SharedKernel, Ints] | None = None
    """A kernel of more members that other problems use too, and these rows' places in it."""
    ranks: Floats | None = None
    """If the one aspect is a number, a column of its `standard_ranks`. They are what is learnt,
    so that no outlier can pull the fit; `positive` then only serves the probabilities."""

    @property
    def targets(self) -> Floats:
        return signs(self.positive) if self.ranks is None else self.ranks


def signs(positive: Bools) -> Floats:
    """Labels as the regression targets +1 and -1."""
    return positive.astype(np.float32) * 2 - 1


def standardised(rows: Floats, moments: Moments | None = None) -> tuple[Floats, Floats, Floats]:
    """The rows at mean 0 and variance 1, and the centre and scale that made them so.

    With `moments`, the mean and variance are theirs.
    """
    centre = rows.mean(axis=0, dtype=np.float64) if moments is None else moments.centre
    centre = centre.astype(np.promote_types(rows.dtype, np.float32))
    points = (rows - centre).astype(np.float32, copy=False)
    if moments is None:
        spread = np.sqrt(np.einsum("ij,ij->j", points, points, dtype=np.float64) / len(points))
    else:
        spread = np.sqrt(np.diag(moments.gram).clip(0) / moments.size)
    # A dimension that varies only by rounding must not be blown up to unit variance.
    varies = spread > np.maximum(4 * np.finfo(centre.dtype).eps * np.abs(centre), 1e-30)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies).astype(np.float32)
    return np.multiply(points, scale, out=points), centre, scale


def scaled(moments: Moments, scale: Floats) -> Moments:
    """The moments of the standardised vectors."""
    return replace(
        moments,
        centre=np.zeros_like(moments.centre),
        gram=moments.gram * scale * scale[:, None],
        cross=moments.cross * scale[:, None],
    )
