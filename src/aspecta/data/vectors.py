"""A matrix with an id for each row."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from aspecta.base.errors import InputError, examples
from aspecta.compute import matrices
from aspecta.compute.arrays import Floats, Ints
from aspecta.compute.rows import Reader, Rows, file_reader
from aspecta.data.ids import Ids, bare_iris, check_count

TRAINED_ON, CUT_RECORD = "trained_on.parquet", "seen_relations.parquet"
"""The files in which a folder of vectors keeps the two forms of a training record."""


class Vectors:
    """Entity vectors: `matrix[i]` belongs to `ids[i]`.

    Args:
        ids: One unique id a row, taken as text; `<IRI>` becomes `IRI`.
        matrix: Finite numbers. float16, 32 and 64 are kept without a copy, so a memory map stays
            one; complex rows become their real parts followed by their imaginary parts.
        name: What reports call these vectors.
        columns: The dimensions' names, where they have any.
        labels: A name for people, one a row.
        trained_on: The triples that the vectors were trained on, as text columns `head`,
            `relation` and `tail`. None means unknown: a graph's `train` split is then assumed.
            A function that gives them is called when they are first needed. In their place
            may stand a cut record: see `training_record`.
        reader: How a worker reads rows for itself. A mapped matrix needs none.
    """

    def __init__(
        self,
        ids: Iterable[object],
        matrix: ArrayLike,
        *,
        name: str = "vectors",
        columns: Sequence[str] | None = None,
        labels: Iterable[object] | None = None,
        trained_on: pl.DataFrame | Callable[[], pl.DataFrame] | None = None,
        reader: Reader | None = None,
    ) -> None:
        self.matrix = _real_matrix(matrix, name)
        self.ids = Ids(bare_iris(Ids(ids).series))
        self.name = name
        self.columns = None if columns is None else list(columns)
        self.labels = None if labels is None else Ids(labels).series.alias("label")
        self._record = trained_on
        self._in_files = self.matrix, reader or file_reader(self.matrix)
        self._check_names()
        self._check_finite()

    @property
    def dim(self) -> int:
        """The number of real numbers in a row."""
        return self.unverified.shape[1]

    @property
    def unverified(self) -> Floats:
        """`matrix`, for code that reads it only through `mapped`, which verifies what it reads.

        Asking a saved space for `matrix` verifies the whole file first.
        """
        return self.matrix

    @property
    def reader(self) -> Reader | None:
        """How a worker reads rows from the files, unless `matrix` may differ from them by now."""
        matrix, reader = self._in_files
        return reader if matrix is self.matrix and not matrix.flags.writeable else None

    @property
    def has_trained_on(self) -> bool:
        """Whether there is a `training_record`, without reading it."""
        return self._record is not None

    @property
    def training_record(self) -> pl.DataFrame | None:
        """What is known of training: `trained_on`, or the cut record of `coverage.cut_record`.

        A cut record has the columns `entity`, `relation` and `incoming`, and holds no triple.
        """
        if callable(self._record):
            self._record = self._record()
        return self._record

    @property
    def trained_on(self) -> pl.DataFrame | None:
        """The triples of training, if known. Read from a file, their columns are categorical."""
        record = self.training_record
        return record if record is not None and "head" in record else None

    @trained_on.setter
    def trained_on(self, triples: pl.DataFrame | None) -> None:
        self._record = triples

    def rows(self, positions: Ints) -> Floats:
        """These rows as a float32 array."""
        return matrices.gather(self.unverified, positions, np.float32)

    def select(self, positions: Ints) -> Rows:
        """These rows, to be read later and in blocks, here or by a worker."""
        return Rows(self.rows, positions, self.dim, reader=self.reader)

    def to_polars(self, rows: slice = slice(None)) -> pl.DataFrame:
        """A frame with `id`, `label` if there are labels, and a column for each dimension."""
        names = self.columns or [f"dim_{i}" for i in range(self.dim)]
        front = [self.ids.series] if self.labels is None else [self.ids.series, self.labels]
        header = pl.Series(["id", "label", *names])
        if header.is_duplicated().any():
            raise InputError(
                f"{self.name}: two columns would be called "
                f"{header.filter(header.is_duplicated())[0]!r}. Give each axis a name of its own."
            )
        numbers = self.matrix[rows].T.copy()  # a view would let Polars touch released pages again
        return pl.DataFrame(
            [*(text[rows] for text in front), *map(pl.Series, names, numbers, strict=True)]
        )

    def to_pandas(self) -> Any:
        """The same as a pandas frame, with the ids as its index."""
        import pandas

        frame = pandas.DataFrame({column.name: column.to_numpy() for column in self.to_polars()})
        return frame.set_index("id")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds everything itself, and leans on no open file."""
        whole = {"ids": self.ids, "_record": self.training_record, "_in_files": (self.matrix, None)}
        return vars(self) | whole

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, entity: str) -> Floats:
        """The vector of the entity with this id."""
        if entity not in self:
            raise KeyError(entity)
        return self.matrix[self.ids.index(bare_iris(pl.Series([entity]))[0])]

    def __contains__(self, entity: object) -> bool:
        return isinstance(entity, str) and bare_iris(pl.Series([entity]))[0] in self.ids

    def __repr__(self) -> str:
        return f"Vectors({self.name!r}, {len(self):,} × {self.dim})"

    def _check_names(self) -> None:
        rows = len(self.matrix)
        for what, names, wanted, unit in (
            ("ids", self.ids, rows, "rows"),
            ("labels", self.labels, rows, "rows"),
            ("column names", self.columns, self.dim, "columns"),
        ):
            if names is not None and len(names) != wanted:
                raise InputError(
                    f"{self.name}: there are {len(names):,} {what} but {wanted:,} {unit}. "
                    f"Give the {what} that were saved with this matrix."
                )
        ids = self.ids.series
        empty = (ids.fill_null("") == "").arg_true()
        if len(empty):
            raise InputError(f"{self.name}: row {empty[0] + 1} has no id. Give every row one.")
        # Sorted hashes take a fraction of the memory that a hash table of the ids would.
        hashes = np.sort(ids.hash().to_numpy())
        if (hashes[1:] == hashes[:-1]).any() and ids.n_unique() < rows:
            again = (~ids.is_first_distinct()).arg_true()[0]
            raise InputError(
                f"{self.name}: duplicate id {ids[again]!r}, in rows "
                f"{self.ids.index(ids[again]) + 1} and {again + 1}. Keep one row for each id."
            )

    def _check_finite(self) -> None:
        for part in matrices.blocks(self.matrix):
            with np.errstate(over="ignore"):
                block = np.asarray(self.matrix[part], np.float32)
            if not np.isfinite(block).all():
                bad = part.start + np.flatnonzero(~np.isfinite(block).all(axis=1))
                raise InputError(
                    f"{self.name}: row {bad[0] + 1} holds NaN or infinity (ids: "
                    f"{examples(self.ids.take(bad))}). Remove such rows, or train again."
                )


def _real_matrix(values: ArrayLike, name: str) -> Floats:
    try:
        matrix = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name}: the rows differ in length. Give a full matrix.") from error
    if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biufc":
        raise InputError(
            f"{name}: expected a matrix of numbers with one row an entity, "
            f"but found shape {matrix.shape} and type {matrix.dtype}."
        )
    check_count(len(matrix), "rows", name)
    if matrix.dtype.kind == "c":
        return matrices.hstack([matrix.real, matrix.imag])
    is_usual = matrix.dtype in (np.float16, np.float32, np.float64)
    return matrix if is_usual else matrices.hstack([matrix], np.float32)
