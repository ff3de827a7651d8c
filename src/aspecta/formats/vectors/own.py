"""Our own form: a folder with `vectors.npy` and `ids.txt`.

Where they are known it also holds the columns' names and the rows' labels in
`vectors.npy.names.json`, and a training record: the triples in `trained_on.parquet`, or a cut
record in `seen_relations.parquet`. A folder that aspecta wrote has checksums of them all.
"""

from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Ints
from aspecta.compute.checksums import VECTORS, StoredFiles, write_checksums
from aspecta.compute.matrices import save_npy
from aspecta.data.codes import compact
from aspecta.data.vectors import CUT_RECORD, TRAINED_ON, Vectors
from aspecta.formats.containers.arrays import read_npy
from aspecta.formats.files import read_json, read_lines, whole
from aspecta.formats.parquet import open_parquet
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table
from aspecta.formats.vectors.source import RawVectors, VectorInput

FILES = ("vectors.npy",)
_REMEDY = f"Copy or make the folder again. If you changed the file yourself, delete {VECTORS}."


def claims(source: VectorInput) -> bool:
    return source.is_file and source.path.name in FILES


def read(source: VectorInput) -> RawVectors:
    stored = StoredFiles(source.folder / VECTORS, _REMEDY)
    path, record, cut = (source.folder / name for name in ("ids.txt", TRAINED_ON, CUT_RECORD))
    own_ids = [path] if source.ids is None else []
    source.side_files += filter(Path.exists, [*own_ids, record, cut])
    for file in filter(stored.has, [source.path, side_path(source.path), record, *own_ids]):
        stored.verify(file)
    matrix = source.rows(read_npy(whole(source.path), source))
    rows = len(matrix)
    # Taken as they are, so that any id survives; a file that is not one id a row is a user's.
    ids = read_lines(path)["text"] if own_ids and path.is_file() else None
    if ids is None or len(ids) != rows:
        ids = source.names(rows, "ids.txt")
    trained_on = partial(read_table, open_parquet(record), TRIPLES) if record.is_file() else None
    if stored.has(cut):
        trained_on = partial(_cut_record, stored.read(cut))
    return RawVectors("aspecta", ids, matrix, trained_on=trained_on, **read_side_names(source.path))


def _cut_record(content: memoryview) -> pl.DataFrame:
    """Read in blocks, since the text of all rows would take several times the memory."""
    table = pl.scan_parquet(bytes(content))
    starts = range(0, table.select(pl.len()).collect().item() + 1, sizes().table_rows)
    return pl.concat(compact(table.slice(start, sizes().table_rows).collect()) for start in starts)


def write_vectors(vectors: Vectors, folder: Path, rows: Ints | None = None) -> None:
    """Write into an existing folder. With ascending `rows`, write only those, and no labels."""
    ids = vectors.ids.series if rows is None else vectors.ids.series.gather(rows)
    if len(bad := ids.filter(ids.str.contains("[\n\r\0]|^\ufeff"))):
        raise InputError(
            f"{vectors.name}: ids.txt has one id a line, so it cannot hold {examples(bad)}. "
            "Remove the line breaks and control characters from these ids."
        )
    matrix, lines = folder / "vectors.npy", folder / "ids.txt"
    record = folder / (CUT_RECORD if vectors.trained_on is None else TRAINED_ON)
    save_npy(matrix, vectors.matrix, rows)
    with lines.open("wb") as stream:
        ids.to_frame().write_csv(stream, include_header=False, quote_style="never")
    if rows is None:
        write_side_names(vectors, matrix)
    if vectors.training_record is not None:
        with record.open("wb") as stream:
            vectors.training_record.lazy().cast({pl.Categorical: pl.String}).sink_parquet(stream)
    written = filter(Path.exists, [matrix, lines, record, side_path(matrix)])
    write_checksums(folder / VECTORS, written)


def write_side_names(vectors: Vectors, path: Path) -> None:
    """Write axis names and labels, if any, beside a format that has no place for them."""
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
