"""The classifiers of vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors

from aspecta.compute.arrays import Bools, Floats
from aspecta.jobs.audit import forest, mlp
from aspecta.probes.fitting import fit_probes

Classifier = Callable[[Any, Bools, Any, int], Bools]
"""From training rows, their classes, test rows and a seed to the classes of the test rows."""
_NEIGHBOURS = 5


def predicted_classes(margins: Floats) -> Bools:
    """Give each member the classes with a positive margin, and at least its best one."""
    found = margins > 0
    found[np.arange(len(found)), margins.argmax(axis=1)] = True
    return found


def _linear(train: Floats, truth: Bools, test: Floats, seed: int) -> Bools:
    probes, _ = fit_probes(train, truth, np.ones_like(truth), "linear", seed)
    return predicted_classes(probes.decide(test))


def _knn(train: Floats, truth: Bools, test: Floats, seed: int) -> Bools:
    index = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(train))).fit(train)
    return truth[index.kneighbors(test, return_distance=False)].mean(axis=1) > 0.5


CLASSIFIERS: dict[str, Classifier] = {
    "linear": _linear,
    "mlp": mlp.predict,
    "knn": _knn,
    "forest": forest.predict,
}
