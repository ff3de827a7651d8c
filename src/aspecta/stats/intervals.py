"""95% intervals for the figures that are measured on a sample."""

from statistics import NormalDist

import numpy as np

from aspecta.compute.arrays import Floats

Estimate = tuple[float, float, float]
"""A measured value, and the two ends of its interval."""
TAIL, Z = 0.025, 1.96
_RULE_OF_THREE = 3  # what is absent from n draws has a share under 3 / n, with 95% confidence


def with_ends(name: str, estimate: Estimate) -> dict[str, float]:
    """Return an estimate as the columns `name`, `name_low` and `name_high`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))


def with_margin(value: float, margin: float, least: float = 0.0) -> Estimate:
    """Put a margin around a score, without leaving the range from `least` to 1."""
    return value, min(value, max(value - margin, least)), max(value, min(value + margin, 1.0))


def mean_share(shares: Floats) -> Estimate:
    """Estimate a mean by the normal interval, widened where nearly all shares are 0 or all 1."""
    mean, low, high = with_margin(
        float(shares.mean()), float(Z * shares.std() / len(shares) ** 0.5)
    )
    missed = min(_RULE_OF_THREE / len(shares), 1.0)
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
        return (value, value, value) if sampled == 1 else (value, least, 1.0)
    weight = (len(without) - 1) * (1 - sampled)
    centre = value - weight * float(without.mean() - value)
    margin = float(-NormalDist().inv_cdf(TAIL / largest_of) * np.sqrt(weight * without.var()))
    low, high = np.clip([centre - margin, centre + margin], least, 1).tolist()
    return value, min(low, value), max(high, value)


def percentile_interval(draws: Floats) -> Estimate:
    """Return the measured value `draws[0]`, with the central 95% of the other, resampled draws."""
    low, high = np.quantile(draws[1:], [TAIL, 1 - TAIL])
    return float(draws[0]), float(min(low, draws[0])), float(max(high, draws[0]))


def mean_and_interval(pairs: Floats) -> tuple[float | None, list[float] | None]:
    """The mean of the judged pairs, and its 95% interval over the drawing of the queries."""
    totals, counts = np.nansum(pairs, axis=1), np.count_nonzero(~np.isnan(pairs), axis=1)
    if not counts.any():
        return None, None
    mean = float(totals.sum() / counts.sum())
    margin = Z * float(np.linalg.norm(totals - mean * counts) / counts.sum())
    return mean, [max(0.0, mean - margin), min(1.0, mean + margin)]


def wilson_interval(share: float, trials: int) -> list[float]:
    """Return Wilson's interval for a share of independent trials."""
    pull = Z**2 / trials
    half = (pull * (share * (1 - share) + pull / 4)) ** 0.5
    return [min(max((share + pull / 2 + side * half) / (1 + pull), 0.0), 1.0) for side in (-1, 1)]
