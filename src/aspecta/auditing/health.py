"""Faults that show in the vectors alone: zero rows, duplicates, collapse, one loud dimension."""

from functools import partial
from typing import Any

import numpy as np

from aspecta.arrays import Floats, Ints, row_blocks
from aspecta.auditing.cells import Task
from aspecta.auditing.intervals import figure, jackknife
from aspecta.metrics.neighbours import unit_rows
from aspecta.rows import Rows
from aspecta.tasks import run_tasks
from aspecta.vectors import Vectors

_CELLS_PER_BLOCK = 1 << 22
_SAMPLED_CELLS, _FEWEST_SAMPLED = 1 << 23, 1000
_MANY_DUPLICATES = 0.01
_SAME_DIRECTION = 0.95
_FEW_DIRECTIONS, _FEW_OF_THE_DIMENSIONS = 3, 0.2
_LOUD_SHARE, _LOUD_RATIO = 0.25, 10


def shape_task(vectors: Vectors, seed: int) -> Task:
    """The figures that come from a sample of the rows."""
    size = max(_FEWEST_SAMPLED, _SAMPLED_CELLS // vectors.dim)
    rows = np.sort(np.random.default_rng(seed).permutation(len(vectors))[:size])
    return partial(_shape, vectors.select(rows), len(rows) / len(vectors))


def health(vectors: Vectors, shape: dict[str, Any]) -> dict[str, Any]:
    """The result of `shape_task`, with counts over all rows and the problems that both show."""
    zero, duplicates = _zero_and_duplicate(vectors)
    dim, rank, cosine = vectors.dim, shape["effective_dim"], shape.get("mean_cosine")
    share = shape.get("top_dimension_share")
    problems = []
    if zero:
        problems.append(f"zero vectors: {zero:,}")
    if duplicates >= _MANY_DUPLICATES * len(vectors):
        problems.append(f"duplicate vectors: {duplicates:,} repeat an earlier one")
    if share and share > _LOUD_SHARE and share * (dim - 1) > _LOUD_RATIO * (1 - share):
        loudest = shape["top_dimension"]
        problems.append(f"dimension {loudest} dominates, with {share:.0%} of the variance")
    elif rank < min(_FEW_DIRECTIONS, _FEW_OF_THE_DIMENSIONS * min(shape["sampled"], dim)):
        problems.append(f"collapsed: they vary in about {rank:.0f} of {dim} directions")
    if cosine is not None and cosine > _SAME_DIRECTION:
        problems.append(f"collapsed: they all point one way (mean cosine {cosine:.2f})")
    return shape | {"zero": zero, "duplicates": duplicates, "problems": problems}


def _shape(sample: Rows, sampled: float) -> dict[str, Any]:
    points = sample.read().astype(np.float64)
    # A figure can be undefined without one of its rows; then so is its interval.
    with np.errstate(divide="ignore", invalid="ignore"):
        cosine = _mean_cosine(unit_rows(points[points.any(axis=1)]), sampled)
        points -= points.mean(axis=0)
        return {"sampled": len(points)} | cosine | _spread(points, sampled)


def _mean_cosine(directions: Floats, sampled: float) -> dict[str, float]:
    size, summed = len(directions), directions.sum(axis=0)
    if size < 2:
        return {}
    total = np.square(summed).sum() - size
    without = (total - 2 * (directions @ summed - 1)) / ((size - 1) * (size - 2))
    return figure("mean_cosine", jackknife(total / (size * (size - 1)), without, sampled, -1))


def _spread(centred: Floats, sampled: float) -> dict[str, float]:
    size, dim = centred.shape
    variances = np.einsum("ij,ij->j", centred, centred)
    total, loudest = variances.sum(), int(variances.argmax())
    if not total:
        return figure("effective_dim", (0.0, 0.0, 0.0))
    if size > dim:
        product = centred.T @ centred
        echoes = np.einsum("ij,ij->i", centred @ product, centred)
    else:
        product = centred @ centred.T
        echoes = np.einsum("ij,ij->i", product, product)
    # Without a row x, the scatter matrix is less by `pull` times x xᵀ.
    pull = size / (size - 1)
    lengths, squares = pull * np.einsum("ij,ij->i", centred, centred), np.square(product).sum()
    rest = total - lengths
    # The participation ratio is d for d equal directions, and near 1 if one outweighs the rest.
    # A sample biases its reciprocal by a multiple of 1 / size, which the jackknife removes.
    without = (squares - 2 * pull * echoes + lengths**2) / rest**2
    value, low, high = jackknife(squares / total**2, without, sampled, 1 / dim)
    without = (variances[loudest] - pull * centred[:, loudest] ** 2) / rest
    share = jackknife(variances[loudest] / total, without, sampled, 1 / dim, largest_of=dim)
    return {
        **figure("effective_dim", (1 / value, 1 / high, 1 / low)),
        **figure("top_dimension_share", share),
        "top_dimension": loudest,
    }


def _zero_and_duplicate(vectors: Vectors) -> tuple[int, int]:
    """Rows are compared by a 64-bit hash, so that only 8 bytes of each are held."""
    size, filled = len(vectors), 0
    hashes = np.empty(size, np.uint64)

    def keep(found: Ints) -> None:
        nonlocal filled
        hashes[filled : filled + len(found)] = found
        filled += len(found)

    parts = row_blocks(size, max(1, _CELLS_PER_BLOCK // vectors.dim))
    blocks = (vectors.select(np.arange(*part.indices(size))) for part in parts)
    run_tasks("Looking for duplicates", _hashes, blocks, [1] * len(parts), keep)
    kept = hashes[:filled]
    kept.sort()
    return size - filled, int(np.count_nonzero(kept[1:] == kept[:-1]))


def _hashes(rows: Rows) -> Ints:
    """One for each row that is not zero."""
    odd = np.random.default_rng(0).integers(2**64, size=rows.dim, dtype=np.uint64) | np.uint64(1)
    block = rows.read() + np.float32(0)  # which turns -0 into 0
    return np.einsum("ij,j->i", block.view(np.uint32), odd)[block.any(axis=1)]
