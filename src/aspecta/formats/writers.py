"""The table of export formats, and writing one so that no file is lost or left half made."""

import filecmp
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from aspecta.base.drafts import keep_access
from aspecta.base.errors import InputError
from aspecta.base.folders import is_in_result, output_file
from aspecta.base.notes import progress
from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.compute.mapping import working_in
from aspecta.data.ids import Ids
from aspecta.data.vectors import Vectors
from aspecta.formats.vectors import find_vectors
from aspecta.formats.vectors.arrays import write_npz
from aspecta.formats.vectors.own import side_path
from aspecta.formats.vectors.parquet import write_parquet
from aspecta.formats.vectors.projector import write_projector
from aspecta.formats.vectors.source import VectorInput
from aspecta.formats.vectors.table import write_table
from aspecta.formats.vectors.word2vec import write_word2vec

WRITERS: dict[str, Callable[[Vectors, Path, Iterator[slice]], None]] = {
    ".parquet": write_parquet,
    ".csv": write_table,
    ".npz": write_npz,
    ".tsv": write_projector,
    **dict.fromkeys([".txt", ".vec", ".w2v", ".bin"], write_word2vec),
}
_FIRST_ROWS = 1000


def check_target(path: Path) -> None:
    if path.suffix.lower() not in WRITERS or path.is_dir():
        raise InputError(f"{path} names no format. Give a file that ends in {', '.join(WRITERS)}.")


def write_file(
    vectors: Vectors, path: Path, *, overwrite: bool = False, sources: Collection[Path] = ()
) -> list[Path]:
    """Write the format that `path` names, and return its files.

    The files and folders in `sources` are never written over.
    """
    check_target(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    is_large = vectors.matrix.nbytes > sizes().bytes_in_memory
    if is_large:  # too slow to write just to compare
        _check_replaceable(path, None, overwrite, sources)
    with _work_folder(path) as work:
        draft = work / path.name
        for stand_in in _stand_ins(vectors) if is_large else ():
            _write(stand_in, draft, path)
            _check_read_back(stand_in, draft)
            for file in work.iterdir():
                file.unlink()
        _write(vectors, draft, path)
        if not is_large:
            _check_read_back(vectors, draft)
        files = [draft, *(other for other in work.iterdir() if other != draft)]
        # An earlier export's names would be read as these vectors' own.
        for new in {*files, side_path(draft)}:
            _check_replaceable(path.with_name(new.name), new, overwrite, sources)
        if side_path(draft) not in files:
            side_path(path).unlink(missing_ok=True)
        for new in reversed(files):
            keep_access(path, new)  # a new companion is as private as the main file
            with output_file(path.with_name(new.name)) as place:
                shutil.move(new, place)
        return [path.with_name(new.name) for new in files]


def _write(vectors: Vectors, draft: Path, target: Path) -> None:
    def blocks() -> Iterator[slice]:
        for rows in matrices.blocks(vectors.matrix):
            yield rows
            advance(len(vectors.matrix[rows]))

    try:
        with progress("Writing vectors", len(vectors)) as advance:
            WRITERS[draft.suffix.lower()](vectors, draft, blocks())
    except (OSError, pl.exceptions.ComputeError) as error:
        number = re.search(r"(?:Errno|os error) (\d+)", str(error))  # Polars wraps the error
        reason = os.strerror(int(number[1])) if number else str(error).partition("\n")[0]
        raise InputError(
            f"{target} could not be written ({reason}). Free some space, or use another disk."
        ) from None


def _stand_ins(vectors: Vectors) -> Iterator[Vectors]:
    """The first rows, and all the names with few numbers: between them, all that can go wrong.

    Reading a large export back would take several times as long as writing it.
    """
    ids, labels, columns, top = vectors.ids, vectors.labels, vectors.columns, slice(_FIRST_ROWS)
    first_labels = None if labels is None else labels[top]
    yield Vectors(ids[top], vectors.matrix[top], columns=columns, labels=first_labels)
    few = np.broadcast_to(np.float32(0.5), (len(ids), min(vectors.dim, 3)))
    yield Vectors(ids, few, columns=columns and columns[:3], labels=labels)


@contextmanager
def _work_folder(path: Path) -> Iterator[Path]:
    """An empty folder beside `path`. What a killed export left there is cleared away."""
    place = path.with_name(f".{path.name}.partial")
    place.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(place / "lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another export is writing {path}. Wait for it to end.") from None
    try:
        with lock, working_in(place):  # the read-back's matrix is as large as the export
            shutil.rmtree(place / "new", ignore_errors=True)
            (place / "new").mkdir()
            yield place / "new"
    finally:
        shutil.rmtree(place, ignore_errors=True)


def _check_replaceable(
    old: Path, new: Path | None, overwrite: bool, sources: Collection[Path]
) -> None:
    if not old.exists() or (new and new.exists() and filecmp.cmp(old, new, shallow=False)):
        return
    places = old, *old.resolve().parents
    if any(place.samefile(source) for source in sources if source.exists() for place in places):
        raise InputError(f"{old} is part of what is being exported. Name another file.")
    if is_in_result(old):
        raise InputError(f"{old} is part of a result that aspecta saved. Name another file.")
    if not overwrite or old.is_dir():
        raise InputError(f"{old} exists. Name another file, or replace it with --overwrite.")


def _check_read_back(vectors: Vectors, draft: Path) -> None:
    remedy = "Export to .parquet, which holds any name."
    try:
        found = find_vectors(VectorInput(draft))
    except InputError as error:
        if "has no room" in str(error):
            raise
        reason = str(error).replace(f"{draft.parent}/", "").partition(". ")[0]
        raise InputError(f"The export could not be read back ({reason}). {remedy}") from None
    new, old = found.matrix, vectors.matrix
    close = (np.allclose(new[rows], old[rows], rtol=1e-6) for rows in matrices.blocks(old, new))
    if new.shape != old.shape or not all(close):
        raise InputError(f"The numbers would not be read back from {draft.name}. {remedy}")
    changed = vectors.ids.series.filter(vectors.ids.series.ne_missing(Ids(found.ids).series))
    if len(changed):
        raise InputError(f"{draft.name} cannot hold the id {changed[0]!r} as it is. {remedy}")
