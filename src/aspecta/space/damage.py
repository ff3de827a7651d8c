"""One message for a saved space that cannot be read, whenever that comes to light."""

from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from zipfile import BadZipFile

import polars as pl

from aspecta.base.errors import InputError

REMEDY = "Fit it again."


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
        RecursionError,
        TokenError,
        BadZipFile,
        pl.exceptions.PolarsError,
    ) as error:
        raise InputError(f"The saved space {path} is damaged ({error}). {REMEDY}") from error
