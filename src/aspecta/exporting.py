"""A space or any readable vectors, written in the format that a file's name says."""

from os import PathLike
from pathlib import Path
from typing import Any

from aspecta.errors import InputError
from aspecta.folders import StrPath
from aspecta.formats import read_vectors
from aspecta.formats.writers import check_target, write_file
from aspecta.space.space import Space
from aspecta.space.storage import is_saved_space, load
from aspecta.vectors import Vectors


def export(
    source: Any, to: StrPath, *, space: str | None = None, ids: Any = None, overwrite: bool = False
) -> list[Path]:
    """Write vectors with their ids, labels and axis names. Returns the files written.

    Args:
        source: A Space, a folder that `fit` saved, or anything that `read_vectors` takes.
        to: A file whose ending names a format of docs/formats.md, such as .parquet or .csv.
        space: Which one, if the folder holds several.
        ids: Names the rows of vectors that have no names.
        overwrite: Whether an existing file may be replaced. The source never is.
    """
    return export_vectors(source, to, space=space, ids=ids, overwrite=overwrite)[1]


def export_vectors(
    source: Any, to: StrPath, *, space: str | None, ids: Any, overwrite: bool
) -> tuple[Vectors, list[Path]]:
    """`export`, which also hands back what it wrote."""
    target = Path(to).expanduser()
    check_target(target)
    path = Path(source).expanduser() if isinstance(source, str | PathLike) else None
    if path is not None and is_saved_space(path):
        source = load(path, space)
    elif space is not None:
        raise InputError(f"{source} is no folder that `fit` saved. Leave out --space.")
    vectors = source.coordinates if isinstance(source, Space) else read_vectors(source, ids=ids)
    return vectors, write_file(vectors, target, overwrite=overwrite, source=path)
