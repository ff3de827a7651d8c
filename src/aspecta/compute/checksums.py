"""Checksums of stored files: a CRC-32 for each block, in a JSON file beside them.

A large file is mapped, and `mapping.verify` checks each of its blocks when that is first read.
"""

import json
import zlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspecta.base.errors import InputError
from aspecta.base.sizes import sizes
from aspecta.compute import mapping

VECTORS = "vectors.crc32.json"
"""The checksums of a folder of vectors."""
_DIGITS = 8


def write_checksums(path: Path, files: Iterable[Path]) -> None:
    """Write the sizes and checksums of these files, which lie in or below the folder of `path`."""
    listed = {}
    for file in files:
        with file.open("rb") as stream:
            blocks = iter(partial(stream.read, mapping.VERIFIED_BYTES), b"")
            entry = {"crc32": "".join(map(_checksum, blocks)), "bytes": stream.tell()}
        listed[file.relative_to(path.parent).as_posix()] = entry
    path.write_text(json.dumps(listed), encoding="utf-8")


class StoredFiles:
    """Opens the files whose checksums are in `path`.

    Args:
        remedy: What the message about a damaged file tells the user to do.
        required: Whether `path` must exist. Releases up to 0.2.0 wrote no checksums.
    """

    def __init__(self, path: Path, remedy: str, *, required: bool = False) -> None:
        self.folder, self._remedy = path.parent, remedy
        self._listed: dict[str, tuple[int, str]] | None = None
        if required or path.exists():
            try:
                entries = json.loads(path.read_bytes()).items()
                self._listed = {name: (e["bytes"], str(e["crc32"])) for name, e in entries}
            except (
                OSError,
                ValueError,
                KeyError,
                TypeError,
                AttributeError,
                RecursionError,
            ) as error:
                raise self.damaged(path, "it is missing, or lists no checksums") from error

    @property
    def has_checksums(self) -> bool:
        return self._listed is not None

    def has(self, path: Path) -> bool:
        """Whether this optional file was stored, even if it has been lost since."""
        return self._name(path) in (self._listed or ()) or path.is_file()

    def verify(self, path: Path) -> None:
        """Raise unless the whole file is as it was written."""
        if self.has_checksums:
            self.read(path)

    def read(self, path: Path) -> memoryview:
        """All of a file's bytes, verified."""
        return mapping.verify(self.open(path)).data

    def open(self, path: Path) -> NDArray[np.uint8]:
        """A file's bytes. Only a small file is verified at once."""
        return _verified_if_small(np.frombuffer(self.map(path), np.uint8))

    def matrix(self, path: Path) -> NDArray[Any]:
        """The array in a `.npy` file. Only a small one is verified at once."""
        mapped = self.map(path)
        mapping.verify(np.frombuffer(mapped, np.uint8)[:1])
        np.lib.format.read_magic(mapped)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(mapped)
        numbers = np.frombuffer(mapped, dtype, offset=mapped.tell())
        if not self.has_checksums and dtype.kind == "f":
            mapped.check_with(partial(self._check_finite, path, dtype, mapped.tell()))
        return _verified_if_small(numbers.reshape(shape, order="F" if by_column else "C"))

    def map(self, path: Path) -> mapping.FileMap:
        """A file that has the right size, with none of its blocks verified yet."""
        if not path.is_file() or not path.stat().st_size:
            raise self.damaged(path, "it is missing or empty")
        with path.open("rb") as stream:
            mapped = mapping.map_file(stream, path)
        if self._listed is not None:
            size, checksums = self._listed.get(self._name(path), (None, ""))
            if size != len(mapped):
                raise self.damaged(path, "it does not have the size that was recorded")
            mapped.check_with(partial(self._check_block, path, checksums))
        return mapped

    def damaged(self, path: Path, cause: str) -> InputError:
        return InputError(f"{path} is damaged ({cause}). {self._remedy}")

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def _check_block(self, path: Path, checksums: str, number: int, block: memoryview) -> None:
        if _checksum(block) != checksums[number * _DIGITS : (number + 1) * _DIGITS]:
            raise self.damaged(path, "it does not match its checksum")

    def _check_finite(
        self, path: Path, dtype: np.dtype[Any], header: int, number: int, block: memoryview
    ) -> None:
        """Without checksums, only damage that leaves NaN or infinity can be seen."""
        if not np.isfinite(np.frombuffer(block[0 if number else header :], dtype)).all():
            raise self.damaged(path, "it holds NaN or infinity")


def _verified_if_small(array: NDArray[Any]) -> NDArray[Any]:
    return mapping.verify(array) if array.nbytes <= sizes().bytes_in_memory else array


def _checksum(block: bytes | memoryview) -> str:
    return f"{zlib.crc32(block):0{_DIGITS}x}"
