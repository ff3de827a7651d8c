"""F1 over repeated splits, with a bootstrap over entities that keeps comparisons paired."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints

_DRAWS, _DRAWS_AT_ONCE = 1000, 50
_PRIOR = 0.5  # Jeffreys


@dataclass(frozen=True, eq=False)
class F1:
    """Row 0 is what was measured, and each other row a bootstrap draw. NaN where untested."""

    by_class: Floats
    weighted: Floats
    """The mean over the classes, by their support."""


def bootstrap_f1(
    truth: Bools, tested: Ints, called: Ints, seed: int, sides: Sequence[int] | None = None
) -> list[F1]:
    """The F1 of several classifiers, all on the same draws.

    Args:
        truth: Entities × classes.
        tested: How often each entity was in a test set. An entity is drawn whole, so repeats
            cannot make an interval narrower than the data allow.
        called: Classifiers × entities × classes: in how many of those tests it was given the class.
        sides: For each classifier, 0 or 1: its side of the comparisons that will be made. A
            classifier's draws depend on its side, and not on which others are scored with it.
            By default, each is a side of its own.
    """
    rng, rows = np.random.default_rng(seed), np.flatnonzero(tested)
    truth, called = truth[rows], called[:, rows].astype(np.float32)
    counts = np.concatenate([(truth * tested[rows, None])[None], called, called * truth], dtype="f")
    sums: list[Floats] = [counts.sum(axis=1, dtype=np.float64)[:, None]]
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        # Rubin's weights never drop a rare class from a draw.
        weights = rng.standard_exponential((_DRAWS_AT_ONCE, len(rows)), dtype=np.float32)
        sums.append(weights @ counts)
    [support], said, hits = np.split(np.concatenate(sums, axis=1), [1, 1 + len(called)])
    errors = support + said - 2 * hits
    # Half a case more of each outcome, drawn anew for each side. Without it, a few test
    # cases that are all right would be certain, and one mistake would settle a comparison.
    sides = range(len(called)) if sides is None else sides
    shape = (max(sides) + 1, 3, *hits.shape[1:])
    extra = rng.standard_gamma(_PRIOR, shape)[sides, :, 1:].swapaxes(0, 1) * tested[rows].mean()
    hits[:, 1:] += extra[0]
    errors[:, 1:] += extra[1] + extra[2]
    with np.errstate(invalid="ignore"):
        by_class = np.where(support > 0, 2 * hits / (2 * hits + errors), np.nan)
    weighted = np.nansum(by_class * support, axis=2) / support.sum(axis=1)
    return [F1(*pair) for pair in zip(by_class, weighted, strict=True)]
