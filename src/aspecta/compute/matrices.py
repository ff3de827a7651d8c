"""The one way to make, read and write a matrix that may be larger than the memory.

Each function works on ordinary arrays and on mapped files alike. For a file, it verifies the
blocks that it reads, and gives their pages back afterwards.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Ints, row_blocks
from aspecta.compute.mapping import map_of, release, temporary_map, verify

_MOST_BYTES_KEPT = 1 << 30


def new_matrix(shape: tuple[int, ...], dtype: DTypeLike, order: Any = "C") -> NDArray[Any]:
    """Make an empty array: in memory if it is small, and otherwise in a temporary file."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= sizes().bytes_in_memory:
        return np.empty(shape, dtype, order)
    return np.ndarray(shape, dtype, temporary_map(size), order=order)


def is_in_memory(matrix: object) -> bool:
    return isinstance(matrix, np.ndarray) and not map_of(matrix)


def rows_per_block(row_bytes: int) -> int:
    return max(1, sizes().block_bytes // max(1, row_bytes))


def blocks(*matrices: NDArray[Any], axis: int = 0) -> Iterator[slice]:
    """Yield slices of the matrices' rows, or of their columns, that fill about a block each.

    Each slice's pages are given back when the next is asked for.
    """
    length = matrices[0].shape[axis]
    step = max(1, sizes().block_bytes * length // max(1, sum(matrix.nbytes for matrix in matrices)))
    for part in row_blocks(length, step):
        views = [verify(matrix[:, part] if axis else matrix[part]) for matrix in matrices]
        yield part
        release(*views)


def gather(matrix: NDArray[Any], positions: Ints, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`matrix[positions]` as a new array in memory. A large file is read from front to back."""
    if matrix.nbytes <= sizes().bytes_in_memory or not map_of(matrix):
        return np.asarray(verify(matrix, positions)[positions], dtype)
    found = np.empty((len(positions), *matrix.shape[1:]), dtype or matrix.dtype)
    if matrix.ndim == 2 and matrix.strides[0] < matrix.strides[1]:
        for columns in blocks(matrix, axis=1):
            found[:, columns] = matrix[:, columns][positions]
        return found
    positions = np.where(np.less(positions, 0), len(matrix), 0) + positions
    order = np.argsort(positions, kind="stable")
    ascending = positions[order]
    windows = ascending // max(1, sizes().block_bytes * len(matrix) // matrix.nbytes)
    in_order = (np.diff(order) == 1).all()
    for start, stop in pairwise([*np.flatnonzero(np.diff(windows, prepend=-1)), len(order)]):
        wanted = ascending[start:stop]
        verify(matrix, wanted)
        window = matrix[wanted[0] : wanted[-1] + 1]
        rows = window if len(window) == len(wanted) and np.diff(wanted).all() else matrix[wanted]
        found[slice(start, stop) if in_order else order[start:stop]] = rows
        release(window)
    return found


def column(matrix: NDArray[Any], number: int, rows: Ints | slice = slice(None)) -> NDArray[Any]:
    """One column, or some rows of it, as a new array in memory."""
    found = np.array(verify(matrix[:, number])[rows])
    release(matrix[:, number])
    return found


def columns(matrix: NDArray[Any], numbers: Iterable[int], rows: Any = slice(None)) -> NDArray[Any]:
    return np.column_stack([column(matrix, number, rows) for number in numbers])


def put(part: NDArray[Any], rows: Ints | slice, values: Any) -> None:
    """Write `part[rows] = values`, where `part` is a matrix, a block of one, or a column."""
    part[rows] = values
    release(part[rows] if isinstance(rows, slice) else part)


def copied(matrix: NDArray[Any], order: str, rows: Ints | None = None) -> NDArray[Any]:
    """A copy stored by row ("C") or by column ("F"), of all rows or of these ascending ones."""
    copy = new_matrix((len(matrix if rows is None else rows), matrix.shape[1]), matrix.dtype, order)
    for part, block in _ascending(matrix, rows):
        put(copy, part, block)
    return copy


def hstack(tables: Sequence[NDArray[Any]], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`numpy.hstack` for tables of any size."""
    shape = (len(tables[0]), sum(table.shape[1] for table in tables))
    joined = new_matrix(shape, dtype or np.result_type(*tables))
    for part in blocks(joined, *tables):
        np.concatenate([table[part] for table in tables], 1, joined[part], casting="unsafe")
    return joined


def save_npy(path: Path, matrix: NDArray[Any], positions: Ints | None = None) -> None:
    """`numpy.save` of a matrix, or of its rows at these ascending positions, in blocks."""
    header = np.lib.format.header_data_from_array_1_0(matrix)
    if positions is not None:
        header |= {"shape": (len(positions), matrix.shape[1]), "fortran_order": False}
    stored = matrix.T if header["fortran_order"] else matrix
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for _, block in _ascending(stored, positions):
            stream.write(np.ascontiguousarray(block).data)


def _ascending(matrix: NDArray[Any], rows: Ints | None) -> Iterator[tuple[slice, NDArray[Any]]]:
    """Yield all rows, or these ascending ones, in blocks, each with its slice of the result."""
    for part in blocks(matrix):
        place = part if rows is None else slice(*np.searchsorted(rows, [part.start, part.stop]))
        yield place, matrix[part if rows is None else rows[place]]


class SearchReader:
    """Reads the matrices of one space for its searches.

    A command searches once, and gives back each block that it has read. But mapping pages again
    takes as long as the search, so from the second search on, those of a modest space are kept.
    """

    def __init__(self, space_bytes: int) -> None:
        self._modest, self._searches = space_bytes <= _MOST_BYTES_KEPT, 0

    def start_search(self) -> None:
        self._searches += 1

    def blocks(self, matrix: NDArray[Any]) -> Iterable[slice]:
        if self._modest and self._searches > 1:
            return row_blocks(len(matrix), rows_per_block(verify(matrix)[:1].nbytes))
        return blocks(matrix)

    def gather(self, matrix: NDArray[Any], positions: Ints) -> NDArray[Any]:
        if self._modest and self._searches > 1:
            return verify(matrix, positions)[positions]
        return gather(matrix, positions)
