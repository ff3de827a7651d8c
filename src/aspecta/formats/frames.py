"""Polars frames from pandas frames."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError


def comes_from(value: object, package: str) -> bool:
    """Tell whether a value's class is, or extends, one of that package, without importing it."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def is_frame(value: object) -> bool:
    return comes_from(value, "polars") or comes_from(value, "pandas")


def as_frame(value: Any) -> pl.DataFrame | None:
    """Convert a Polars or pandas frame to a Polars one, and return None for anything else."""
    if isinstance(value, pl.DataFrame | pl.LazyFrame):
        return value.lazy().collect()
    if not comes_from(value, "pandas") or value.ndim != 2:
        return None
    if value.index.name is not None or value.index.dtype.kind not in "iu":
        value = value.reset_index(allow_duplicates=True)
    try:
        return pl.DataFrame([_column(str(name), column) for name, column in value.items()])
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        raise InputError(
            f"The frame cannot be read ({error}). Give each column its own name and one type."
        ) from None


def _column(name: str, column: Any) -> pl.Series:
    """Convert by hand, since `pl.from_pandas` needs PyArrow and refuses mixed ids."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    if column.dtype.kind == "f":
        return pl.Series(name, column.to_numpy(float, na_value=np.nan), nan_to_null=True)
    if len(column) and isinstance(column.iloc[0], list | tuple | np.ndarray):
        return pl.Series(name, [np.asarray(cell).tolist() for cell in column], strict=False)
    text = column.astype("string").to_numpy(object, na_value=None)
    return pl.Series(name, text.tolist(), dtype=pl.String)
