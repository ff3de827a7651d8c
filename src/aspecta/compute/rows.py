"""Rows of a matrix that are read only when needed, and by whichever process needs them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from aspecta.base.errors import InputError
from aspecta.base.sizes import sizes
from aspecta.compute import mapping, matrices
from aspecta.compute.arrays import Bools, Floats, Ints

Reader = Callable[[Ints], Floats]
"""Reads rows of a matrix from its files. It can be pickled, and so sent to a worker."""


@dataclass(frozen=True)
class FileVersion:
    """A file's path, size and time of change, by which a later reader sees if it has changed."""

    path: Path
    size: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(path.resolve(), status.st_size, status.st_mtime_ns)

    def checked(self) -> Path:
        """Return the path, or raise if the file is missing or has changed."""
        if not self.path.is_file() or self.of(self.path) != self:
            raise InputError(
                f"{self.path} is missing or has changed since it was opened. Every worker must "
                "see the same file at the same path, as on a shared disk."
            )
        return self.path


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a matrix. With a `reader`, only their positions are pickled, not their data."""

    source: Reader
    positions: Ints
    dim: int
    dtype: Any = np.float32
    reader: Reader | None = None

    @classmethod
    def of(cls, matrix: Floats | Rows) -> Rows:
        """Take all of a matrix's rows, to be read as float32 unless they are float64."""
        if isinstance(matrix, Rows):
            return matrix
        dtype = np.promote_types(matrix.dtype, np.float32)
        return cls(partial(_taken, matrix), np.arange(len(matrix)), matrix.shape[1], dtype)

    @property
    def most_at_once(self) -> int:
        """How many rows a task should read; a multiple of 8, so that packed labels split there."""
        return max(8, sizes().task_cells // self.dim // 8 * 8)

    def read(self) -> Floats:
        """The rows as an array, which may share its memory with the matrix."""
        return np.asarray(self.source(self.positions), self.dtype)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, which: slice | Ints | Bools) -> Rows:
        return replace(self, positions=self.positions[which])

    def __reduce__(self) -> tuple[Any, ...]:
        if self.reader is None:
            return Rows.of, (self.read(),)
        return Rows, (self.reader, self.positions, self.dim, self.dtype, self.reader)


def _taken(matrix: Floats, positions: Ints) -> Floats:
    if len(positions) and (np.diff(positions) == 1).all() and matrices.is_in_memory(matrix):
        return matrix[positions[0] : positions[-1] + 1]
    return matrices.gather(matrix, positions)


def file_reader(matrix: Floats) -> Reader | None:
    """Return a reader if the matrix is mapped, read-only, from the whole of a named file."""
    mapped, path = mapping.map_of(matrix) or (None, None)
    if mapped is None or path is None or matrix.flags.writeable or not path.is_file():
        return None
    file = FileVersion.of(path)
    # The offset below is one in the file only if the map starts where the file does.
    if file.size != len(mapped):
        return None
    offset = matrix.ctypes.data - mapping.map_start(mapped)
    return partial(_read_rows, file, offset, matrix.shape, matrix.dtype.str, matrix.strides)


def _read_rows(
    file: FileVersion,
    offset: int,
    shape: tuple[int, ...],
    dtype: str,
    strides: tuple[int, ...],
    positions: Ints,
) -> Floats:
    with file.checked().open("rb") as stream:
        mapped = mapping.map_file(stream, file.path)
    return matrices.gather(np.ndarray(shape, dtype, mapped, offset, strides), positions)
