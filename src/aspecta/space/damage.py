"""One message for a saved space that cannot be read, whenever that comes to light."""

from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aspecta import mapped
from aspecta.errors import InputError


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Any failure to read the saved space at `path` becomes that message."""
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        SyntaxError,
        TokenError,
        BadZipFile,
        pl.exceptions.PolarsError,
    ) as error:
        raise _damaged(path, error) from error


def finite(values: NDArray[Any], source: NDArray[Any]) -> NDArray[Any]:
    """`values`, which come from the matrix `source`: a large file is checked only as it is read."""
    _, path = mapped.map_of(source) or (None, None)
    if path is not None and not np.isfinite(values).all():
        raise _damaged(f"that holds {path}", "its numbers are not as they were written")
    return values


def _damaged(path: object, cause: object) -> InputError:
    return InputError(f"The saved space {path} is damaged ({cause}). Fit it again.")
