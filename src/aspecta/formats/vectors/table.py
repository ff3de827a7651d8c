"""Vectors in a table, with a column for each dimension or one column of lists."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from aspecta import mapped
from aspecta.errors import InputError, examples
from aspecta.formats.containers.arrays import Array
from aspecta.formats.frames import as_frame, comes_from
from aspecta.formats.headers import COMMENT, is_title, usual_width
from aspecta.formats.sheet import Sheet, read_sheet
from aspecta.formats.spreadsheet import unguarded, write_csv_blocks
from aspecta.formats.vectors.blocks import stacked, wide_frame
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

FILES = ("*entity_embeddings.tsv", "*.csv", "*.tsv")
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|summe|gesamt|(average|mean|avg)", re.IGNORECASE)
_ROUNDING = 0.02  # how far a total that was rounded for display may be off, by its length
_SAVED_INDEX = ("__null_dask_index__", "__index_level_0__")


def claims(source: Source) -> bool:
    if source.is_file:
        return b"\0" not in source.head or source.head[:2] == b"\xff\xfe"
    return comes_from(source.value, "polars") or comes_from(source.value, "pandas")


def read(source: Source) -> Found:
    if source.is_file:
        return read_delimited(source)
    frame = as_frame(source.value)
    frame = pl.DataFrame() if frame is None else frame
    plan, columns = plan_frame(source, frame)
    matrix = frame_matrix(frame[columns], str(source), plan.lists is not None)
    ids, labels = (
        None if i is None else frame.to_series(i).cast(pl.String) for i in (plan.id, plan.label)
    )
    return table_found(source, "a frame", plan, ids, labels, matrix)


def plan_frame(source: Source, frame: pl.DataFrame) -> tuple[Plan, list[str]]:
    """The plan for a table that starts like this frame, and the columns with its numbers."""
    if frame.is_empty():
        raise InputError(f"{source} has no rows of vectors. Give a full table.")
    kinds = [column_kind(column) for column in frame]
    # Dask and pandas save the rows' numbers as a last column, which is no dimension.
    if frame.columns[-1] in _SAVED_INDEX and kinds[-1] == "whole":
        kinds[-1] = "other"
    plan = plan_columns(source, frame.columns, kinds)
    return plan, [frame.columns[i] for i in plan.dimensions or [plan.lists or 0]]


def frame_matrix(
    frame: pl.DataFrame, name: str, is_list: bool, start: int = 0, width: int | None = None
) -> Array:
    """The numbers in a frame's one column of lists, or in all of its columns."""
    if is_list:
        return list_matrix(frame.to_series(), lambda row: f"{name}, row {start + row + 1}", width)
    for column, kind in frame.schema.items():
        if not kind.is_numeric():
            raise InputError(f"{name}: column {column!r} holds {kind}. Give numbers.")
    is_double = pl.Float64 in frame.dtypes
    return frame.cast(pl.Float64 if is_double else pl.Float32).to_numpy()


def bare_matrix(sheet: Sheet) -> Array:
    """A table that holds nothing but numbers."""
    width = usual_width(sheet.top)
    return _read_rows(sheet, 0, width, Plan(None, None, None, list(range(width)), None, []))[2]


def write_table(vectors: Vectors, path: Path, blocks: Iterator[slice]) -> None:
    write_csv_blocks((wide_frame(vectors, rows) for rows in blocks), path)


def table_found(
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
    ids, labels, matrix = _read_rows(sheet, start, width, plan, top[full[-1]] if full else None)
    if ids is not None and _ends_in_total(ids[-1] or "", matrix):
        plan = replace(plan, remarks=[*plan.remarks, f"the last row, {ids[-1]!r}, left out"])
        ids, labels, matrix = ids[:-1], None if labels is None else labels[:-1], matrix[:-1]
    return table_found(source, "a table", plan, ids, labels, matrix)


def _ends_in_total(name: str, matrix: Array) -> bool:
    """Whether the last row is a spreadsheet's sum or mean of the others. `total` is a word too."""
    total, rest = _TOTAL.fullmatch(name.rstrip(":")), matrix[:-1]
    if total is None or not len(rest):
        return False
    expected = np.sum([rest[rows].sum(axis=0, dtype=float) for rows in mapped.blocks(rest)], axis=0)
    expected /= len(rest) if total[1] else 1
    return bool(np.linalg.norm(matrix[-1] - expected) <= _ROUNDING * np.linalg.norm(expected))


def _read_rows(
    sheet: Sheet, start: int, width: int, plan: Plan, header: list[str] | None = None
) -> tuple[pl.Series | None, pl.Series | None, Array]:
    names: dict[int, list[pl.Series]] = {i: [] for i in (plan.id, plan.label) if i is not None}
    blocks = _data_blocks(sheet, start, header)
    matrix = stacked(_number_blocks(sheet.path, blocks, width, plan, names))
    ids, labels = (
        None if i is None else pl.concat(names[i]).replace("", None) for i in (plan.id, plan.label)
    )
    return ids, labels, matrix


def _data_blocks(sheet: Sheet, start: int, header: list[str] | None) -> Iterator[pl.DataFrame]:
    """Without comments, and without the header that files which were joined end to end repeat."""
    cells = pl.col("cells").list
    is_other = (cells.len() == 1) & cells.first().str.contains(COMMENT)
    if header:
        is_other |= cells.head(len(header)) == pl.lit(header)
    return filter(len, (block.filter(~is_other) for block in sheet.blocks(start)))


def _number_blocks(
    path: Path,
    blocks: Iterator[pl.DataFrame],
    width: int,
    plan: Plan,
    names: dict[int, list[pl.Series]],
) -> Iterator[Array]:
    """The numbers in blocks. The cells of the columns in `names` are added to its lists."""
    length = None
    for block in blocks:
        cells, place = block["cells"], _line_of(path, block["line"])
        odd = (cells.list.len() < width) | (cells.list.slice(width).list.join("") != "")
        if odd.any():
            row = odd.arg_true()[0]
            raise InputError(
                f"{place(row)}: expected {width} columns, but found {len(cells[row])}. "
                "Correct the row; if it is the last, the file may be cut short."
            )
        for position, found in names.items():
            found.append(unguarded(cells.list.get(position)) + "")  # a copy frees the block
        if plan.lists is not None:
            table = list_matrix(cells.list.get(plan.lists), place, length)
            length = table.shape[1]
            yield table
        else:
            first, count = plan.dimensions[0], len(plan.dimensions)
            is_run = plan.dimensions == list(range(first, first + count))
            picked = (
                cells.list.slice(first, count) if is_run else cells.list.gather(plan.dimensions)
            )
            yield numbers(picked, count, place, decimal_comma=True)


def _line_of(path: Path, lines: pl.Series) -> Place:
    return lambda row: f"{path}, line {lines[row]}"
