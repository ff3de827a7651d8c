"""Axis names and labels in a JSON file beside a format that has no place for them."""

import json
from functools import partial
from pathlib import Path
from typing import Any

from aspecta.base.errors import InputError
from aspecta.compute.arrays import row_blocks
from aspecta.data.vectors import Vectors
from aspecta.formats.files import read_json

_LABELS_PER_BLOCK = 1 << 16


def write_side_names(vectors: Vectors, path: Path) -> None:
    """Write the file beside `path`, if the vectors have anything to put in it."""
    labels, dump = vectors.labels, partial(json.dumps, ensure_ascii=False)
    if labels is None and vectors.columns is None:
        return
    with side_path(path).open("w", encoding="utf-8") as stream:
        stream.write(f'{{"columns": {dump(vectors.columns)}, "labels": ')
        if labels is None:
            stream.write("null}")
            return
        for rows in row_blocks(len(labels), _LABELS_PER_BLOCK):
            stream.write((", " if rows.start else "[") + dump(labels[rows].to_list())[1:-1])
        stream.write("]}")


def read_side_names(path: Path) -> dict[str, Any]:
    if not side_path(path).is_file():
        return {}
    names = read_json(side_path(path))
    if not isinstance(names, dict) or not all(
        isinstance(names.get(key), list | None) for key in ("columns", "labels")
    ):
        raise InputError(f"{side_path(path)} should hold lists of columns and labels. Delete it.")
    return {"columns": names.get("columns"), "labels": names.get("labels")}


def side_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.names.json")
