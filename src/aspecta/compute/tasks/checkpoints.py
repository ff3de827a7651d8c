"""Finished tasks' results on disk, so that a job that was stopped need not repeat them.

A file is named by a hash of its task's function and arguments, so it can serve no other task. It
holds arrays and JSON, and never a pickle.
"""

import hashlib
import io
import json
import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.base.notes import log

_SUFFIX = ".task"
_LEAST_SECONDS = 0.05
_BYTES_A_SECOND = 50e6  # a result that is made faster than this is cheaper to make again
_KEPT_CLASSES: dict[str, Any] = {}
UNREADABLE = OSError, ValueError, LookupError, TypeError, EOFError, BadZipFile


def checkpointable[Kept: type](kind: Kept) -> Kept:
    """Let a dataclass be part of a task's result. No other class is ever built from a file."""
    _KEPT_CLASSES[kind.__qualname__] = kind
    return kind


def pickle_into(write: Callable[[Any], object], value: object) -> None:
    """Equal values give equal bytes, which can name a checkpoint. Arrays are not copied."""
    pickler = pickle.Pickler(SimpleNamespace(write=write), protocol=5)
    pickler.fast = True  # no memo, which would depend on which objects happen to be shared
    pickler.dump(value)


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder, self._announced = folder.resolve(), False

    def for_work(self, work: object) -> Callable[[object], Path]:
        """A function from an item to its task's file."""
        start = hashlib.sha256(version("aspecta").encode())
        pickle_into(start.update, work)

        def file_of(item: object) -> Path:
            digest = start.copy()
            pickle_into(digest.update, item)
            return self.folder / (digest.hexdigest() + _SUFFIX)

        return file_of

    def read(self, file: Path) -> list[Any]:
        """The result in a list, which is empty if there is none or its checksums fail."""
        try:
            result = read_value(file)
        except UNREADABLE:
            return []
        if not self._announced:
            log.info(f"Resuming from the work kept in {self.folder}.")
            self._announced = True
        return [result]

    def write(self, file: Path, result: Any, seconds: float) -> None:
        arrays = as_arrays(result)
        worthwhile = _LEAST_SECONDS + sum(a.nbytes for a in arrays.values()) / _BYTES_A_SECOND
        if seconds <= worthwhile:
            return
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with file.open("wb") as stream:
                np.savez(stream, **arrays)
        except OSError as error:
            with suppress(OSError):
                file.unlink()
            raise InputError(
                f"Finished work cannot be kept in {self.folder} ({error.strerror}). Make room "
                "there, then run the same command again: it resumes."
            ) from None

    def clear(self) -> None:
        """Remove the checkpoints, and their folder if nothing else is in it."""
        for file in self.folder.glob("?" * 64 + _SUFFIX):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self.folder.rmdir()


def as_arrays(value: Any) -> dict[str, Any]:
    """Turn a value into the named arrays of an `.npz` file, from which `read_value` rebuilds it."""
    arrays: dict[str, Any] = {}
    plan = _flattened(value, arrays)
    return arrays | {"plan": np.array(json.dumps(plan).encode())}


def read_value(file: Path) -> Any:
    """Raises one of `UNREADABLE` for a damaged file, or one of another kind."""
    with np.load(file) as arrays:
        return _rebuilt(json.loads(arrays["plan"].item()), arrays)


def _flattened(value: Any, arrays: dict[str, Any]) -> list[Any]:
    """A value as JSON, with its arrays moved to `arrays`."""
    if isinstance(value, pl.DataFrame):
        return ["frame", _flattened(np.frombuffer(value.write_ipc(None).getvalue(), "u1"), arrays)]
    if isinstance(value, np.ndarray | np.generic):
        arrays[name := str(len(arrays))] = value
        return ["array", name]
    if isinstance(value, list | tuple):
        kind = "list" if isinstance(value, list) else "tuple"
        return [kind, [_flattened(each, arrays) for each in value]]
    if isinstance(value, dict):
        return ["dict", _flattened(list(value.items()), arrays)]
    if is_dataclass(value) and _KEPT_CLASSES.get(name := type(value).__qualname__) is type(value):
        return [name, _flattened({f.name: getattr(value, f.name) for f in fields(value)}, arrays)]
    if isinstance(value, str | float | int | None):
        return ["plain", value]
    raise TypeError(f"A task's result cannot hold a {type(value).__name__}; see `checkpointable`.")


def _rebuilt(plan: list[Any], arrays: Any) -> Any:
    match plan:
        case ["plain", value]:
            return value
        case ["array", name]:
            array = arrays[name]
            return array if array.ndim else array[()]
        case ["frame", inner]:
            return pl.read_ipc(io.BytesIO(_rebuilt(inner, arrays).tobytes()))
        case ["list" | "tuple" as kind, parts]:
            values = [_rebuilt(part, arrays) for part in parts]
            return values if kind == "list" else tuple(values)
        case ["dict", inner]:
            return dict(_rebuilt(inner, arrays))
    return _KEPT_CLASSES[plan[0]](**_rebuilt(plan[1], arrays))
