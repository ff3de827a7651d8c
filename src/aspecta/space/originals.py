"""What a saved folder keeps of its fit's input: the members' vectors and facts, once for all."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta import mapped
from aspecta.arrays import Floats, Ints
from aspecta.errors import InputError
from aspecta.ids import Ids
from aspecta.rows import file_reader
from aspecta.space.damage import reading
from aspecta.space.space import Spaces
from aspecta.vectors import Vectors

_FACTS_AT_ONCE = 50_000


class SavedVectors(Vectors):
    """Vectors that were checked before they were saved. Their text is read when first used."""

    def __init__(
        self,
        matrix: Floats,
        name: str,
        ids: Callable[[], pl.Series],
        *,
        columns: Sequence[str] | None = None,
        labels: pl.Series | None = None,
        trained_on: pl.DataFrame | Callable[[], pl.DataFrame] | None = None,
    ) -> None:
        if matrix.ndim != 2 or matrix.dtype.kind != "f":
            raise ValueError(f"its {name} are no matrix of numbers")
        self.matrix, self.name, self.labels = np.asarray(matrix), name, labels
        self.columns = None if columns is None else list(columns)
        self._in_files = self.matrix, file_reader(self.matrix)
        self._ids, self._record = ids, trained_on

    @cached_property
    def ids(self) -> Ids:  # type: ignore[override]
        return Ids(self._ids())

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_ids": None}

    def check_if_small(self) -> None:
        """Look for damage at once where that takes no time."""
        if self.matrix.nbytes <= mapped.MOST_BYTES_IN_MEMORY:
            try:
                Vectors(self.ids, self.matrix, columns=self.columns)
            except InputError as error:
                raise ValueError("its ids or numbers are not as they were written") from error


def write_originals(spaces: Spaces, root: Path) -> Ints:
    """Returns, for each row of the spaces' vectors, its row in the saved ones.

    Vectors that the fit made itself exist nowhere else, so they are kept whole.
    """
    from aspecta.formats import write_vectors

    first = next(iter(spaces.values()))
    vectors, folder = first.vectors, root / "original"
    is_member = np.zeros(len(vectors), dtype=bool)
    for space in spaces.values():
        is_member[space.original_rows] = True
    members = vectors.ids.series.filter(is_member)
    folder.mkdir()
    if first.origin["vectors"]["embedded_here"]:
        write_vectors(vectors, folder)
        saved_rows = np.arange(len(vectors), dtype=np.uint32)
    else:
        # Written with no columns, which then follow in blocks, straight from their file.
        bare = np.empty((len(members), 0), np.float32)
        text = SavedVectors(bare, vectors.name, lambda: members, trained_on=vectors.trained_on)
        write_vectors(text, folder)
        mapped.save_npy(folder / "vectors.npy", vectors.matrix, np.flatnonzero(is_member))
        saved_rows = np.cumsum(is_member, dtype=np.uint32) - 1
    # Sets of hashes are far smaller than sets of text. At worst, one keeps a fact too many.
    about_members = pl.any_horizontal(pl.col("head", "tail").hash().is_in(members.hash().implode()))
    with (root / "triples.parquet").open("wb") as stream:
        first.triples.filter(about_members).sink_parquet(
            stream, compression_level=1, statistics=False, row_group_size=_FACTS_AT_ONCE
        )
    return saved_rows


def read_originals(root: Path, name: str, ids_bytes: int | None) -> dict[str, Any]:
    """The spaces' `vectors` and `triples`.

    Each file is opened now, since a later fit may replace the folder, but read only on use. Not
    by `read_vectors`, whose imports alone would take longer than a search.
    """
    folder = root / "original"
    matrix = np.load(folder / "vectors.npy", mmap_mode="r")
    with (folder / "ids.txt").open("rb") as stream:
        text = mapped.map_file(stream, folder / "ids.txt")
    if ids_bytes not in (None, len(text)):
        raise ValueError("original/ids.txt is not as long as it was written")
    record = folder / "trained_on.parquet"
    trained_on = partial(_collected, root, _opened(record)) if record.exists() else None

    def ids() -> pl.Series:
        with reading(root):
            lines = pl.Series([str(text, "utf-8")]).str.split("\n")[0][:-1]
            if len(lines) != len(matrix):
                raise ValueError("its files disagree in size")
            return lines

    vectors = SavedVectors(matrix, name, ids, trained_on=trained_on)
    vectors.check_if_small()
    return {"vectors": vectors, "triples": _opened(root / "triples.parquet")}


def _collected(root: Path, table: pl.LazyFrame) -> pl.DataFrame:
    with reading(root):
        return table.collect()


def _opened(path: Path) -> pl.LazyFrame:
    with path.open("rb") as stream:
        table = pl.scan_parquet(stream)  # Polars keeps a descriptor of its own
    table.collect_schema()  # fails if the file is cut short
    return table
