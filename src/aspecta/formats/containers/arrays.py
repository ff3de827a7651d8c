"""`.npy`, `.npz` and safetensors files."""

import io
import json
import math
import struct
import warnings
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from aspecta.compute import matrices
from aspecta.formats.containers.buffers import Array, damage_reported, view, whole_numbers
from aspecta.formats.containers.objects import as_array, load_pickle
from aspecta.formats.files import Buffer, as_stream, check_depth, check_growth

Tables = dict[str, Callable[[], Array]]
"""Arrays by name, each made only when it is asked for."""
NPY_MARK = b"\x93NUMPY"
_SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "bfloat16", "C64": "<c8"}


def npy_header(data: Any, where: object) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """Return the shape, whether it is stored by columns, the type, and the array's first byte."""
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
            return as_array(load_pickle(io.BytesIO(data[start:]), where), where)
        array = view(data, start, dtype, shape[::-1] if fortran else shape, where)
        return array.T if fortran else array


def zip_members(data: Buffer, path: Path) -> dict[str, Callable[[], Any]]:
    """Give a function for each member's bytes. An uncompressed member stays in the mapped file."""

    def member(info: zipfile.ZipInfo) -> Any:
        with damage_reported(path, f"the archive's {info.filename[:80]!r}"):
            name, extra = struct.unpack_from("<HH", data, info.header_offset + 26)
            start = info.header_offset + 30 + name + extra
            content: Any = memoryview(data)[start : start + info.compress_size]
            if info.compress_type != zipfile.ZIP_STORED:
                inflater = zlib.decompressobj(-zlib.MAX_WBITS)
                content = inflater.decompress(content, info.file_size + 1)
            if info.CRC and _checksum(content) != info.CRC:  # PyTorch may leave it at 0
                raise ValueError("wrong checksum")
            return content

    with damage_reported(path, "the zip archive"):
        entries = zipfile.ZipFile(as_stream(data)).infolist()
    check_growth(path, sum(info.file_size for info in entries))
    return {info.filename: partial(member, info) for info in entries}


def _checksum(content: Any) -> int:
    data, checksum = np.frombuffer(content, np.uint8), 0
    for part in matrices.blocks(data):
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
            bits = math.prod(whole_numbers(entry["shape"])) * int(entry["dtype"][-2:])
            if bits != 8 * (stop - start):
                raise ValueError("a shape does not fit its bytes")
            return view(data, 8 + length + start, dtype, entry["shape"], path)

    with damage_reported(path, "the safetensors header"):
        length = int.from_bytes(data[:8], "little")
        if length > min(len(data) - 8, 100_000_000):  # the format's own limit
            raise ValueError(f"it claims {length:,} bytes")
        check_depth(header := data[8 : 8 + length], path)
        return {
            name: partial(table, entry)
            for name, entry in json.loads(header).items()
            if name != "__metadata__" and entry["dtype"] in _SAFETENSORS_TYPES
        }
