"""Our own form: a folder with `vectors.npy` and `ids.txt`.

Where they are known it also holds `trained_on.parquet`, and the columns' names and the rows'
labels in `vectors.npy.names.json`.
"""

from functools import partial
from pathlib import Path

import polars as pl

from aspecta.errors import InputError, examples
from aspecta.formats.containers.arrays import read_npy
from aspecta.formats.files import read_lines, whole
from aspecta.formats.parquet import open_parquet
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table
from aspecta.formats.vectors.side_names import read_side_names, write_side_names
from aspecta.formats.vectors.source import Found, Source
from aspecta.mapped import save_npy
from aspecta.vectors import Vectors

FILES = ("vectors.npy",)


def claims(source: Source) -> bool:
    return source.is_file and source.path.name in FILES


def read(source: Source) -> Found:
    matrix = source.rows(read_npy(whole(source.path), source))
    rows = len(matrix)
    path, record = source.folder / "ids.txt", source.folder / "trained_on.parquet"
    # Taken as they are, so that any id survives; a file that is not one id a row is a user's.
    ids = read_lines(path)["text"] if source.ids is None and path.is_file() else None
    if ids is None or len(ids) != rows:
        ids = source.names(rows, "ids.txt")
    trained_on = partial(read_table, open_parquet(record), TRIPLES) if record.is_file() else None
    return Found("aspecta", ids, matrix, trained_on=trained_on, **read_side_names(source.path))


def write_vectors(vectors: Vectors, folder: Path) -> None:
    """Write into an existing folder."""
    ids = vectors.ids.series
    if len(bad := ids.filter(ids.str.contains("[\n\r\0]|^\ufeff"))):
        raise InputError(
            f"{vectors.name}: ids.txt has one id a line, so it cannot hold {examples(bad)}. "
            "Remove the line breaks and control characters from these ids."
        )
    save_npy(folder / "vectors.npy", vectors.matrix)
    with (folder / "ids.txt").open("wb") as stream:
        ids.to_frame().write_csv(stream, include_header=False, quote_style="never")
    write_side_names(vectors, folder / "vectors.npy")
    if vectors.trained_on is not None:
        with (folder / "trained_on.parquet").open("wb") as stream:
            vectors.trained_on.lazy().cast({pl.Categorical: pl.String}).sink_parquet(stream)
