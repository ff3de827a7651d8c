"""Vectors in a table, with a column for each dimension or one column of lists."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from aspecta.errors import InputError, examples
from aspecta.formats.containers.arrays import Array
from aspecta.formats.frames import as_frame, comes_from
from aspecta.formats.headers import COMMENT, is_title, usual_width
from aspecta.formats.parquet import read_parquet
from aspecta.formats.partitions import is_parquet
from aspecta.formats.sheet import Sheet, read_sheet
from aspecta.formats.spreadsheet import unguarded, write_csv
from aspecta.formats.vectors.columns import Place, list_matrix, numbers
from aspecta.formats.vectors.source import Found, Source
from aspecta.formats.vectors.table_plan import (
    Plan,
    column_kind,
    first_vector,
    plan_columns,
    usual_kind,
)
from aspecta.vectors import Vectors

FILES = ("*.parquet", "*entity_embeddings.tsv", "*.csv", "*.tsv")


def claims(source: Source) -> bool:
    if source.is_file:
        return b"\0" not in source.head or is_parquet(source.path) or source.head[:2] == b"\xff\xfe"
    return comes_from(source.value, "polars") or comes_from(source.value, "pandas")


def read(source: Source) -> Found:
    if source.is_file and not is_parquet(source.path):
        return read_delimited(source)
    frame = read_parquet(source.path) if source.is_file else as_frame(source.value)
    if frame is None or frame.is_empty():
        raise InputError(f"{source} has no rows of vectors. Give a full table.")
    kinds = [column_kind(column) for column in frame]
    plan = plan_columns(source, frame.columns, kinds)

    def place(row: int) -> str:
        return f"{source}, row {row + 1}"

    if plan.lists is None:
        matrix = frame[:, plan.dimensions].to_numpy()
    else:
        matrix = list_matrix(frame.to_series(plan.lists), place)
    ids, labels = (
        None if i is None else frame.to_series(i).cast(pl.String) for i in (plan.id, plan.label)
    )
    return _found(source, "Parquet" if source.is_file else "a frame", plan, ids, labels, matrix)


def bare_matrix(sheet: Sheet) -> Array:
    """A table that holds nothing but numbers."""
    width = usual_width(sheet.top)
    return _read_rows(sheet, 0, width, Plan(None, None, None, list(range(width)), None, []))[2]


def wide_frame(vectors: Vectors) -> pl.DataFrame:
    """`to_polars`, with numbers that keep their value as text and in any Parquet reader."""
    frame = vectors.to_polars()
    return frame.cast({pl.Float16: pl.Float32})


def write_table(vectors: Vectors, path: Path) -> None:
    write_csv(wide_frame(vectors), path)


def write_parquet(vectors: Vectors, path: Path) -> None:
    """Embedding Atlas projects the list column, and colours by the axes' own columns."""
    frame = wide_frame(vectors)
    names = frame.columns[frame.width - vectors.dim :]
    if "vector" in names:
        raise InputError("An axis is called 'vector', as the list column is. Rename that axis.")
    frame = frame.with_columns(
        vector=pl.Series(frame.select(names).to_numpy(order="c")).arr.to_list()
    )
    with path.open("wb") as stream:
        (frame.drop(names) if vectors.columns is None else frame).write_parquet(stream)


def _found(
    source: Source,
    form: str,
    plan: Plan,
    ids: pl.Series | None,
    labels: pl.Series | None,
    matrix: Array,
) -> Found:
    ids = source.names(len(matrix)) if ids is None else ids
    columns = plan.columns if len(plan.columns or ()) == matrix.shape[1] else None
    return Found(form, ids, matrix, plan.remarks, columns, labels)


def read_delimited(source: Source, separator: str | None = None) -> Found:
    sheet = read_sheet(source.path, separator=separator)
    top = sheet.top
    start = first_vector(sheet)
    if start is None:
        raise InputError(
            f"{sheet.place(0)}: expected an id and numbers, but found "
            f"{examples((cell[:40] for cell in top[0]), 4)}. Give a file of vectors."
        )
    full = [row for row in range(start) if not is_title(sheet, row)]
    width = usual_width(top[start:])
    header = None
    if full:
        header = unguarded(pl.Series(top[full[-1]])).to_list()
        header = [""] * (len(header) == width - 1) + header  # R gives its row names no header
        if len(header) < width or any(len(top[row]) >= width for row in full[:-1]):
            raise InputError(
                f"{sheet.place(full[0])}: this row is neither vectors nor a header of {width} "
                "columns. Correct or delete it."
            )
        width = len(header)
    elif (
        start
        and len(top[start - 1]) == 1
        and " " not in top[start - 1][0]
        and top[start - 1][0][:1] != "#"
    ):
        raise InputError(
            f"{sheet.place(start - 1)}: an id with no numbers. Complete or delete the row."
        )
    sample = top[start : start + 30]
    kinds = [
        usual_kind([cells[i] if i < len(cells) else "" for cells in sample]) for i in range(width)
    ]
    plan = plan_columns(source, header, kinds)
    plan = replace(plan, remarks=["a header" if header else "no header", *plan.remarks])
    ids, labels, matrix = _read_rows(sheet, start, width, plan)
    return _found(source, "a table", plan, ids, labels, matrix)


def _read_rows(
    sheet: Sheet, start: int, width: int, plan: Plan
) -> tuple[pl.Series | None, pl.Series | None, Array]:
    names: dict[int, list[pl.Series]] = {i: [] for i in (plan.id, plan.label) if i is not None}
    tables: list[Array] = []
    for block in sheet.blocks(start):
        block = block.filter(
            (pl.col("cells").list.len() > 1) | ~pl.col("cells").list.first().str.contains(COMMENT)
        )
        cells, place = block["cells"], _line_of(sheet.path, block["line"])
        if block.is_empty():
            continue
        odd = (cells.list.len() < width) | (cells.list.slice(width).list.join("") != "")
        if odd.any():
            row = odd.arg_true()[0]
            raise InputError(
                f"{place(row)}: expected {width} columns, but found {len(cells[row])}. "
                "Correct the row; if it is the last, the file may be cut short."
            )
        for position, found in names.items():
            found.append(unguarded(cells.list.get(position)))
        if plan.lists is not None:
            tables.append(
                list_matrix(
                    cells.list.get(plan.lists), place, tables[0].shape[1] if tables else None
                )
            )
        else:
            first, count = plan.dimensions[0], len(plan.dimensions)
            is_run = plan.dimensions == list(range(first, first + count))
            picked = (
                cells.list.slice(first, count) if is_run else cells.list.gather(plan.dimensions)
            )
            tables.append(numbers(picked, count, place, decimal_comma=True))
    ids, labels = (
        None if i is None else pl.concat(names[i]).replace("", None) for i in (plan.id, plan.label)
    )
    return ids, labels, np.vstack(tables)


def _line_of(path: Path, lines: pl.Series) -> Place:
    return lambda row: f"{path}, line {lines[row]}"
