import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import cohen_kappa_score, make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from aspecta import AspectProbe, InputError
from aspecta.compute.rows import Rows
from aspecta.probes import linear, svm
from aspecta.probes.fitting import SOLVERS
from aspecta.probes.leace import Concept, Eraser
from aspecta.probes.shared_kernel import PENALTY, SharedKernel
from aspecta.probes.thresholds import calibrate
from aspecta.probes.triangular import invert_cholesky


def planted(size, dim=10, seed=0):
    """Vectors, a linear aspect, and a ring that no plane can separate."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(size, dim))
    labels = np.column_stack([points[:, 0] + points[:, 1] > 0.8, np.hypot(*points[:, 2:4].T) > 1.2])
    return (points * rng.uniform(0.1, 30, dim) + 50).astype(np.float32), labels


def held_out_kappas(probe, points, labels):
    half = len(points) // 2
    predicted = AspectProbe(probe).fit(points[:half], labels[:half]).predict(points[half:])
    return list(map(cohen_kappa_score, labels[half:].T, predicted.T, strict=True))


@pytest.mark.parametrize("probe", SOLVERS)
def test_a_planted_aspect_is_recovered_and_shuffled_labels_or_noise_are_not(probe):
    points, labels = planted(800)
    rng = np.random.default_rng(1)
    labels = np.column_stack([labels[:, 0], rng.permutation(labels[:, 0])])
    real, shuffled = held_out_kappas(probe, points, labels)
    [noise] = held_out_kappas(probe, rng.normal(size=points.shape), labels[:, :1])
    assert real > 0.8
    assert max(abs(shuffled), abs(noise)) < 0.15  # three standard errors


def test_auto_takes_the_kernel_only_where_it_is_better():
    points, labels = planted(1600, dim=6)
    assert AspectProbe().fit(points, labels).probes_.kinds[1] == "kernel"
    assert held_out_kappas("auto", points, labels)[1] > 0.75
    assert held_out_kappas("linear", points, labels)[1] < 0.15
    wide, wide_labels = planted(300, dim=100)
    wide[:, 0] = wide_labels[:, 0] * 100 + wide[:, 5]
    assert AspectProbe().fit(wide, wide_labels[:, 0]).probes_.kinds == ("linear",)


@pytest.mark.parametrize("shape", [(200, 12), (30, 70)])
def test_ridge_matches_scikit_learn_with_its_leave_one_out_scores(shape):
    points, labels = planted(*shape)
    points, targets = scale(points.astype(float)), labels * 2.0 - 1
    weights, bias, left_out, _ = linear.ridge(points.astype("f4"), targets.astype("f4"))
    model = RidgeCV(linear.PENALTIES * shape[1], alpha_per_target=True, store_cv_results=True)
    model.fit(points, targets)
    np.testing.assert_allclose(points @ weights + bias, model.predict(points), atol=2e-3)
    errors = model.cv_results_.mean(axis=0).min(axis=1)
    np.testing.assert_allclose(np.square(left_out - targets).mean(axis=0), errors, rtol=5e-3)


@pytest.mark.parametrize("rows", [np.arange(600), np.arange(480), np.arange(600)[::-1][::2]])
def test_the_exact_kernel_of_any_subset_matches_scikit_learn_with_one_row_left_out(rows):
    points, labels = planted(600)
    points, targets = scale(points.astype(float)), labels[rows, 1] * 2.0 - 1
    shared = SharedKernel(points.astype("f4"))
    weights, residuals = shared.solve(rows, targets[:, None].astype("f4"), 0.05)
    model, points = KernelRidge(alpha=PENALTY, kernel="rbf", gamma=0.05), points[rows]
    np.testing.assert_allclose(weights[:, 0], model.fit(points, targets).dual_coef_, atol=1e-2)
    without_first = model.fit(points[1:], targets[1:]).predict(points[:1])
    assert targets[0] - residuals[0, 0] == pytest.approx(without_first[0], abs=2e-3)


@pytest.mark.parametrize("dim", [4, 20])
def test_landmarks_come_near_the_exact_solution_and_do_not_flatter_noise(dim, resize):
    points, labels = planted(3000, dim)
    labels = np.column_stack([labels, np.random.default_rng(1).random(3000) < 0.2])
    exact = held_out_kappas("kernel", points, labels)
    resize(exact_kernel_members=600, landmarks=500, block_bytes=400 << 13)
    np.testing.assert_allclose(held_out_kappas("kernel", points, labels)[:2], exact[:2], atol=0.08)
    left_out = AspectProbe("kernel").fit(points, labels).left_out_
    assert abs(roc_auc_score(labels[:, 2], left_out[:, 2]) - 0.5) < 0.05


def test_svm_rbf_is_the_reference_procedure():
    points, labels = planted(300)
    search = GridSearchCV(
        SVC(class_weight="balanced"), {"C": svm.RBF_COSTS}, scoring=make_scorer(cohen_kappa_score)
    )
    reference = make_pipeline(StandardScaler(), search).fit(points[:200], labels[:200, 1])
    ours = AspectProbe("svm-rbf").fit(points[:200], labels[:200, 1]).transform(points[200:])
    np.testing.assert_allclose(ours[:, 0], reference.decision_function(points[200:]), atol=5e-3)


@pytest.mark.parametrize("probe", ["linear", "kernel"])
def test_unknown_rows_take_no_part_and_aspects_do_not_affect_each_other(probe):
    points, labels = planted(300)
    partial = labels.astype(float)
    partial[200:, 0] = np.nan
    together = AspectProbe(probe).fit(points, partial).transform(points)
    alone = AspectProbe(probe).fit(points[:200], labels[:200, 0]).transform(points)
    np.testing.assert_allclose(together[:, 0], alone[:, 0], atol=1e-3)


def test_probabilities_are_calibrated_on_new_entities():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(8000, 5))
    chance = 1 / (1 + np.exp(1.5 - 2 * points[:, 0]))
    probe = AspectProbe("linear").fit(points[:4000], rng.random(4000) < chance[:4000])
    assert np.abs(probe.predict_proba(points[4000:])[:, 0] - chance[4000:]).mean() < 0.02


def test_platt_scaling_matches_logistic_regression():
    rng = np.random.default_rng(0)
    positive = rng.random((5000, 1)) < 0.05
    scores = (0.3 * positive + 0.1 * rng.normal(size=positive.shape)).astype("f4")
    model = LogisticRegression(C=1e9, tol=1e-8).fit(scores, positive[:, 0])
    expected = [model.coef_[0, 0], model.intercept_[0]]
    np.testing.assert_allclose(np.ravel(calibrate(scores, positive)[:2]), expected, rtol=0.04)


@given(
    st.integers(2, 12), st.integers(1, 5), st.integers(0, 999), st.sampled_from(["auto", "kernel"])
)
def test_degenerate_input_gives_finite_coordinates(size, dim, seed, probe):
    rng = np.random.default_rng(seed)
    points = rng.integers(2, size=(size, dim)) * rng.choice([1e-12, 1.0, 1e12])
    labels = rng.choice([0, 1, np.nan], size=(size, 3))
    with np.errstate(all="raise", under="ignore"):
        fitted = AspectProbe(probe).fit(points, labels)
        assert np.isfinite(fitted.transform(points)).all()
        assert np.isfinite(fitted.predict_proba(points)).all()


def test_it_works_in_a_pipeline_and_refuses_other_labels():
    points, labels = planted(200)
    pipeline = clone(make_pipeline(AspectProbe("linear"), LogisticRegression()))
    assert pipeline.fit(points, labels[:, 0]).score(points, labels[:, 0]) > 0.9
    with pytest.raises(InputError, match="only 0, 1"):
        AspectProbe().fit(points, labels * 2 - 1)
    with pytest.raises(InputError, match="Choose one of auto"):
        AspectProbe("tree").fit(points, labels)


@pytest.mark.parametrize("size", [1, 49, 600])
def test_inverse_cholesky_factor(size):
    root = np.random.default_rng(0).normal(size=(size, size))
    matrix = root @ root.T + np.eye(size)
    expected = np.linalg.inv(np.linalg.cholesky(matrix))
    np.testing.assert_allclose(invert_cholesky(matrix.copy()), expected, atol=1e-9)


@given(st.integers(0, 999), st.sampled_from([5, 60]))
def test_leace_equalises_the_means_with_the_papers_formula(seed, dim):
    points, labels = planted(40, dim, seed)
    points = points.astype(float)
    positive = sparse.csr_array(labels.T.astype(bool))
    concept = Concept(np.ones(40, bool), positive, sparse.csr_array(positive.shape, dtype=bool))
    [eraser] = Eraser.fit_each(Rows.of(points), [concept], [np.ones(40, bool)])
    erased = eraser.apply(points)
    for side in labels.T:
        np.testing.assert_allclose(erased[side].mean(0), erased[~side].mean(0), atol=1e-6)
    centred = points - points.mean(0)
    variances, basis = np.linalg.eigh(centred.T @ centred)
    real = variances > 1e-9 * variances[-1]
    whiten = basis[:, real] / np.sqrt(variances[real]) @ basis[:, real].T
    cross = whiten @ centred.T @ (labels - labels.mean(0))
    removal = np.linalg.pinv(whiten, 1e-9) @ cross @ np.linalg.pinv(cross) @ whiten
    np.testing.assert_allclose(erased, points - centred @ removal.T, atol=1e-4)


def test_the_transformer_keeps_the_names_of_the_label_columns():
    vectors = np.random.default_rng(0).normal(size=(60, 4))
    labels = pl.DataFrame({"tall": vectors[:, 0] > 0, "old": vectors[:, 1] > 0}).cast(pl.Int8)
    probe = AspectProbe("linear").set_output(transform="polars")
    assert probe.fit_transform(vectors, labels).columns == ["tall", "old"]
    assert probe.fit_transform(vectors, labels["old"]).columns == ["old"]
    assert probe.fit_transform(vectors, labels.to_numpy()).columns == [
        "aspectprobe0",
        "aspectprobe1",
    ]
