"""95% intervals for the figures that are measured on a sample."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import ndtri, xlogy

from aspecta.arrays import Floats, Ints

Estimate = tuple[float, float, float]
"""A measured value, and the two ends of its interval."""
_TAIL, _Z = 0.025, 1.96
_RULE_OF_THREE = 3  # what is absent from n draws has a share under 3 / n, with 95% confidence
_PSEUDO_MEMBERS = 2


def with_ends(name: str, estimate: Estimate) -> dict[str, float]:
    """Return an estimate as the columns `name`, `name_low` and `name_high`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def with_margin(value: float, margin: float, least: float = 0) -> Estimate:
    """Put a margin around a score, without leaving the range from `least` to 1."""
    return value, min(value, max(value - margin, least)), max(value, min(value + margin, 1))


def mean_share(shares: Floats) -> Estimate:
    """Estimate a mean by the normal interval, widened where nearly all shares are 0 or all 1."""
    mean, low, high = with_margin(
        float(shares.mean()), float(_Z * shares.std() / len(shares) ** 0.5)
    )
    missed = min(_RULE_OF_THREE / len(shares), 1)
    return mean, min(low, 1 - missed), max(high, missed)


def jackknife(
    value: float, without: Floats, sampled: float, least: float, largest_of: int = 1
) -> Estimate:
    """Estimate the whole population's figure, which lies between `least` and 1.

    Args:
        without: The sample's figure without each of its members in turn.
        sampled: The share of the population that is in the sample.
        largest_of: How many figures `value` was picked from, for Bonferroni's correction.
    """
    if sampled == 1 or len(without) < 2:
        return (value, value, value) if sampled == 1 else (value, least, 1)
    weight = (len(without) - 1) * (1 - sampled)
    centre = value - weight * float(without.mean() - value)
    margin = float(-ndtri(_TAIL / largest_of) * np.sqrt(weight * without.var()))
    low, high = np.clip([centre - margin, centre + margin], least, 1).tolist()
    return value, min(low, value), max(high, value)


def agreement_margins(table: Ints) -> Floats:
    """Return the margins of NMI and ARI, from a table of classes × clusters.

    A jackknife over the members, with the clusters held fixed. Two imagined members, spread over
    all cells, keep a sample without a mistake from being certain.
    """
    size, filled = table.sum(), table > 0
    without = _agreements(table, -1)[:, filled]
    without -= np.average(without, axis=1, weights=table[filled], keepdims=True)
    imagined = np.square(_agreements(table, 1) - _agreements(table, 0)).mean(axis=(1, 2))
    return _Z * np.sqrt(without**2 @ table[filled] * (size - 1) / size + _PSEUDO_MEMBERS * imagined)


def _agreements(table: Ints, step: int) -> Floats:
    """Return NMI and ARI (2 × classes × clusters) after adding `step` members to each cell."""
    cells, rows, columns, whole = _sums(table, step, lambda n: xlogy(n, n))
    nmi = 2 * (cells - rows - columns + whole) / np.maximum(2 * whole - rows - columns, 1e-6)
    cells, rows, columns, whole = _sums(table, step, lambda n: n * (n - 1))
    expected = rows * columns / whole
    return np.stack([nmi, (cells - expected) / np.maximum((rows + columns) / 2 - expected, 1e-6)])


def _sums(table: Ints, step: int, term: Callable[[Floats], Floats]) -> Iterator[Floats]:
    """Sum `term` over the cells, the rows, the columns and the whole, after each cell's step."""
    for axis in ((), 1, 0, None):
        counts = table.sum(axis, np.float64, keepdims=True)
        yield term(counts).sum() - term(counts) + term(np.maximum(counts + step, 0))
