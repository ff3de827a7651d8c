"""How often each interval holds the truth, in simulation. 95% of 200 is 190, give or take 3."""

import numpy as np
import pytest

from aspecta import Vectors
from aspecta.jobs.audit import health
from aspecta.stats import intervals

RUNS, ENOUGH = 200, 180


def ends(rows, name):
    return np.array([[row[name + end] for end in ("", "_low", "_high")] for row in rows]).T


def held(rows, name, truth):
    _, low, high = ends(rows, name)
    return np.count_nonzero((low <= truth) & (truth <= high))


@pytest.mark.parametrize("rate", [0.0005, 0.3, 0.9995])
def test_an_overlaps_interval_holds_its_mean(rate):
    draws = np.random.default_rng(0).binomial(3, rate, (RUNS, 1000)) / 3
    rows = [intervals.with_ends("overlap", intervals.mean_share(shares)) for shares in draws]
    assert held(rows, "overlap", rate) >= ENOUGH
    assert held(rows, "overlap", abs(rate - 0.05)) < 20


@pytest.mark.parametrize(("dim", "decay", "size"), [(12, 0.8, 200), (12, 1, 1500), (120, 1, 100)])
def test_health_intervals_hold_the_figures_of_all_rows(dim, decay, size):
    noise = np.random.default_rng(0).standard_normal((3000, dim))
    vectors = Vectors(range(3000), (noise * decay ** np.arange(dim) + 0.3).astype("f"))
    units = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    covariance = np.cov(vectors.matrix.T)
    spectrum = np.linalg.eigvalsh(covariance)
    truths = {
        "mean_cosine": ((units @ units.T).sum(dtype=float) - 3000) / (3000 * 2999),
        "effective_dim": spectrum.sum() ** 2 / np.square(spectrum).sum(),
        "top_dimension_share": covariance.diagonal().max() / covariance.trace(),
    }
    whole = [health.spread_task(vectors, 0).work()]
    rows = [health.spread_task(vectors, seed, size).work() for seed in range(RUNS)]
    assert (whole[0]["sampled"], rows[0]["sampled"]) == (3000, size)
    for name, truth in truths.items():
        assert ends(whole, name) == pytest.approx(truth, rel=1e-4)
        assert held(rows, name, truth) >= ENOUGH
        assert held(rows, name, 2 * truth) < ENOUGH
