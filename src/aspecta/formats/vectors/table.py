"""Vectors in a table, with a column for each dimension or one column of lists."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.data.vectors import Vectors
from aspecta.formats.containers.buffers import Array
from aspecta.formats.delimited import Layout, TextTable, open_text
from aspecta.formats.frames import as_frame, is_frame
from aspecta.formats.graphs.neo4j import GDS_HEADERS, gds_table
from aspecta.formats.headers import is_title, usual_width
from aspecta.formats.spreadsheet import unguarded, write_csv_blocks
from aspecta.formats.vectors import columns as finding
from aspecta.formats.vectors.columns import VectorColumns, column_kind, find_columns, usual_kind
from aspecta.formats.vectors.numbers import list_matrix, stack_text_rows, wide_frame, wide_matrix
from aspecta.formats.vectors.source import RawVectors, VectorInput

FILES = (GDS_HEADERS, "*entity_embeddings.[ct]sv", "*nodes.[ct]sv", "*.csv", "*.tsv")
_SUMMARY = re.compile(r"(?i)(?:(?:grand |sub)?totals?|sum|summe|gesamt|average|mean|avg):*")
_SAVED_INDEX = ("__null_dask_index__", "__index_level_0__")
Names = list[pl.Series | None]
"""The ids and the labels, where the table has them."""


def claims(source: VectorInput) -> bool:
    return b"\0" not in source.head if source.is_file else is_frame(source.value)


def read(source: VectorInput) -> RawVectors:
    if is_gds := source.is_file and source.path.match(GDS_HEADERS):
        source.side_files += sorted(source.folder.glob("nodes*.csv"))
    frame = gds_table(source.folder, "nodes") if is_gds else as_frame(source.value)
    if frame is None and source.is_file:
        return read_delimited(source)
    frame = pl.DataFrame() if frame is None else frame
    columns = frame_columns(source, frame)
    if columns.is_list and columns.id is not None:
        frame = frame.filter(_has_vector(source, *frame[:, [columns.id, *columns.numbers]]))
    matrix = frame_matrix(frame[:, columns.numbers], str(source), columns.is_list)
    names = [None if i is None else frame[:, i] for i in (columns.id, columns.label)]
    return named(source, columns, names, matrix)


def _has_vector(where: object, ids: pl.Series, lists: pl.Series) -> pl.Series:
    """Find the rows with a vector. A table of nodes may have others, and APOC's also has edges."""
    if lacking := ids.filter(lists.is_null()).count():
        log.warning(f"{where}: {lacking:,} ids with no vector are left out.")
    return lists.is_not_null()


def frame_columns(source: VectorInput, frame: pl.DataFrame) -> VectorColumns:
    """Find which columns hold what, in a table that starts like this frame."""
    if frame.is_empty():
        raise InputError(f"{source} has no rows of vectors. Give a full table.")
    kinds = [column_kind(column) for column in frame]
    # Dask and pandas save the rows' numbers as a last column, which is no dimension.
    if frame.columns[-1] in _SAVED_INDEX and kinds[-1] == "whole":
        kinds[-1] = "other"
    return find_columns(source, frame.columns, kinds)


def frame_matrix(
    frame: pl.DataFrame, name: str, is_list: bool, start: int = 0, width: int | None = None
) -> Array:
    """Return the numbers in a frame's one column of lists, or in all of its columns."""
    if is_list:
        return list_matrix(frame.to_series(), lambda row: f"{name}, row {start + row + 1}", width)
    for column, kind in frame.schema.items():
        if not kind.is_numeric():
            raise InputError(f"{name}: column {column!r} holds {kind}. Give numbers.")
    is_double = pl.Float64 in frame.dtypes
    return frame.cast(pl.Float64 if is_double else pl.Float32).to_numpy()


def bare_matrix(path: Path, separator: str) -> Array:
    """Read a table that holds nothing but numbers."""
    table = open_text(path, separator=separator)
    width = usual_width(table.top)
    return _read_rows(table, Layout(0, width, {}), VectorColumns(None, None, list(range(width))))[1]


