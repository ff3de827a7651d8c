"""Arrays over a file's bytes, with every claimed size checked against the bytes that are there."""

import math
import struct
import sys
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspecta.base.errors import InputError
from aspecta.compute import matrices

Array = NDArray[Any]


@contextmanager
def damage_reported(where: object, what: str) -> Iterator[None]:
    """Turn the errors that parsing a damaged file raises into one message for the user."""
    try:
        yield
    except InputError:
        raise
    except (
        *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, SyntaxError),
        *(struct.error, tokenize.TokenError, zipfile.BadZipFile, zlib.error),
        *(EOFError, RuntimeError),
    ) as error:
        raise InputError(
            f"{where}: {what} is damaged or cut short ({str(error)[:80]}). "
            "Copy or download the file again."
        ) from None


def view(data: Any, start: int, dtype: Any, shape: Any, where: object) -> Array:
    """Make an array over `data` from byte `start`, with no copy."""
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
        if any(points[part].max() > sys.maxunicode for part in matrices.blocks(points)):
            raise ValueError("a name is not Unicode")
    return flat.reshape(sizes)


def whole_numbers(values: Any) -> tuple[int, ...]:
    if len(values) > 8 or not all(type(n) is int and 0 <= n < 1 << 62 for n in values):
        raise ValueError("a size is not a whole number")
    return tuple(values)
