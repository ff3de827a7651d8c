"""The paper's own probes, through scikit-learn: one class-weighted SVM an aspect."""

import threading
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC, LinearSVC

from aspecta.compute.arrays import Floats, Ints
from aspecta.probes import kernel as kernel_probe
from aspecta.probes import linear
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, Uncalibrated, calibrated, penalty_choices
from aspecta.probes.thresholds import without_each
from aspecta.stats.agreement import confusion, kappa

RBF_COSTS = (0.1, 1, 2.5, 5, 7.5, 10)
"""The authors' grid."""
LINEAR_COSTS = (0.001, 0.01, 0.1, 1, 10)
_FOLDS = 5
_MOST_PRECOMPUTED = 5000  # one kernel matrix then serves the 31 fits of each aspect
_liblinear = threading.Lock()  # it has one random generator for the whole process


def solve_linear(problem: Problem) -> list[Solution]:
    """Hinge loss, as the paper's text describes. A number is no task for a classifier."""
    if problem.ranks is not None:
        return linear.solve(problem)
    solutions = []
    for column in range(problem.positive.shape[1]):
        own = replace(problem, positive=problem.positive[:, [column]])
        model = LinearSVC(loss="hinge", class_weight="balanced", random_state=problem.seed)
        with _liblinear, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            scores = _tune(model, LINEAR_COSTS, own, jobs=1)
        fitted = Uncalibrated(model.coef_.T, model.intercept_, *scores)
        solutions.append(calibrated("svm", fitted, own, tune_threshold=False))
    return _numbered(solutions)


def solve_rbf(problem: Problem) -> list[Solution]:
    """The procedure of the authors' notebooks, from which the paper's figures come."""
    if problem.ranks is not None:
        return kernel_probe.solve(problem)
    points = problem.points
    gamma = 1 / (points.shape[1] * (float(points.var()) or 1))  # scikit-learn's "scale"
    kernel = "rbf"
    if len(points) <= _MOST_PRECOMPUTED:
        kernel, points = "precomputed", rbf_kernel(points.astype(np.float64), gamma=gamma)
    solutions = []
    for column in range(problem.positive.shape[1]):
        own = replace(problem, points=points, positive=problem.positive[:, [column]])
        model = SVC(kernel=kernel, class_weight="balanced", gamma=gamma)
        scores = _tune(model, RBF_COSTS, own, jobs=-1)
        fitted = Uncalibrated(model.dual_coef_.T, model.intercept_, *scores)
        solutions.append(
            calibrated(
                "svm-rbf", fitted, own, landmarks=model.support_, gamma=gamma, tune_threshold=False
            )
        )
    return _numbered(solutions)


def _tune(
    model: Any, costs: tuple[float, ...], problem: Problem, jobs: int
) -> tuple[Floats, Ints | None]:
    """Fit the model at the C with the best mean κ over stratified folds, as a grid search does.

    Returns the out-of-fold scores, and `Uncalibrated.chosen`.
    """
    points, labels = problem.points, problem.positive[:, 0]
    count = min(_FOLDS, int(labels.sum()), int((~labels).sum()))
    if count < 2:
        model.fit(points, labels)
        return np.zeros((len(points), 1)), None
    splits = list(StratifiedKFold(count).split(points, labels))
    with parallel_config("threading", n_jobs=jobs):
        scores = np.column_stack(
            [
                cross_val_predict(
                    model.set_params(C=cost), points, labels, cv=splits, method="decision_function"
                )
                for cost in costs
            ]
        )
    subsets = without_each(problem.folds, len(points))
    truth, called = labels[:, None, None], scores[:, :, None] > 0
    kappas = [
        kappa(confusion(truth[test], called[test], subsets[test, None])) for _, test in splits
    ]
    best, _, chosen = penalty_choices(-np.nansum(kappas, axis=0)[:, None])
    model.set_params(C=costs[best[0]]).fit(points, labels)
    return scores[:, best], chosen


def _numbered(solutions: list[Solution]) -> list[Solution]:
    return [replace(each, columns=np.array([column])) for column, each in enumerate(solutions)]
