"""Ridge regression on sparse features, for models that see only the graph's links."""

import numpy as np
from scipy import sparse

from aspecta.compute.arrays import Bools, Floats

_PENALTY = 1.0
_MOST_STEPS, _TOLERANCE = 100, 1e-2


def ridge_weights(
    features: sparse.csr_array, targets: Floats, fitted: Bools, allowed: Bools | None = None
) -> Floats:
    """Solve each column on its `fitted` rows and `allowed` features, by conjugate gradients."""

    def dots(a: Floats, b: Floats) -> Floats:
        return np.einsum("ij,ij->j", a, b) + 1e-20

    def weights(dual: Floats) -> Floats:
        found = transposed @ dual
        return found if allowed is None else np.multiply(found, allowed, out=found)

    transposed, residual = features.T.tocsr(), np.ascontiguousarray(targets * fitted)
    dual, direction = np.zeros_like(residual), residual.copy()
    error = start = dots(residual, residual)
    for _ in range(_MOST_STEPS):
        image = features @ weights(direction) * fitted + _PENALTY * direction
        step = error / dots(direction, image)
        dual += step * direction
        residual -= step * image
        error, earlier = dots(residual, residual), error
        if (error <= _TOLERANCE**2 * start + 1e-12).all():
            break
        direction = residual + error / earlier * direction
    return weights(dual)
