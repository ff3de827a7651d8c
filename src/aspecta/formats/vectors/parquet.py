"""Vectors in a Parquet file, or in a folder of parts: wide, or with one column of lists."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, Ints, row_blocks
from aspecta.data.vectors import Vectors
from aspecta.formats.parquet import ParquetPart, is_parquet, open_parquet
from aspecta.formats.vectors.numbers import stack_rows, wide_frame
from aspecta.formats.vectors.source import RawVectors, VectorInput
from aspecta.formats.vectors.table import frame_columns, frame_matrix, named

FILES = ("*.parquet",)
_SAMPLE_ROWS = 100


@dataclass(frozen=True)
class PartReader:
    """Reads rows of the matrix from just the parts that hold them."""

    parts: list[ParquetPart]
    columns: list[str]
    is_list: bool
    width: int
    dtype: str

    def __call__(self, positions: Ints) -> Floats:
        found = np.empty((len(positions), self.width), self.dtype)
        order = np.argsort(positions, kind="stable")
        ascending, first = np.asarray(positions, np.int64)[order], 0
        for part in self.parts:
            at, stop = np.searchsorted(ascending, [first, first + part.rows])
            while at < stop:
                end = min(stop, np.searchsorted(ascending, ascending[at] + self._step))
                rows = ascending[at:end] - first
                block = self._block(part, int(rows[0]), int(rows[-1] - rows[0]) + 1)
                found[order[at:end]], at = block[rows - rows[0]], end
            first += part.rows
        return found

    def blocks(self) -> Iterator[Floats]:
        for part in self.parts:
            for rows in row_blocks(part.rows, self._step):
                yield self._block(part, rows.start, self._step)

    @property
    def _step(self) -> int:
        return matrices.rows_per_block(self.width)

    def _block(self, part: ParquetPart, start: int, count: int) -> Floats:
        frame = part.read(self.columns, start, count)
        matrix = frame_matrix(frame, part.name, self.is_list, start, self.width)
        return np.asarray(matrix, self.dtype)


def claims(source: VectorInput) -> bool:
    return source.is_file and is_parquet(source.path)


def read(source: VectorInput) -> RawVectors:
    table = open_parquet(source.path)
    first = table.parts[0]
    sample = first.read(table.columns, 0, _SAMPLE_ROWS)
    columns = frame_columns(source, sample)
    numbers = sample[:, columns.numbers]
    top = frame_matrix(numbers, first.name, columns.is_list)
    reader = PartReader(table.parts, numbers.columns, columns.is_list, top.shape[1], top.dtype.str)
    names: list[pl.Series | None] = []
    for position in (columns.id, columns.label):
        blocks = [] if position is None else [*table.blocks([table.columns[position]])]
        names.append(pl.concat(b[:, 0].cast(pl.String) for _, _, b in blocks) if blocks else None)
    matrix = stack_rows(reader.blocks(), len(table))
    # A large one is left to the workers to read.
    matrix.flags.writeable = matrices.is_in_memory(matrix)
    form = "Parquet" if len(table.parts) == 1 else f"{len(table.parts):,} Parquet parts"
    return replace(named(source, columns, names, matrix), form=form, reader=reader)


def write_parquet(vectors: Vectors, path: Path, blocks: Iterator[slice]) -> None:
    """Write a list column for Embedding Atlas to project, and a column an axis to colour by."""
    if "vector" in (vectors.columns or ()):
        raise InputError("An axis is called 'vector', as the list column is. Rename that axis.")

    def frame(rows: slice) -> pl.DataFrame:
        wide = wide_frame(vectors, rows)
        lists = pl.Series(wide[:, -vectors.dim :].to_numpy(order="c")).arr.to_list()
        return (wide if vectors.columns else wide[:, : -vectors.dim]).with_columns(vector=lists)

    # A reader holds a whole row group, so they are as small as our blocks.
    group = next(matrices.blocks(vectors.matrix)).stop
    with path.open("wb") as stream:
        scan = register_io_source(lambda *_: map(frame, blocks), schema=frame(slice(1)).schema)
        scan.sink_parquet(stream, row_group_size=min(group, len(vectors)))
