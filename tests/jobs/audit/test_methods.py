"""Each method against an independent reference."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs.audit.planted import table
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from aspecta.data.graph import build_graph
from aspecta.jobs.audit.baselines import ridge_weights, sdtype_scores
from aspecta.jobs.audit.classification import verdict
from aspecta.jobs.audit.classifiers import CLASSIFIERS
from aspecta.jobs.audit.clustering import CLUSTERERS, PointSet
from aspecta.jobs.audit.features import Features
from aspecta.jobs.audit.tables import BEATS, MATCHES
from aspecta.stats.f1 import bootstrap_f1
from aspecta.stats.intervals import percentile_interval


def curved_problem():
    """Overlapping classes, two of which no line can separate."""
    points = np.random.default_rng(0).standard_normal((1600, 6)).astype(np.float32)
    x, y, z = points[:, :3].T
    truth = np.column_stack([x * y > 0, np.abs(z) > 1, x + z > 0.5])
    return points[:600], truth[:600], points[600:], truth[600:]


@pytest.mark.parametrize(
    ("method", "reference", "tolerance"),
    [
        # Two seeds of the reference itself differ by up to .02.
        ("mlp", MLPClassifier(max_iter=1000, random_state=0), 0.02),
        ("forest", RandomForestClassifier(random_state=0), 0.02),
        ("knn", KNeighborsClassifier(), 0),
    ],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_classifiers_score_as_scikit_learn_does(method, reference, tolerance):
    train, truth, test, wanted = curved_problem()
    found = CLASSIFIERS[method](train, truth, test, 0)
    expected = reference.fit(train, truth).predict(test)
    own, other = (f1_score(wanted, each, average="weighted") for each in (found, expected))
    assert own == pytest.approx(other, abs=tolerance)
    assert (found == expected).mean() > 0.96
    shuffled = np.random.default_rng(0).permutation(truth)
    assert f1_score(wanted, CLASSIFIERS[method](train, shuffled, test, 0), average="weighted") < 0.5


@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 9))
def test_the_forest_recalls_well_separated_classes_of_any_shape(seed, each, dim):
    classes = np.repeat([0, 1, 2], each + 7)
    points = np.random.default_rng(seed).random((len(classes), dim)) + 2 * classes[:, None]
    truth = np.eye(3, dtype=bool)[classes]
    found = CLASSIFIERS["forest"](points.astype("f"), truth, points.astype("f"), seed)
    assert (found == truth).all()


@pytest.mark.parametrize(
    ("method", "reference"),
    [
        ("kmeans", cluster.KMeans(4, random_state=0)),
        ("ward", cluster.AgglomerativeClustering(4)),
        ("spectral", cluster.SpectralClustering(4, affinity="nearest_neighbors", random_state=0)),
        ("optics", cluster.OPTICS(min_samples=2)),
    ],
)
def test_clusterings_from_shared_distances_are_scikit_learns(method, reference):
    points = make_blobs(300, 8, centers=4, cluster_std=5, random_state=0)[0].astype(np.float32)
    found = CLUSTERERS[method](PointSet(points + 100), 4, 0)
    assert adjusted_rand_score(found, reference.fit_predict(points)) > 0.98


@given(st.integers(0, 999), st.integers(3, 60), st.integers(1, 6))
def test_wards_clusters_are_scipys_and_survive_ties(seed, size, dim):
    points = np.random.default_rng(seed).standard_normal((size, dim)).astype(np.float32)
    k = 2 + seed % min(size - 2, 5)
    expected = fcluster(linkage(points, "ward"), k, "maxclust")
    assert adjusted_rand_score(CLUSTERERS["ward"](PointSet(points), k, 0), expected) == 1
    assert len(set(CLUSTERERS["ward"](PointSet(points.round()), k, 0))) == k


_ON_NOISE = """
import numpy as np
from aspecta.jobs.audit import forest, mlp
rng = np.random.default_rng(0)
train, test = np.split(rng.standard_normal((5300, 8), dtype=np.float32), [300])
truth = rng.random((300, 3)) < 0.5
print([np.packbits(each.predict(train, truth, test, 0)).tolist() for each in (forest, mlp)])
"""


def test_the_run_that_compiles_gives_what_later_runs_do(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    first, second = (subprocess.check_output([sys.executable, "-c", _ON_NOISE]) for _ in "ab")
    assert any(tmp_path.rglob("*.nbc"))
    assert first == second


def test_sdtype_gives_the_worked_case():
    facts = "a wrote b1,a wrote b2,a bornIn c,p bornIn c,x wrote b1,x wrote b3,x bornIn c"
    graph = build_graph(table([fact.split() for fact in facts.split(",")], "head relation tail"))
    features = Features.of(graph, graph.split == 0, np.arange(7)).relations
    truth = np.array([[id_ == "a", id_ == "p"] for id_ in graph.entities])
    scores = sdtype_scores(features, truth, features)[graph.entities.index("x")]
    expected = [float(Fraction(1039, 2334)), float(Fraction(128, 1167))]
    assert scores == pytest.approx(expected, abs=1e-14)


def test_sdtype_falls_back_on_the_base_rate():
    train, test = sparse.csr_array([[1, 0], [1, 0], [0, 0]]), sparse.csr_array([[0, 1], [0, 0]])
    assert sdtype_scores(train, np.array([[True], [True], [False]]), test) == pytest.approx(2 / 3)


def test_sparse_ridge_is_scikit_learns_on_each_columns_own_rows():
    rng = np.random.default_rng(0)
    features = sparse.csr_array(rng.random((80, 200)) * (rng.random((80, 200)) < 0.05))
    targets, fitted = rng.standard_normal((80, 2)), rng.random((80, 2)) < 0.7
    weights = ridge_weights(features, targets, fitted)
    for own, target, rows in zip(weights.T, targets.T, fitted.T, strict=True):
        exact = Ridge(fit_intercept=False).fit(features.toarray()[rows], target[rows]).coef_
        assert np.linalg.norm(own - exact) < 0.02 * np.linalg.norm(exact)  # it stops at 1%


@given(st.integers(0, 999))
def test_f1_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    truth, called = rng.random((2, 60, 3)) < 0.4
    tested = rng.random(60) < 0.8
    [f1] = bootstrap_f1(truth, tested.astype(int), (called & tested[:, None])[None], seed)
    value, low, high = percentile_interval(f1.weighted)
    assert value == pytest.approx(f1_score(truth[tested], called[tested], average="weighted"))
    assert f1.by_class[0] == pytest.approx(f1_score(truth[tested], called[tested], average=None))
    assert low <= value <= high


@pytest.mark.parametrize(("mistakes", "expected"), [(1, MATCHES), (3, MATCHES), (8, BEATS)])
def test_a_few_mistakes_settle_no_verdict(mistakes, expected):
    """A two-sided sign test needs six."""
    truth = np.arange(100)[:, None] < 20
    worse = truth & (np.arange(100)[:, None] >= mistakes)
    own, other = bootstrap_f1(truth, np.ones(100, int), np.stack([truth, worse]), 0)
    assert verdict(*percentile_interval(own.weighted - other.weighted)) == expected
    assert percentile_interval(own.weighted)[1] < 0.97


def test_intervals_cover_the_true_f1_and_repeats_do_not_narrow_them():
    rng, once, covered = np.random.default_rng(0), np.ones(300, int), 0
    for seed in range(200):
        truth = rng.random((300, 1)) < 0.5
        called = (truth ^ (rng.random((300, 1)) < 0.2))[None].astype(int)
        _, low, high = percentile_interval(bootstrap_f1(truth, once, called, seed)[0].weighted)
        covered += low <= 0.8 <= high
    assert 180 <= covered < 200
    tenfold = percentile_interval(bootstrap_f1(truth, 10 * once, 10 * called, seed)[0].weighted)
    assert tenfold[1:] == pytest.approx((low, high), abs=1e-5)
