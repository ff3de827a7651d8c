import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from sklearn.neighbors import NearestNeighbors

from aspecta.stats.agreement import auc, confusion, fisher_tail, kappa, kappa_interval
from aspecta.stats.neighbours import nearest
from aspecta.stats.simtop import simtop

seeds = st.integers(0, 10_000)


@given(seeds)
def test_kappa_and_auc_match_scikit_learn_on_the_counted_rows(seed):
    rng = np.random.default_rng(seed)
    truth, counted = rng.random((2, 80, 1)) < np.array([0.3, 0.8])[:, None, None]
    scores = (truth + rng.normal(size=truth.shape)).round(1)  # with ties
    assert kappa(confusion(truth, scores > 0.5, counted))[0] == pytest.approx(
        cohen_kappa_score(truth[counted], scores[counted] > 0.5)
    )
    assert auc(truth, scores, counted)[0] == pytest.approx(
        roc_auc_score(truth[counted], scores[counted])
    )


def test_one_sided_truth_cannot_be_measured():
    truth = np.ones((5, 1), bool)
    assert np.isnan(kappa(confusion(truth, truth, truth))[0])
    assert np.isnan(auc(truth, np.zeros((5, 1)), truth)[0])


@pytest.mark.parametrize("cells", [(0.2, 0.05, 0.05, 0.7), (0.02, 0.01, 0.01, 0.96)])
def test_the_interval_covers_the_true_kappa(cells):
    tables = np.random.default_rng(0).multinomial(300, cells, size=1000).T
    low, high = kappa_interval(tables, seed=0)
    truth = kappa(np.array(cells))
    assert 0.92 < np.mean((low <= truth) & (truth <= high)) < 0.99


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5])
def test_guessing_rarely_clears_zero(share):
    cells = np.outer([share, 1 - share], [share, 1 - share]).ravel()
    low, _ = kappa_interval(np.random.default_rng(0).multinomial(250, cells, size=2000).T, seed=0)
    assert np.mean(low > 0) < 0.035  # 0.025, and three standard errors


@pytest.mark.parametrize("k", [3, 40])
@pytest.mark.parametrize("distance", ["euclidean", "cosine"])
def test_neighbours_match_scikit_learn(k, distance):
    points = np.random.default_rng(0).normal(size=(300, 6)) + 2
    expected = NearestNeighbors(n_neighbors=k, metric=distance).fit(points).kneighbors()[1]
    # float32 may swap two neighbours that are all but tied.
    assert (nearest(points, np.arange(300), k, distance) == expected).mean() > 0.995


@given(st.lists(st.integers(0, 10), min_size=4, max_size=4))
def test_fishers_tail_matches_scipy(cells):
    expected = fisher_exact(np.reshape(cells, (2, 2)), alternative="greater").pvalue
    assert fisher_tail(*cells) == pytest.approx(expected)


def test_simtop_judges_pairs_on_what_is_known_of_both():
    labels = np.array([[1, 0, 1], [1, 0, -1], [1, 1, 0], [0, 0, 0], [-1, -1, -1]])
    scores = simtop(labels == 1, labels >= 0, np.array([0]), np.array([[1, 2, 3, 4]]))
    assert scores == pytest.approx({"equal": 1 / 3, "shared": 2 / 3, "graded": (1 + 1 / 3) / 3})


@pytest.mark.parametrize("hits", [100, 8000, 8150])
def test_fishers_tail_holds_for_large_tables(hits):
    cells = [hits, 20_000 - hits, 32_000 - hits, 28_000 + hits]
    expected = fisher_exact(np.reshape(cells, (2, 2)), alternative="greater").pvalue
    assert fisher_tail(*cells) == pytest.approx(expected)
