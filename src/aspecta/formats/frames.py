"""Polars frames from pandas frames, from JSON and from JSON Lines."""

import re
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.formats.files import check_depth, first_bytes, is_file, read_json, suffix, whole

_LINES = re.compile(rb"\W*\{.*\}\s*\n\{")


def comes_from(value: object, package: str) -> bool:
    """Tell whether a value's class is, or extends, one of that package, without importing it."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(value).__mro__)


def is_frame(value: object) -> bool:
    return comes_from(value, "polars") or comes_from(value, "pandas")


def as_frame(value: Any) -> pl.DataFrame | None:
    """Convert a frame, a file of JSON or JSON Lines, or JSON's content. Return None for others."""
    form = suffix(value) if is_file(value) else None
    try:
        if form in (".jsonl", ".ndjson") or (form == ".json" and _LINES.match(first_bytes(value))):
            return _from_lines(value)
        if form == ".json" or isinstance(value, dict | list):
            return _from_json(read_json(value) if form else value)
        if comes_from(value, "pandas") and value.ndim == 2:
            if value.index.name is not None or value.index.dtype.kind not in "iu":
                value = value.reset_index(allow_duplicates=True)
            return pl.DataFrame([_column(str(name), column) for name, column in value.items()])
    except InputError:
        raise
    except (pl.exceptions.PolarsError, TypeError, ValueError, OverflowError) as error:
        name, reason = value if form else "The frame", str(error).partition("\n")[0][:200]
        raise InputError(f"{name} is no table ({reason}). Correct its columns.") from None
    return value.lazy().collect() if isinstance(value, pl.DataFrame | pl.LazyFrame) else None


def _from_lines(path: Any) -> pl.DataFrame:
    check_depth(data := whole(path)[:].removeprefix(b"\xef\xbb\xbf"), path)
    try:
        return pl.read_ndjson(data, infer_schema_length=None)
    except pl.exceptions.PolarsError:  # which does not tell the line
        return _from_json(read_json(path, by_line=True))


def _from_json(rows: Any) -> pl.DataFrame:
    """Make a table of a list of rows, or of a map from each id to its record or its values."""
    if isinstance(rows, dict) and all(isinstance(value, dict) for value in rows.values()):
        rows = [{":ID": key, **record} for key, record in rows.items()]
    elif isinstance(rows, dict):
        rows = [(k, v) for k, vs in rows.items() for v in (vs if isinstance(vs, list) else [vs])]
    return pl.DataFrame(list(rows), orient="row", infer_schema_length=None, strict=False)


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
