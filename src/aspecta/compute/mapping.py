"""Memory maps: making them, verifying their blocks, and giving their pages back.

The pages of a map that were touched count as the process's memory until it gives them back. Code
that only uses a matrix goes through `matrices`, which does all this for it.
"""

import mmap
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from aspecta.base.errors import InputError
from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Bools, Ints, row_blocks

scratch_folder: ContextVar[Path | None] = ContextVar("scratch_folder", default=None)
"""Where temporary files go; by default, the system's folder for temporary files."""
VERIFIED_BYTES = 1 << 16
"""The size of a block with a checksum of its own. It is part of the stored format."""

_HUGE_PAGE = 2 << 20  # touching one byte can map this much around it
_VERIFIED_AT_ONCE = 512
# By default each map keeps its file open, and a process may often have only 1,024 open files.
_UNTRACKED: dict[str, Any] = {"trackfd": False} if os.name == "posix" else {}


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
    """Map the whole of an open file, read-only."""
    mapping = FileMap(stream.fileno(), 0, access=mmap.ACCESS_READ, **_UNTRACKED)
    mapping.path = path.resolve()
    return mapping


def temporary_map(size: int) -> FileMap:
    """Map a new, writable file that is deleted when the process ends."""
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
        return FileMap(file.fileno(), size, **_UNTRACKED)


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
    """Check the array, or these rows of it, against its file's checksums, and return it."""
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
        if found and len(found[0]) > sizes().bytes_in_memory and hasattr(mmap, "MADV_DONTNEED"):
            low, high = (bound - map_start(found[0]) for bound in byte_bounds(view))
            start = max(0, low - _HUGE_PAGE) // mmap.PAGESIZE * mmap.PAGESIZE
            found[0].madvise(mmap.MADV_DONTNEED, start, high + _HUGE_PAGE - start)


@contextmanager
def working_in(folder: Path) -> Iterator[None]:
    """Put the temporary files of large matrices in this folder."""
    token = scratch_folder.set(folder)
    try:
        yield
    finally:
        scratch_folder.reset(token)
