"""The paper's own probes, through scikit-learn: one class-weighted SVM an aspect."""

import threading
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.svm import SVC, LinearSVC

from aspecta.compute.arrays import Bools, Floats
from aspecta.probes.problem import Problem
from aspecta.probes.solution import Solution, calibrated

RBF_COSTS = (0.1, 1, 2.5, 5, 7.5, 10)
"""The authors' grid."""
LINEAR_COSTS = (0.001, 0.01, 0.1, 1, 10)
_FOLDS = 5
_MOST_PRECOMPUTED = 5000  # one kernel matrix then serves the 36 fits of each aspect
_liblinear = threading.Lock()  # it has one random generator for the whole process


def solve_linear(problem: Problem) -> list[Solution]:
    """Hinge loss, as the paper's text describes."""
    solutions = []
    for column, labels in enumerate(problem.positive.T):
        model = LinearSVC(loss="hinge", class_weight="balanced", random_state=problem.seed)
        with _liblinear, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model, left_out = _tuned(model, LINEAR_COSTS, problem.points, labels, jobs=1)
        solutions.append(_solution("svm", model.coef_, model, left_out, problem, column))
    return solutions


def solve_rbf(problem: Problem) -> list[Solution]:
    """The procedure of the authors' notebooks, from which the paper's figures come."""
    points = problem.points
    gamma = 1 / (points.shape[1] * (float(points.var()) or 1))  # scikit-learn's "scale"
    kernel = "rbf"
    if len(points) <= _MOST_PRECOMPUTED:
        kernel, points = "precomputed", rbf_kernel(points.astype(np.float64), gamma=gamma)
    solutions = []
    for column, labels in enumerate(problem.positive.T):
        model = SVC(kernel=kernel, class_weight="balanced", gamma=gamma)
        model, left_out = _tuned(model, RBF_COSTS, points, labels, jobs=-1)
        solution = _solution("svm-rbf", model.dual_coef_, model, left_out, problem, column)
        solutions.append(replace(solution, landmarks=model.support_, gamma=gamma))
    return solutions


def _tuned(
    model: Any, costs: tuple[float, ...], points: Floats, labels: Bools, jobs: int
) -> tuple[Any, Floats]:
    """The model at the C with the best cross-validated κ, and its out-of-fold scores."""
    folds = min(_FOLDS, int(labels.sum()), int((~labels).sum()))
    if folds < 2:
        return model.fit(points, labels), np.zeros(len(points))
    with parallel_config("threading", n_jobs=jobs):
        scoring = make_scorer(cohen_kappa_score)
        search = GridSearchCV(model, {"C": costs}, scoring=scoring, cv=folds).fit(points, labels)
        best = search.best_estimator_
        return best, cross_val_predict(best, points, labels, cv=folds, method="decision_function")


def _solution(
    probe: str, weights: Floats, model: Any, left_out: Floats, problem: Problem, column: int
) -> Solution:
    own = replace(problem, positive=problem.positive[:, [column]])
    solution = calibrated(
        probe, weights.T, model.intercept_, left_out[:, None], own, tune_threshold=False
    )
    return replace(solution, columns=np.array([column]))
