"""`.npy`, `.npz` and safetensors, with every claimed size checked against the file."""

import io
import json
import math
import struct
import sys
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from aspecta import mapped
from aspecta.errors import InputError
from aspecta.formats.files import Buffer, as_stream, check_growth

Array = NDArray[Any]
Tables = dict[str, Callable[[], Array]]
"""Arrays by name, each made only when it is asked for."""
NPY_MARK = b"\x93NUMPY"
_SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "bfloat16", "C64": "<c8"}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


@contextmanager
def damage_reported(where: object, what: str) -> Iterator[None]:
    """Word the errors that come of following a damaged file's structure."""
    try:
        yield
    except InputError:
        raise
    except (
        *(ValueError, TypeError, LookupError, AttributeError, OverflowError, SyntaxError),
        *(struct.error, tokenize.TokenError, *_ZIP_ERRORS),
    ) as error:
        raise InputError(
            f"{where}: {what} is damaged or cut short ({str(error)[:80]}). "
            "Copy or download the file again."
        ) from None


def view(data: Any, start: int, dtype: Any, shape: Any, where: object) -> Array:
    """An array over `data` from byte `start`, with no copy."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        return (view(data, start, "<u2", shape, where).astype("<u4") << 16).view("<f4")
    dtype = np.dtype(dtype)
    sizes = whole_numbers(shape)
    if dtype.kind not in "biufcUS" or not dtype.itemsize or (0 in sizes and max(sizes) > 1 << 16):
        raise ValueError(f"an array of type {dtype} and shape {sizes}")
    needed = math.prod(sizes) * dtype.itemsize
    if not 0 <= start <= len(data) - needed:
        raise InputError(
            f"{where}: an array of shape {sizes} needs {needed:,} bytes from byte {start:,}, but "
            f"only {max(len(data) - start, 0):,} are there. Copy or download the file again."
        )
    flat = np.frombuffer(data, dtype, math.prod(sizes), start)
    if dtype.kind == "U":
        points = flat.view(dtype.str[0] + "u4")
        if any(points[part].max() > sys.maxunicode for part in mapped.blocks(points)):
            raise ValueError("a name is not Unicode")
    return flat.reshape(sizes)


def whole_numbers(values: Any) -> tuple[int, ...]:
    if len(values) > 8 or not all(type(n) is int and 0 <= n < 1 << 62 for n in values):
        raise ValueError("a size is not a whole number")
    return tuple(values)


def npy_header(data: Any, where: object) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """The shape, whether it is stored by columns, the type, and the byte where the array starts."""
    with damage_reported(where, "the .npy header"), warnings.catch_warnings(action="ignore"):
        stream = io.BytesIO(data[: 1 << 14])
        first = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
        shape, fortran, dtype = read_header(stream)
        return whole_numbers(shape), fortran, dtype, stream.tell()


def read_npy(data: Any, where: object) -> Array:
    shape, fortran, dtype, start = npy_header(data, where)
    with damage_reported(where, "the .npy header"):
        if dtype.kind == "O":  # how pandas' strings get saved
            from aspecta.formats.containers.objects import as_array, load_pickle

            return as_array(load_pickle(io.BytesIO(data[start:]), where), where)
        array = view(data, start, dtype, shape[::-1] if fortran else shape, where)
        return array.T if fortran else array


def zip_members(data: Buffer, path: Path) -> dict[str, Callable[[], Any]]:
    """Each member's bytes, on demand. One that is stored as it is stays in the mapped file."""

    def member(info: zipfile.ZipInfo) -> Any:
        with damage_reported(path, f"the archive's {info.filename[:80]!r}"):
            name, extra = struct.unpack_from("<HH", data, info.header_offset + 26)
            start = info.header_offset + 30 + name + extra
            content: Any = memoryview(data)[start : start + info.compress_size]
            if info.compress_type != zipfile.ZIP_STORED:
                content = zlib.decompressobj(-zlib.MAX_WBITS).decompress(
                    content, info.file_size + 1
                )
            if info.CRC and _checksum(content) != info.CRC:  # PyTorch may leave it at 0
                raise ValueError("wrong checksum")
            return content

    with damage_reported(path, "the zip archive"):
        entries = zipfile.ZipFile(as_stream(data)).infolist()
    check_growth(path, sum(info.file_size for info in entries))
    return {info.filename: partial(member, info) for info in entries}


def _checksum(content: Any) -> int:
    data, checksum = np.frombuffer(content, np.uint8), 0
    for part in mapped.blocks(data):
        checksum = zlib.crc32(data[part].data, checksum)
    return checksum


def npz_tables(members: dict[str, Callable[[], Any]], path: Path) -> Tables:
    def table(name: str) -> Array:
        return read_npy(members[name](), f"{path}, {name}")

    return {name[:-4]: partial(table, name) for name in members if name.endswith(".npy")}


def safetensors_tables(data: Buffer, path: Path) -> Tables:
    def table(entry: Any) -> Array:
        with damage_reported(path, "the safetensors header"):
            start, stop = whole_numbers(entry["data_offsets"])
            dtype = _SAFETENSORS_TYPES[entry["dtype"]]
            if math.prod(whole_numbers(entry["shape"])) * int(entry["dtype"][-2:]) != 8 * (
                stop - start
            ):
                raise ValueError("a shape does not fit its bytes")
            return view(data, 8 + length + start, dtype, entry["shape"], path)

    with damage_reported(path, "the safetensors header"):
        length = int.from_bytes(data[:8], "little")
        if length > min(len(data) - 8, 100_000_000):  # the format's own limit
            raise ValueError(f"it claims {length:,} bytes")
        return {
            name: partial(table, entry)
            for name, entry in json.loads(data[8 : 8 + length]).items()
            if name != "__metadata__" and entry["dtype"] in _SAFETENSORS_TYPES
        }
