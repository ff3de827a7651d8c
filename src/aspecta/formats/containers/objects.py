"""PyTorch files and plain pickles as inert objects, and the arrays that they describe."""

import io
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from aspecta.base.errors import InputError
from aspecta.formats.containers.buffers import Array, damage_reported, view, whole_numbers
from aspecta.formats.containers.pickles import Record, unpickle

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_STORAGE_TYPES = {
    **{"Double": "f8", "Float": "f4", "Half": "f2", "BFloat16": "bfloat16", "Bool": "b1"},
    **{"Long": "i8", "Int": "i4", "Short": "i2", "Char": "i1", "Byte": "u1"},
    **{"ComplexDouble": "c16", "ComplexFloat": "c8"},
}
_TENSORS = ("_rebuild_tensor", "_rebuild_tensor_v2")
_PARAMETERS = ("_rebuild_parameter", "_rebuild_parameter_with_state")
_ARRAYS = ("_reconstruct", "_frombuffer")


def load_pickle(stream: Any, where: object) -> Any:
    """Load a plain pickle, or PyTorch's older form, which is five pickles and then the storages."""
    first = unpickle(stream, where, _resolved)
    if not isinstance(first, int) or first != _LEGACY_MAGIC:
        return first
    storages: list[Record] = []
    resolve = _collecting_storages(storages)
    _, _, content, keys = (unpickle(stream, where, resolve) for _ in range(4))
    with damage_reported(where, "the list of tensors"):
        data = stream.getbuffer() if isinstance(stream, io.BytesIO) else memoryview(stream)
        types = {_storage_key(storage): _storage_type(storage) for storage in storages}
        position, chunks = stream.tell(), {}
        for key in keys:
            dtype = types[str.__str__(key)]
            size = int.from_bytes(data[position : position + 8], "little")
            size *= 2 if dtype == "bfloat16" else np.dtype(dtype).itemsize
            chunks[key] = view(data, position + 8, "u1", [size], where).data
            position += 8 + size
        for storage in storages:
            storage.state = chunks[_storage_key(storage)]
    return content


def load_torch_zip(members: dict[str, Callable[[], Any]], path: Path) -> Any:
    """Load a PyTorch file in the form that it has had since version 1.6."""
    top = min((name for name in members if name.endswith("data.pkl")), key=len)[:-8]
    if f"{top}byteorder" in members and bytes(members[f"{top}byteorder"]()) != b"little":
        raise InputError(f"{path} is big-endian. Load and save it with PyTorch on this machine.")
    storages: list[Record] = []
    stream = io.BytesIO(members[f"{top}data.pkl"]())
    content = unpickle(stream, path, _collecting_storages(storages))
    with damage_reported(path, "the list of tensors"):
        for storage in storages:
            storage.state = members[f"{top}data/{_storage_key(storage)}"]
    return content


def is_array(value: Any) -> bool:
    return _called(value) in (*_TENSORS, *_PARAMETERS, *_ARRAYS)


def as_array(value: Any, where: object) -> Array:
    """Make the tensor or NumPy array that a record describes."""
    with damage_reported(where, "a tensor"):
        if _called(value) in _PARAMETERS:
            value = value.args[0]
        if _called(value) in _TENSORS:
            return _tensor(where, *value.args[:4])
        if _called(value) == "_frombuffer":
            data, dtype, shape, order = value.args[:4]
            fortran = order == "F"
        elif _called(value) == "_reconstruct":
            _, shape, dtype, fortran, data = value.state
        else:
            raise InputError(
                f"{where}: the vectors are not a plain tensor or array. "
                "Save them as one, for example with numpy.save."
            )
        if isinstance(data, list) and len(shape) == 1:
            if not all(isinstance(item, str | int) for item in data):
                raise InputError(f"{where} holds an array of objects. Save an array of numbers.")
            return np.array(data, dtype=object)
        array = view(_bytes(data), 0, _dtype(dtype), shape[::-1] if fortran else shape, where)
        return array.T if fortran else array


def _tensor(where: object, storage: Record, offset: int, shape: Any, strides: Any) -> Array:
    (offset,), shape, strides = map(whole_numbers, ([offset], shape, strides))
    data = storage.state() if callable(storage.state) else storage.state
    flat = view(data, 0, _storage_type(storage), [storage.args[4]], where)
    last = offset + sum((n - 1) * step for n, step in zip(shape, strides, strict=True))
    # Strides of 0 could make a huge tensor of a few bytes.
    if 0 in shape or last >= len(flat) or math.prod(shape) > len(flat):
        raise InputError(
            f"{where}: a tensor of shape {shape}, offset {offset:,} and strides {strides} does "
            f"not fit its {len(flat):,} stored numbers. Copy or download the file again."
        )
    steps = [step * flat.itemsize if n > 1 else 0 for n, step in zip(shape, strides, strict=True)]
    return np.lib.stride_tricks.as_strided(flat[offset:], shape, steps, writeable=False)


def _called(value: Any) -> str:
    is_call = isinstance(value, Record) and value.args is not None
    return value.name.rpartition(".")[2] if is_call else ""


def _collecting_storages(storages: list[Record]) -> Callable[[Record], Any]:
    def resolve(call: Record) -> Any:
        if call.name == "persistent id" and call.args[0] == "storage":
            storages.append(call)
        return _resolved(call)

    return resolve


def _resolved(call: Record) -> Any:
    """Turn a NumPy scalar into its value, since dicts use such scalars as ids and row numbers."""
    if _called(call) == "scalar" and call.name.startswith("numpy"):
        dtype, data = call.args[0], call.args[1]
        if dtype.args[0][:1] in ("i", "u", "U", "S") and (raw := _bytes(data, 4096)):
            return view(raw, 0, _dtype(dtype), [], "a pickled name").item()
    return call


def _storage_key(storage: Record) -> str:
    return str.__str__(storage.args[2])


def _storage_type(storage: Record) -> str:
    return _STORAGE_TYPES[storage.args[1].name.rpartition(".")[2].removesuffix("Storage")]


def _bytes(value: Any, most: int | None = None) -> Any:
    """Return a pickled value's bytes. Protocol 2 spells them as text to be encoded."""
    if _called(value) == "encode":
        value = value.args[0]
    if not isinstance(value, str | bytes | bytearray) or len(value) > (most or len(value)):
        raise ValueError("an array has no bytes, or a name is too long")
    return value.encode("latin-1") if isinstance(value, str) else value


def _dtype(record: Record) -> str:
    code, order = record.args[0], record.state[1]
    if not re.fullmatch(r"[<>|=][biufcUS][0-9]{1,5}", order[:2] + code[:8]):
        raise ValueError("an array holds objects")
    return order + code
