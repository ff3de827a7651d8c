"""Finds faults in the vectors alone: zero rows, duplicates, collapse, a dominant dimension."""

from functools import partial
from typing import Any

import numpy as np

from aspecta.compute.arrays import Floats, Ints, row_blocks
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import run_tasks
from aspecta.data.vectors import Vectors
from aspecta.jobs.audit.scheduling import Task
from aspecta.stats import sampling
from aspecta.stats.intervals import jackknife, with_ends
from aspecta.stats.neighbours import unit_rows

_CELLS_PER_BLOCK = 1 << 22
_SAMPLED_CELLS, _FEWEST_SAMPLED = 1 << 23, 1000
_MANY_DUPLICATES = 0.01
_SAME_DIRECTION = 0.95
_FEW_DIRECTIONS, _FEW_OF_THE_DIMENSIONS = 3, 0.2
_DOMINANT_SHARE, _DOMINANT_RATIO = 0.25, 10
_COST = 3  # for each sampled row


def spread_task(vectors: Vectors, seed: int, size: int | None = None) -> Task:
    """Make the task that measures how a sample of `size` rows is spread."""
    size = size or max(_FEWEST_SAMPLED, _SAMPLED_CELLS // vectors.dim)
    rows = sampling.sample(len(vectors), size, seed)
    work = partial(_spread, vectors.select(rows), len(rows) / len(vectors))
    return Task(_COST * len(rows), work)


def health(vectors: Vectors, spread: dict[str, Any]) -> dict[str, Any]:
    """Add to the result of `spread_task` the counts over all rows, and name the problems."""
    zero, duplicates = count_zero_and_duplicate(vectors, max(1, _CELLS_PER_BLOCK // vectors.dim))
    dim, rank, cosine = vectors.dim, spread["effective_dim"], spread.get("mean_cosine")
    share = spread.get("top_dimension_share")
    problems = []
    if zero:
        problems.append(f"zero vectors: {zero:,}")
    if duplicates >= _MANY_DUPLICATES * len(vectors):
        problems.append(f"duplicate vectors: {duplicates:,} repeat an earlier one")
    if share and share > _DOMINANT_SHARE and share * (dim - 1) > _DOMINANT_RATIO * (1 - share):
        top = spread["top_dimension"]
        problems.append(f"dimension {top} dominates, with {share:.0%} of the variance")
    elif rank < min(_FEW_DIRECTIONS, _FEW_OF_THE_DIMENSIONS * min(spread["sampled"], dim)):
        problems.append(f"collapsed: they vary in about {rank:.0f} of {dim} directions")
    if cosine is not None and cosine > _SAME_DIRECTION:
        problems.append(f"collapsed: they all point one way (mean cosine {cosine:.2f})")
    return spread | {"zero": zero, "duplicates": duplicates, "problems": problems}


def _spread(sample: Rows, sampled: float) -> dict[str, Any]:
    points = sample.read().astype(np.float64)
    # A figure can be undefined without one of its rows; then so is its interval.
    with np.errstate(divide="ignore", invalid="ignore"):
        cosine = _mean_cosine(unit_rows(points[points.any(axis=1)]), sampled)
        points -= points.mean(axis=0)
        return {"sampled": len(points)} | cosine | _variance_figures(points, sampled)


def _mean_cosine(directions: Floats, sampled: float) -> dict[str, float]:
    size, summed = len(directions), directions.sum(axis=0)
    if size < 2:
        return {}
    total = np.square(summed).sum() - size
    without = (total - 2 * (directions @ summed - 1)) / ((size - 1) * (size - 2))
    return with_ends("mean_cosine", jackknife(total / (size * (size - 1)), without, sampled, -1))


def _variance_figures(centred: Floats, sampled: float) -> dict[str, float]:
    size, dim = centred.shape
    variances = np.einsum("ij,ij->j", centred, centred)
    total, top = variances.sum(), int(variances.argmax())
    if not total:
        return with_ends("effective_dim", (0.0, 0.0, 0.0))
    product = centred.T @ centred if size > dim else centred @ centred.T
    if sampled == 1:
        projections = np.zeros(size)  # exact figures need no jackknife
    elif size > dim:
        projections = np.einsum("ij,ij->i", centred @ product, centred)
    else:
        projections = np.einsum("ij,ij->i", product, product)
    # Without a row x, the scatter matrix is less by `correction` times x xᵀ.
    correction = size / (size - 1)
    lengths, squares = (
        correction * np.einsum("ij,ij->i", centred, centred),
        np.square(product).sum(),
    )
    rest = total - lengths
    # The participation ratio is d for d equal directions, and near 1 if one outweighs the rest.
    # A sample biases its reciprocal by a multiple of 1 / size, which the jackknife removes.
    without = (squares - 2 * correction * projections + lengths**2) / rest**2
    value, low, high = jackknife(squares / total**2, without, sampled, 1 / dim)
    without = (variances[top] - correction * centred[:, top] ** 2) / rest
    share = jackknife(variances[top] / total, without, sampled, 1 / dim, largest_of=dim)
    return {
        **with_ends("effective_dim", (1 / value, 1 / high, 1 / low)),
        **with_ends("top_dimension_share", share),
        "top_dimension": top,
    }


def count_zero_and_duplicate(vectors: Vectors, block_rows: int) -> tuple[int, int]:
    """Count such rows, comparing them by a 64-bit hash so that only 8 bytes of each are held."""
    size, found = len(vectors), bytearray()
    parts = row_blocks(size, block_rows)
    blocks = (vectors.select(np.arange(*part.indices(size))) for part in parts)
    run_tasks("Looking for duplicates", _hashes, blocks, [1] * len(parts), found.extend)
    hashes = np.frombuffer(found, np.uint64)
    hashes.sort()
    return size - len(hashes), int(np.count_nonzero(hashes[1:] == hashes[:-1]))


def _hashes(rows: Rows) -> Ints:
    """Hash each row that is not zero."""
    odd = np.random.default_rng(0).integers(2**64, size=rows.dim, dtype=np.uint64) | np.uint64(1)
    block = rows.read() + np.float32(0)  # which turns -0 into 0
    return np.einsum("ij,j->i", block.view(np.uint32), odd)[block.any(axis=1)]
