"""The paper's MLP: scikit-learn's `MLPClassifier(max_iter=1000)`, as one compiled loop.

Layers, initialisation, loss, Adam and the stopping rule are the same. Compiled, it spends its time
in the matrix products, and frees the interpreter so that several can train side by side.
"""

import numpy as np
import scipy.linalg  # noqa: F401 (loads Numba's BLAS, so that its threads can be shared out)
from numba import njit

from aspecta.compute.arrays import Bools, Floats

_HIDDEN, _BATCH, _MOST_EPOCHS = 100, 200, 1000
_RATE, _PENALTY = 1e-3, 1e-4
_TOLERANCE, _PATIENCE = 1e-4, 10
_TINY = np.float32(1e-15)


def predict(train: Floats, truth: Bools, test: Floats, seed: int) -> Bools:
    rng = np.random.default_rng(seed)
    first, second = _layer(train.shape[1], _HIDDEN, rng), _layer(_HIDDEN, truth.shape[1], rng)
    _train(np.ascontiguousarray(train), truth.astype(np.float32, "C"), first, second, seed)
    hidden = np.maximum(test @ first[:-1] + first[-1], 0)
    return hidden @ second[:-1] + second[-1] > 0


def _layer(inputs: int, outputs: int, rng: np.random.Generator) -> Floats:
    """Glorot's uniform weights; the last row is the bias."""
    bound = np.sqrt(6 / (inputs + outputs))
    return rng.uniform(-bound, bound, (inputs + 1, outputs)).astype(np.float32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _train(points: Floats, targets: Floats, first: Floats, second: Floats, seed: int) -> None:
    np.random.seed(seed)
    size, dim = points.shape
    order = np.arange(size)
    # A column of ones meets each layer's bias.
    inputs = np.ones((_BATCH, dim + 1), np.float32)
    hidden = np.ones((_BATCH, _HIDDEN + 1), np.float32)
    first_moments = np.zeros((2, first.size), np.float32)
    second_moments = np.zeros((2, second.size), np.float32)
    best, stalled, step = 1e30, 0, 0
    for _ in range(_MOST_EPOCHS):
        for i in range(size - 1, 0, -1):
            j = np.random.randint(0, i + 1)
            order[i], order[j] = order[j], order[i]
        loss = 0.0
        for start in range(0, size, _BATCH):
            rows = min(_BATCH, size - start)
            for i in range(rows):
                point, copy = points[order[start + i]], inputs[i]
                for j in range(dim):
                    copy[j] = point[j]
            sums = np.dot(inputs[:rows], first)
            for i in range(rows):
                for j in range(_HIDDEN):
                    hidden[i, j] = max(sums[i, j], np.float32(0))
            errors = np.dot(hidden[:rows], second)
            for i in range(rows):
                for j in range(errors.shape[1]):
                    logit = min(max(errors[i, j], np.float32(-16)), np.float32(16))
                    target, odds = targets[order[start + i], j], 1 + np.exp(logit)
                    loss += np.log(odds) - target * logit
                    errors[i, j] = 1 - 1 / odds - target
            back = np.dot(errors, second[:-1].T)
            for i in range(rows):
                for j in range(_HIDDEN):
                    back[i, j] *= np.float32(sums[i, j] > 0)
            step += 1
            loss += _adam(second, np.dot(hidden[:rows].T, errors), second_moments, rows, step)
            loss += _adam(first, np.dot(inputs[:rows].T, back), first_moments, rows, step)
        loss /= size
        stalled = stalled + 1 if loss > best - _TOLERANCE else 0
        best = min(best, loss)
        if stalled > _PATIENCE:
            break


# Compiled apart, it would round one way in the first run and another way from Numba's cache.
@njit(inline="always")
def _adam(layer: Floats, summed: Floats, moments: Floats, rows: int, step: int) -> float:
    """One step on a batch's summed gradient. Returns the layer's penalty before the step."""
    weights, gradients, means, squares = layer.ravel(), summed.ravel(), moments[0], moments[1]
    rate = np.float32(_RATE * np.sqrt(1 - 0.999**step) / (1 - 0.9**step))
    share, length = np.float32(1 / rows), np.float32(0)
    for i in range(layer.size - layer.shape[1]):
        gradients[i] += np.float32(_PENALTY) * weights[i]
        length += weights[i] * weights[i]
    for i in range(layer.size):
        # A dead unit's numbers decay to denormals, which are many times slower, unless cut off.
        gradient = gradients[i] * share
        mean = np.float32(0.9) * means[i] + np.float32(0.1) * gradient
        square = np.float32(0.001) * max(abs(gradient), _TINY) ** 2
        squares[i] = np.float32(0.999) * squares[i] + square
        means[i] = mean if abs(mean) > _TINY**2 else np.float32(0)
        weight = weights[i] - rate * mean / (np.sqrt(squares[i]) + np.float32(1e-8))
        weights[i] = weight if abs(weight) > _TINY else np.float32(0)
    return float(length) * _PENALTY / 2
