"""Matrices that are read and written a block of rows at a time, so that size costs no memory."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from aspecta.base.notes import progress
from aspecta.compute import matrices
from aspecta.data.vectors import Vectors
from aspecta.formats.containers.buffers import Array
from aspecta.formats.files import spooled


def stack_rows(blocks: Iterable[Array], rows: int) -> Array:
    """Stack blocks that are known to hold `rows` rows, in the first one's type."""
    matrix, done = np.empty((0, 0)), 0
    with progress("Reading vectors", rows) as advance:
        for block in blocks:
            if not done:
                matrix = matrices.new_matrix((rows, block.shape[1]), block.dtype)
            matrices.put(matrix, slice(done, done + len(block)), block)
            done += len(block)
            advance(len(block))
    return matrix


def stack_text_rows(blocks: Iterator[Array]) -> Array:
    """Stack blocks as float32, for text, whose number of rows is known only at its end."""
    first = next(blocks, None)
    if first is None:
        return np.empty((0, 0), np.float32)
    data = spooled(np.asarray(block, np.float32).tobytes() for block in chain([first], blocks))
    matrix = np.frombuffer(bytearray(data) if isinstance(data, bytes) else data, np.float32)
    return matrix.reshape(-1, first.shape[1])


def wide_frame(vectors: Vectors, rows: slice) -> pl.DataFrame:
    """Make a frame of these rows, with float16 widened so that text and Parquet keep its value."""
    return vectors.to_polars(rows).cast({pl.Float16: pl.Float32})
