"""Adagrad, for tables of which each step touches only a few rows."""

from collections.abc import Sequence

import numpy as np
import torch
from numba import njit
from torch import Tensor

from aspecta.compute.arrays import Floats, Ints

_EPSILON = 1e-12


class Adagrad:
    """An optimiser that changes one table of `weights` in place."""

    def __init__(self, weights: Tensor, rate: float) -> None:
        self.weights, self.rate = weights.detach(), rate
        self.compiled = weights.is_cpu
        self.squares = torch.zeros_like(self.weights)
        """Each number's sum of squared gradients."""

    def step(self, gradient: Tensor, rows: Tensor | slice = slice(None)) -> None:
        """Update these distinct rows."""
        self.squares[rows] += gradient.square()
        self.weights[rows] -= self.rate * gradient * (self.squares[rows] + _EPSILON).rsqrt()

    def step_rows(self, codes: Sequence[Tensor], gradients: Sequence[Tensor]) -> None:
        """Update the rows in one or two arrays of codes, from one gradient for each mention."""
        flat = torch.cat([part.flatten() for part in codes])
        parts = [part.flatten(0, -2).contiguous() for part in gradients]
        if not self.compiled:
            distinct, position = torch.unique(flat, return_inverse=True)
            summed = parts[0].new_zeros(len(distinct), parts[0].shape[1])
            self.step(summed.index_put_((position,), torch.cat(parts), accumulate=True), distinct)
            return
        # Always a pair, so that one compiled version serves.
        first, second = (part.numpy() for part in (*parts, parts[0][:0])[:2])
        mentions = flat.numpy()
        order = np.argsort(mentions * len(mentions) + np.arange(len(mentions)))
        _fused(
            self.weights.numpy(), self.squares.numpy(), mentions, order, first, second, self.rate
        )


@njit(cache=True, fastmath={"contract", "arcp", "afn"}, error_model="numpy")
def _fused(
    rows: Floats,
    squares: Floats,
    codes: Ints,
    order: Ints,
    first: Floats,
    second: Floats,
    rate: float,
) -> None:
    """The same step in one pass over memory, where PyTorch on a processor needs about ten."""
    summed = np.zeros(rows.shape[1], np.float32)
    pace, epsilon = np.float32(rate), np.float32(_EPSILON)
    for i, position in enumerate(order):
        code = codes[position]
        gradient = first[position] if position < len(first) else second[position - len(first)]
        for j in range(len(summed)):
            summed[j] += gradient[j]
        if i + 1 == len(order) or codes[order[i + 1]] != code:
            row, square = rows[code], squares[code]
            for j in range(len(summed)):
                square[j] += summed[j] * summed[j]
                row[j] -= pace * summed[j] / np.sqrt(square[j] + epsilon)
            summed[:] = 0
