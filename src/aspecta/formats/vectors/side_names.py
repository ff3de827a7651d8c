"""Axis names and labels in a JSON file beside a format that has no place for them."""

from pathlib import Path
from typing import Any

import polars as pl

from aspecta.base.errors import InputError
from aspecta.data.vectors import Vectors
from aspecta.formats.files import read_json


def write_side_names(vectors: Vectors, path: Path) -> None:
    """Write the file beside `path`, if the vectors have anything to put in it."""
    if vectors.labels is not None or vectors.columns is not None:
        labels = [None] if vectors.labels is None else vectors.labels.implode()
        with side_path(path).open("wb") as stream:
            pl.DataFrame({"columns": [vectors.columns], "labels": labels}).write_ndjson(stream)


def read_side_names(path: Path) -> dict[str, Any]:
    side, keys = side_path(path), ("columns", "labels")
    names = read_json(side) if side.is_file() else {}
    if not isinstance(names, dict) or not all(isinstance(names.get(k), list | None) for k in keys):
        raise InputError(f"{side} should hold lists of columns and labels. Delete it.")
    return {key: names.get(key) for key in keys}


def side_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.names.json")
