"""What a saved folder keeps of its fit's input: the members' vectors and facts, once for all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aspecta.compute import mapping
from aspecta.compute.arrays import Floats, Ints
from aspecta.compute.checksums import VECTORS, StoredFiles
from aspecta.compute.rows import file_reader
from aspecta.data.ids import Ids
from aspecta.data.vectors import CUT_RECORD, TRAINED_ON, Vectors
from aspecta.space.damage import REMEDY, reading
from aspecta.space.data import SpacesData

_FACTS_AT_ONCE = 50_000


class SavedVectors(Vectors):
    """Vectors that were checked before they were saved. Their files are verified on first use."""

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
        self._mapped, self.name, self.labels = matrix, name, labels
        self.columns = None if columns is None else list(columns)
        self._in_files = matrix, file_reader(matrix)
        self._ids, self._record = ids, trained_on

    @cached_property
    def matrix(self) -> Floats:  # type: ignore[override]
        return mapping.verify(self._mapped)

    @property
    def unverified(self) -> Floats:
        return vars(self).get("matrix", self._mapped)

    @cached_property
    def ids(self) -> Ids:  # type: ignore[override]
        return Ids(self._ids())

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_ids": None}


@dataclass(frozen=True, eq=False)
class Unverified:
    """A value that is read from a mapped file, whose `content` is verified before its first use."""

    value: Any
    content: NDArray[Any]

    def verified(self) -> Any:
        mapping.verify(self.content)
        return self.value


def write_originals(spaces: SpacesData, root: Path) -> Ints:
    """Returns, for each row of the spaces' vectors, its row in the saved ones.

    Vectors that the fit made itself exist nowhere else, so they are kept whole. The training
    record is always cut to the members.
    """
    from aspecta.data.training_record import cut_record
    from aspecta.formats import write_vectors

    first = next(iter(spaces.values()))
    vectors, folder = first.vectors, root / "original"
    is_member = np.zeros(len(vectors), dtype=bool)
    for space in spaces.values():
        is_member[space.original_rows] = True
    ids = vectors.ids.series
    members = ids.filter(is_member)
    record = cut_record(vectors, Ids(members))
    vectors = SavedVectors(vectors.matrix, vectors.name, lambda: ids, trained_on=record)
    folder.mkdir()
    if first.origin["vectors"]["embedded_here"]:
        write_vectors(vectors, folder)
        saved_rows = np.arange(len(vectors), dtype=np.uint32)
    else:
        write_vectors(vectors, folder, np.flatnonzero(is_member))
        saved_rows = np.cumsum(is_member, dtype=np.uint32) - 1
    # Sets of hashes are far smaller than sets of text. At worst, one keeps a fact too many.
    about_members = pl.any_horizontal(pl.col("head", "tail").hash().is_in(members.hash().implode()))
    with (root / "triples.parquet").open("wb") as stream:
        first.triples.filter(about_members).sink_parquet(
            stream, compression_level=1, statistics=False, row_group_size=_FACTS_AT_ONCE
        )
    return saved_rows


def read_originals(stored: StoredFiles, name: str) -> dict[str, Any]:
    """The spaces' `vectors` and `triples`.

    Each file is opened now, since a later fit may replace the folder, but read only on use. Not
    by `read_vectors`, whose imports alone would take longer than a search.
    """
    root, folder = stored.folder, stored.folder / "original"
    own = StoredFiles(folder / VECTORS, REMEDY, required=stored.has_checksums)
    matrix, text = own.matrix(folder / "vectors.npy"), own.open(folder / "ids.txt")
    record = next(filter(own.has, [folder / CUT_RECORD, folder / TRAINED_ON]), None)
    trained_on = partial(_collected, root, _opened(own, record)) if record else None

    def ids() -> pl.Series:
        with reading(root):
            lines = pl.Series([str(mapping.verify(text).data, "utf-8")]).str.split("\n")[0][:-1]
            if len(lines) != len(matrix):
                raise ValueError("its files disagree in size")
            return lines

    vectors = SavedVectors(matrix, name, ids, trained_on=trained_on)
    return {"vectors": vectors, "triples": _opened(stored, root / "triples.parquet")}


def _collected(root: Path, table: Unverified) -> pl.DataFrame:
    with reading(root):
        return table.verified().collect()


def _opened(stored: StoredFiles, path: Path) -> Unverified:
    content = stored.open(path)
    with path.open("rb") as stream:
        table = pl.scan_parquet(stream)  # Polars keeps a descriptor of its own
    if not stored.has_checksums:
        table.collect_schema()  # fails if the file is cut short
    return Unverified(table, content)
