"""Matrices that live in files, and going through them without keeping them in memory.

The pages of a memory map that were touched count as the process's memory until it gives them
back. Everything here gives them back block by block, and works on ordinary arrays too. In a file
with checksums, `blocks` and `gather` first verify what they read.
"""

import math
import mmap
import os
import tempfile
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import DTypeLike, NDArray

from aspecta.arrays import Bools, Ints, row_blocks
from aspecta.errors import InputError

BLOCK_BYTES = 16 << 20
MOST_BYTES_IN_MEMORY = 32 << 20
"""A new matrix that is larger lives in a temporary file."""
scratch_folder: ContextVar[Path | None] = ContextVar("scratch_folder", default=None)
"""Where those files go; by default, the system's folder for temporary files."""
VERIFIED_BYTES = 1 << 16
"""The size of a block with a checksum of its own. It is part of the stored format."""

_HUGE_PAGE = 2 << 20  # touching one byte can map this much around it
_VERIFIED_AT_ONCE = 512


class FileMap(mmap.mmap):
    """A shared map of a whole file: its pages can be dropped, and read again, without loss."""

    path: Path | None = None
    unverified: Bools | None = None
    """For each block, whether its check is still to come. None if no check is."""

    def check_with(self, check: Callable[[int, memoryview], None]) -> None:
        """Have `verify` call this with each block's number and bytes. It raises on damage."""
        self._check = check
        self.unverified = np.ones(-(-len(self) // VERIFIED_BYTES), dtype=bool)

    def verify(self, starts: Ints, length: int) -> None:
        """Check the blocks under `length` bytes from each start, unless that has been done."""
        if (unverified := self.unverified) is None:
            return
        last = (starts + length - 1) // VERIFIED_BYTES
        steps = np.arange(length // VERIFIED_BYTES + 2)
        touched = np.minimum((starts // VERIFIED_BYTES)[:, None] + steps, last[:, None])
        wanted = np.zeros_like(unverified)
        wanted[touched] = True
        numbers, content = np.flatnonzero(wanted & unverified), np.frombuffer(self, np.uint8)
        for part in row_blocks(len(numbers), _VERIFIED_AT_ONCE):
            offsets = numbers[part] * VERIFIED_BYTES
            for number, at in zip(numbers[part].tolist(), offsets.tolist(), strict=True):
                self._check(number, content[at : at + VERIFIED_BYTES].data)
            unverified[numbers[part]] = False
            if len(numbers) > _VERIFIED_AT_ONCE:  # fewer pages stay, as they are read next
                release(content[offsets[0] : offsets[-1] + VERIFIED_BYTES])
        if not unverified.any():
            self.unverified = None


def map_file(stream: IO[bytes], path: Path) -> FileMap:
    """All of an open file, read-only."""
    mapping = FileMap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    mapping.path = path.resolve()
    return mapping


def new_matrix(shape: tuple[int, ...], dtype: DTypeLike, order: Any = "C") -> NDArray[Any]:
    """An array to fill: in memory if it is small, else in a file that ends with the process."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size <= MOST_BYTES_IN_MEMORY:
        return np.empty(shape, dtype, order)
    folder = scratch_folder.get() or tempfile.gettempdir()
    with tempfile.TemporaryFile(dir=folder) as file:
        try:
            # Without the reservation, a full disk would end the process at some later write.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
            file.truncate(size)
        except OSError as error:
            raise InputError(
                f"{folder} has no room for a working file of {size / 2**30:,.1f} GiB "
                f"({error.strerror}). Free some space, or use another disk."
            ) from None
        return np.ndarray(shape, dtype, FileMap(file.fileno(), size), order=order)


def map_of(array: NDArray[Any]) -> tuple[mmap.mmap, Path | None] | None:
    """The shared map that an array lies in, and its file if that has a name."""
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        if isinstance(owner, np.memmap) and isinstance(owner.base, mmap.mmap):
            path = None if owner.filename is None else Path(owner.filename)
            return None if owner.mode == "c" else (owner.base, path)
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    return (owner, owner.path) if isinstance(owner, FileMap) else None


def map_start(mapping: mmap.mmap) -> int:
    """The address of a map's first byte."""
    return np.frombuffer(mapping, np.uint8).ctypes.data


def verify(view: NDArray[Any], rows: Ints | None = None) -> NDArray[Any]:
    """Return the array once it, or these rows of it, are seen to match their file's checksums."""
    mapping, _ = map_of(view) or (None, None)
    if isinstance(mapping, FileMap) and mapping.unverified is not None and view.size:
        low, high = (bound - map_start(mapping) for bound in byte_bounds(view))
        if rows is None or not view.flags.c_contiguous:
            mapping.verify(np.array([low]), high - low)
        else:
            width = view[:1].nbytes
            mapping.verify(low + np.asarray(rows, np.int64) % len(view) * width, width)
    return view


def release(*views: NDArray[Any]) -> None:
    """Give back the pages behind these arrays, if they lie in large files. Nothing is lost."""
    for view in views:
        found = map_of(view)
        if found and len(found[0]) > MOST_BYTES_IN_MEMORY and hasattr(mmap, "MADV_DONTNEED"):
            low, high = (bound - map_start(found[0]) for bound in byte_bounds(view))
            start = max(0, low - _HUGE_PAGE) // mmap.PAGESIZE * mmap.PAGESIZE
            found[0].madvise(mmap.MADV_DONTNEED, start, high + _HUGE_PAGE - start)


def blocks(*matrices: NDArray[Any], axis: int = 0, size: int | None = None) -> Iterator[slice]:
    """Slices of about `size` bytes over the matrices' rows, or with `axis=1` their columns.

    Each slice's pages are given back when the next is asked for.
    """
    length = matrices[0].shape[axis]
    step = max(
        1, (size or BLOCK_BYTES) * length // max(1, sum(matrix.nbytes for matrix in matrices))
    )
    for part in row_blocks(length, step):
        views = [verify(matrix[:, part] if axis else matrix[part]) for matrix in matrices]
        yield part
        release(*views)


def gather(matrix: NDArray[Any], positions: Ints, dtype: DTypeLike | None = None) -> NDArray[Any]:
    """`matrix[positions]` as a new array in memory. A large file is read from front to back."""
    if matrix.nbytes <= MOST_BYTES_IN_MEMORY or not map_of(matrix):
        return np.asarray(verify(matrix, positions)[positions], dtype)
    found = np.empty((len(positions), *matrix.shape[1:]), dtype or matrix.dtype)
    if matrix.ndim == 2 and matrix.strides[0] < matrix.strides[1]:
        for columns in blocks(matrix, axis=1):
            found[:, columns] = matrix[:, columns][positions]
        return found
    positions = np.where(np.less(positions, 0), len(matrix), 0) + positions
    order = np.argsort(positions, kind="stable")
    ascending = positions[order]
    windows = ascending // max(1, BLOCK_BYTES * len(matrix) // matrix.nbytes)
    in_order = (np.diff(order) == 1).all()
    for start, stop in pairwise([*np.flatnonzero(np.diff(windows, prepend=-1)), len(order)]):
        wanted = ascending[start:stop]
        verify(matrix, wanted)
        window = matrix[wanted[0] : wanted[-1] + 1]
        rows = window if len(window) == len(wanted) and np.diff(wanted).all() else matrix[wanted]
        found[slice(start, stop) if in_order else order[start:stop]] = rows
        release(window)
    return found


def save_npy(path: Path, matrix: NDArray[Any], positions: Ints | None = None) -> None:
    """`numpy.save` of a matrix, or of its rows at these ascending positions, in blocks."""
    header = np.lib.format.header_data_from_array_1_0(matrix)
    if positions is not None:
        header |= {"shape": (len(positions), matrix.shape[1]), "fortran_order": False}
    stored = matrix.T if header["fortran_order"] else matrix
    with path.open("wb") as stream:
        np.lib.format.write_array_header_1_0(stream, header)
        for part in blocks(stored):
            block = stored[part]
            if positions is not None:
                inside = slice(*np.searchsorted(positions, [part.start, part.stop]))
                block = block[positions[inside] - part.start]
            stream.write(np.ascontiguousarray(block).data)
