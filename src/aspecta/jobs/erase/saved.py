"""An eraser as users keep it, and applying one to vectors of any size."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath, output_file
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats, Ints, strided
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpointable, fill_rows
from aspecta.compute.tasks.checkpoints import UNREADABLE, as_arrays, read_value
from aspecta.data.vectors import Vectors
from aspecta.formats import read_vectors
from aspecta.jobs.erase.members import AnyEraser

_COMPARED = 100
_ROUNDING = 0.1  # how far one model's vector may move in a file, as a share of the vectors' spread


@checkpointable
@dataclass(frozen=True, eq=False)
class SavedEraser:
    """It can tell the erased values of the members that it was fitted on, so keep it private."""

    fitted: AnyEraser
    ids: list[str]
    originals: Floats
    """Some members' vectors, by which the model is recognised."""

    @classmethod
    def of(cls, fitted: AnyEraser, vectors: Vectors, members: Ints) -> SavedEraser:
        some = strided(members, _COMPARED)
        return cls(fitted, vectors.ids.series.gather(some).to_list(), vectors.rows(some))

    def apply(self, matrix: Floats) -> Floats:
        """Erase the rows of an array."""
        return self.fitted.apply(matrix)

    def transform(self, vectors: Vectors | StrPath, inside: Bools | None = None) -> Vectors:
        """Erase more vectors of the same model: all of them, or the rows that `inside` marks."""
        vectors = read_vectors(vectors)
        self._check_model(vectors)
        changed = np.ones(len(vectors), dtype=bool) if inside is None else inside
        rows = replace(Rows.of(vectors.matrix), reader=vectors.reader)
        matrix = matrices.new_matrix(vectors.matrix.shape, rows.dtype)
        work = partial(_erased_block, self.fitted)
        fill_rows("Erasing", matrix, work, lambda at: (rows[at], changed[at]), rows.most_at_once)
        return Vectors(vectors.ids, matrix, name=f"{vectors.name}-erased", labels=vectors.labels)

    def save(self, path: StrPath) -> None:
        """Write a new file that only its owner can read."""
        check_eraser_path(Path(path))
        with output_file(path) as file:
            file.touch(mode=0o600)
            with file.open("wb") as stream:
                np.savez(stream, **as_arrays(self))

    def _check_model(self, vectors: Vectors) -> None:
        if vectors.dim != self.originals.shape[1]:
            raise InputError(
                f"{vectors.name} has {vectors.dim} dimensions, but the eraser was fitted on "
                f"{self.originals.shape[1]}. Use vectors of the same model."
            )
        rows = vectors.ids.positions(self.ids)
        gaps = np.square(vectors.rows(rows[rows >= 0]) - self.originals[rows >= 0]).sum(axis=1)
        if 5 * np.sum(gaps > _ROUNDING**2 * self.originals.var(axis=0).sum()) > len(gaps):
            raise InputError(
                f"{vectors.name} is not the model that the eraser was fitted on, or is erased "
                "already: the same ids have other vectors. Another model needs its own eraser."
            )


def read_eraser(path: StrPath) -> SavedEraser:
    """Open a file that `erase --save-eraser` wrote. Its `transform` erases further vectors."""
    try:
        eraser = read_value(Path(path).expanduser())
    except UNREADABLE:
        eraser = None
    if not isinstance(eraser, SavedEraser):
        raise InputError(f"{path} is missing, damaged or no eraser. Make one with --save-eraser.")
    return eraser


def check_eraser_path(path: Path, out: Path | None = None) -> None:
    """Raise unless an eraser may be written there, beside the erased vectors' folder `out`."""
    file = path.expanduser().resolve()
    if out is not None and file.is_relative_to(out.expanduser().resolve()):
        raise InputError(
            f"The eraser gives the erased values away, so it cannot go into {out}, which is for "
            "sharing. Name a file outside it."
        )
    if file.exists():
        raise InputError(f"{path} exists. Delete it, or name a new file for the eraser.")


def _erased_block(eraser: AnyEraser, item: tuple[Rows, Bools]) -> Floats:
    block, inside = item[0].read().copy(), item[1]
    block[inside] = eraser.apply(block[inside])
    return block
