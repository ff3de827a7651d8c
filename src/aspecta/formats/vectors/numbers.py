"""Cells as a matrix of numbers, a block of rows at a time, so that size costs no memory."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.base.notes import progress
from aspecta.compute import matrices
from aspecta.compute.arrays import row_blocks
from aspecta.data.vectors import Vectors
from aspecta.formats.containers.buffers import Array
from aspecta.formats.files import spooled

Place = Callable[[int], str]
"""Words a row's position for a message."""
_ROWS_PER_BLOCK = 5_000


def parse_numbers(cells: pl.Series, width: int, place: Place, decimal_comma: bool = False) -> Array:
    """Make rows of `width` numbers from a column of lists."""
    lengths = cells.list.len().fill_null(0)
    if len(odd := (lengths != width).arg_true()) or not width:
        row = odd[0] if len(odd) else 0
        raise InputError(
            f"{place(row)}: expected {width or 'some'} numbers, but found {lengths[row]}. "
            "Complete or delete the row; if it is the last, the file may be cut short."
        )
    flat = cells.explode()
    values = flat if flat.dtype.is_float() else flat.cast(pl.Float32, strict=False)
    if values.null_count() and flat.dtype == pl.String:
        text = flat.str.replace("\u2212", "-", literal=True)
        text = text.str.replace(",", ".", literal=True) if decimal_comma else text
        values = text.cast(pl.Float32, strict=False)
    if len(bad := (~values.is_finite().fill_null(False)).arg_true()):
        cell = str(flat[bad[0]] or "")[:40]
        remedy = "Correct or delete the row."
        if cell == "...":
            remedy = "NumPy shortened the list when it was printed; save the vectors as Parquet."
        raise InputError(f"{place(bad[0] // width)}: {cell!r} is not a finite number. {remedy}")
    return values.to_numpy().reshape(-1, width)


def wide_matrix(cells: pl.DataFrame, place: Place) -> Array:
    """Make a matrix from a column for each dimension, all of them floats or all of them text."""
    if cells.to_series().dtype.is_float() and np.isfinite(matrix := cells.to_numpy()).all():
        return matrix
    lists = cells.select(pl.concat_list(pl.all().cast(pl.String).str.strip_chars()))
    return parse_numbers(lists.to_series(), cells.width, place, decimal_comma=True)


def list_matrix(column: pl.Series, place: Place, width: int | None = None) -> Array:
    """Make a matrix from lists, or from text such as `[0.1, 0.2]`, `[0.1 0.2]` or `0.1;0.2`."""
    blocks = []
    for rows in row_blocks(max(len(column), 1), _ROWS_PER_BLOCK):
        cells, start = column[rows], rows.start
        if cells.dtype == pl.String:
            inner = cells.str.extract(r"\[([^\[\]]*)\]").fill_null(cells)
            cells = inner.str.replace_all(r"np\.float\d+", "").str.extract_all(r'[^\s,;|()"]+')
        elif cells.dtype == pl.Array:
            cells = cells.arr.to_list()
        width = width or (int(cells.list.len().fill_null(0).mode().sort()[-1]) if len(cells) else 0)
        blocks.append(parse_numbers(cells, width, lambda row, start=start: place(start + row)))  # type: ignore[misc]
    return np.vstack(blocks)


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
