"""The steps of a scoring function that NumPy and PyTorch spell differently.

Training passes tensors, and everything else passes arrays, so using a model needs no PyTorch.
"""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numba import njit

from aspecta.compute.arrays import Floats

type Array = Any
"""A NumPy array or a PyTorch tensor."""
type Product = Callable[[Array, Array], Array]
"""`a @ b.mT`, in whichever precision the caller wants."""


def library(array: Array) -> ModuleType:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def plain_product(a: Array, b: Array) -> Array:
    return a @ b.mT


def squared_length(rows: Array) -> Array:
    if isinstance(rows, np.ndarray):
        return np.vecdot(rows, rows)
    return library(rows).linalg.vector_norm(rows, dim=-1).square()


def halves(rows: Array) -> tuple[Array, Array]:
    """Split rows of complex numbers into their real and their imaginary parts."""
    return np.split(rows, 2, -1) if isinstance(rows, np.ndarray) else rows.chunk(2, -1)  # type: ignore[return-value]


def relu(values: Array) -> Array:
    return np.maximum(values, 0) if isinstance(values, np.ndarray) else values.relu()


def convolve(images: Array, filters: Array, bias: Array, stride: int, padding: int) -> Array:
    """Turn images (count, channels, height, width) into maps (count, height, width, filters)."""
    if not isinstance(images, np.ndarray):
        torch = library(images)
        filters = filters.to(memory_format=torch.channels_last)
        return torch.conv2d(images, filters, bias, stride, padding).permute(0, 2, 3, 1)
    padded = np.pad(images, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, filters.shape[2:], (2, 3))
    return np.tensordot(windows[:, :, ::stride, ::stride], filters, ((1, 4, 5), (1, 2, 3))) + bias


def transposed_convolution(
    maps: Floats, filters: Floats, size: tuple[int, int], stride: int, padding: int
) -> Floats:
    """Turn gradients with respect to the maps of `convolve` into those of its images."""
    (count, rows, columns, _), (height, width) = maps.shape, size
    shape = count, filters.shape[1], height + 2 * padding, width + 2 * padding
    images, spread = np.zeros(shape, np.float32), np.tensordot(maps, filters, 1)
    for i, j in np.ndindex(filters.shape[2:]):
        window = images[:, :, i::stride, j::stride][:, :, :rows, :columns]
        window += spread[..., i, j].transpose(0, 3, 1, 2)
    return images[:, :, padding : padding + height, padding : padding + width]


@njit(cache=True, fastmath={"reassoc", "contract"}, nogil=True)
def summed_powers(queries: Floats, tails: Floats, norm: float, is_complex: bool) -> Floats:
    """Compute Σ |query − tail|^norm for every pair, without holding all their differences."""
    sums = np.empty((len(queries), len(tails)), np.float32)
    width = queries.shape[1] // 2 if is_complex else queries.shape[1]
    for first in range(0, len(tails), 64):  # so many tails stay in the processor's cache
        for i in range(len(queries)):
            for j in range(first, min(first + 64, len(tails))):
                query, tail, total = queries[i], tails[j], np.float32(0)
                if is_complex:
                    for k in range(width):
                        real, imaginary = query[k] - tail[k], query[width + k] - tail[width + k]
                        modulus = np.sqrt(real * real + imaginary * imaginary)
                        total += modulus if norm == 1 else modulus ** np.float32(norm)
                elif norm == 1:
                    for k in range(width):
                        total += abs(query[k] - tail[k])
                else:
                    for k in range(width):
                        total += abs(query[k] - tail[k]) ** np.float32(norm)
                sums[i, j] = total
    return sums
