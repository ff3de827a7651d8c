"""Text cells as a matrix of numbers, with the place of any cell that is none."""

from collections.abc import Callable

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.compute.arrays import row_blocks
from aspecta.formats.containers.buffers import Array

Place = Callable[[int], str]
"""Words a row's position for a message."""
_ROWS_PER_BLOCK = 5_000


def parse_numbers(
    cells: pl.Series, width: int, place: Place, *, decimal_comma: bool = False
) -> Array:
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