def write_table(vectors: Vectors, path: Path, blocks: Iterator[slice]) -> None:
    write_csv_blocks((wide_frame(vectors, rows) for rows in blocks), path)


def named(source: VectorInput, columns: VectorColumns, names: Names, matrix: Array) -> RawVectors:
    ids = source.names(len(matrix)) if names[0] is None else names[0]
    axes = columns.axes if len(columns.axes or ()) == matrix.shape[1] else None
    return RawVectors("a table", ids, matrix, columns.remarks, axes, names[1])


def read_delimited(source: VectorInput, separator: str | None = None) -> RawVectors:
    table = open_text(source.path, separator=separator)
    layout = _find_layout(table)
    sample = [cells + [""] * layout.width for cells in table.top[layout.start :][:30]]
    kinds = [usual_kind([cells[i] for cells in sample]) for i in range(layout.width)]
    header = layout.header and unguarded(pl.Series(layout.header)).to_list()
    columns = find_columns(source, header, kinds)
    columns = replace(columns, remarks=["a header" if header else "no header", *columns.remarks])
    return named(source, columns, *_read_rows(table, layout, columns))


def _find_layout(table: TextTable) -> Layout:
    """Find the first vector and the header above it. The columns are chosen later."""
    top, start = table.top, finding.first_vector(table)
    if start is None:
        raise InputError(
            f"{table.place(0)}: expected an id and numbers, but found "
            f"{examples((cell[:40] for cell in top[0]), 4)}. Give a file of vectors."
        )
    full = [row for row in range(start) if not is_title(table, row)]
    width = usual_width(top[start:])
    if not full:
        if start and len(top[start - 1]) == 1 and re.fullmatch("[^# ][^ ]*", top[start - 1][0]):
            raise InputError(
                f"{table.place(start - 1)}: an id with no numbers. Complete or delete the row."
            )
        return Layout(start, width, {})
    header = top[full[-1]]
    header = [""] * (len(header) == width - 1) + header  # R gives its row names no header
    if len(header) < width or any(len(top[row]) >= width for row in full[:-1]):
        raise InputError(
            f"{table.place(full[0])}: this row is neither vectors nor a header of {width} "
            "columns. Correct or delete it."
        )
    return Layout(start, len(header), {}, header)


def _read_rows(table: TextTable, layout: Layout, columns: VectorColumns) -> tuple[Names, Array]:
    texts = {name: i for name, i in (("id", columns.id), ("label", columns.label)) if i is not None}
    if columns.is_list:
        layout = replace(layout, columns=texts | {"list": columns.numbers[0]})
    else:
        layout = replace(layout, columns=texts, numbers=set(columns.numbers))
    order = np.argsort(np.argsort(columns.numbers))
    names: dict[str, list[pl.Series]] = {name: [] for name in texts}
    last = ""

    def matrices() -> Iterator[Array]:
        nonlocal last
        width = None
        for block in (block for block in table.blocks(layout) if len(block.cells)):
            if columns.is_list and "id" in texts:
                block = block.filter(_has_vector(table.path, *block.cells["id", "list"]))
                if block.cells.is_empty():
                    continue
            cells, last = block.cells, block.place(-1)
            for name, found in names.items():
                found.append(unguarded(cells.drop_in_place(name)) + "")  # a copy frees the block
            if columns.is_list:
                matrix = list_matrix(cells.to_series(), block.place, width)
            else:
                matrix = wide_matrix(cells, block.place)[:, order]
            width = matrix.shape[1]
            yield matrix

    matrix = stack_text_rows(matrices())
    ids, labels = (pl.concat(names[name]) if names.get(name) else None for name in ("id", "label"))
    if ids is not None and len(ids) > 2 and _SUMMARY.fullmatch(ids[-1] or ""):
        total = matrix[:-1].sum(axis=0, dtype=float)  # a column's sum may include its heading
        summaries = total, total / (len(ids) - 1), total + np.arange(len(total))
        if any(np.allclose(matrix[-1], summary, 1e-2, 5e-3) for summary in summaries):
            raise InputError(f"{last}: the last row, {ids[-1]!r}, sums up the others. Delete it.")
    return [ids, labels], matrix
