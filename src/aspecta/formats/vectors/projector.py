"""TensorBoard's projector: one TSV file of bare numbers, and one of metadata in the same order."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from aspecta.base.errors import InputError
from aspecta.data.vectors import Vectors
from aspecta.formats.delimited import Layout, open_text
from aspecta.formats.files import plain_name
from aspecta.formats.roles import find_named
from aspecta.formats.spreadsheet import guarded_frame, unguarded
from aspecta.formats.vectors.columns import INDEX_NAMES
from aspecta.formats.vectors.numbers import wide_frame
from aspecta.formats.vectors.source import RawVectors, VectorInput
from aspecta.formats.vectors.table import bare_matrix

FILES = ("tensors.tsv", "vectors.tsv", "vecs.tsv", "*_tensor.tsv")
_OURS = ["id", "label"]


def claims(source: VectorInput) -> bool:
    if source.ids is not None or not source.is_file or _metadata(source) is None:
        return False
    # Rows that begin with a name, or under a header, are an ordinary table.
    first = source.head.decode(errors="replace").strip("\ufeff\r\n").partition("\n")[0].split("\t")
    return len(first) > 1 and all(re.fullmatch(r"[-+.\deE]+|", cell.strip()) for cell in first[:2])


def read(source: VectorInput) -> RawVectors:
    matrix = bare_matrix(source.path, "\t")
    path = _metadata(source) or source.path
    ids, labels, header = _names(path)
    if len(ids) != len(matrix):
        raise InputError(
            f"{source} has {len(matrix):,} rows, but {path.name} has {len(ids):,}, "
            "not counting blank lines. Export both again, with no empty label."
        )
    has_axes = header[:2] == _OURS and len(header) - 2 == matrix.shape[1]
    columns = header[2:] if has_axes else None
    return RawVectors("TensorBoard projector", ids, matrix, (), columns, labels)


def _names(path: Path) -> tuple[pl.Series, pl.Series | None, list[str]]:
    """Read the metadata's ids, labels and header. Other columns may be many, and are not kept."""
    table = open_text(path, separator="\t", quoted=False)
    header = unguarded(table.first_rows["text"][:1].str.split("\t")[0]).to_list()
    if len(header) == 1:  # the projector's own rule: one column has no header
        return unguarded(pl.concat(table.rows())["text"]), None, []
    ours = header[:2] == _OURS
    id_at = 0 if ours else find_named(header, "entity")
    if id_at is None:  # the first column, unless it only counts the rows
        id_at = int(INDEX_NAMES.fullmatch(header[0].strip()) is not None)
    label_at = 1 if ours else find_named(header, "label", [id_at])
    kept = {"id": id_at} | ({} if label_at is None else {"label": label_at})
    ids, *labels = map(unguarded, table.read(Layout(1, len(header), kept)).cells)
    return ids, labels[0] if labels else None, header


def write_projector(vectors: Vectors, path: Path, blocks: Iterator[slice]) -> None:
    if vectors.dim < 2:
        raise InputError("The projector needs two dimensions or more. Export to .csv instead.")
    with path.open("wb") as tensors, metadata_path(path).open("wb") as names:
        for rows in blocks:
            table = wide_frame(vectors, rows)
            metadata = guarded_frame(_metadata_frame(vectors, table))
            header = metadata.width > 1 and not rows.start
            table[:, -vectors.dim :].write_csv(tensors, separator="\t", include_header=False)
            metadata.write_csv(names, separator="\t", include_header=header, quote_style="never")


def _metadata_frame(vectors: Vectors, table: pl.DataFrame) -> pl.DataFrame:
    numbers = table[:, -vectors.dim :]
    metadata = table.select("id")
    if vectors.labels is not None or vectors.columns is not None:
        # The projector skips blank lines and knows no quoting, so a label is one plain line.
        label = table.get_column("label", default=table["id"]).str.replace_all(r"\s+", " ")
        label = label.str.strip_chars().replace("", None).fill_null(table["id"])
        metadata = metadata.with_columns(label=label)
    if vectors.columns is not None:  # as metadata, each axis can colour the points
        metadata = metadata.hstack(numbers.rename(lambda name: re.sub(r"[\t\r\n]", " ", name)))
    return metadata


def metadata_path(path: Path) -> Path:
    return path.with_name(f"{plain_name(path).stem}_metadata.tsv")


def _metadata(source: VectorInput) -> Path | None:
    stem = plain_name(source.path).stem
    names = [metadata_path(source.path).name, f"{stem.removesuffix('_tensor')}_metadata.tsv"]
    if re.fullmatch("tensors?|vectors|vecs|embeddings?(?:_projector)?", stem):
        names += ["metadata.tsv", "meta.tsv"]
    return source.beside(*names)
