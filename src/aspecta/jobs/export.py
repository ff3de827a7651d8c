"""A space or any readable vectors, written in the format that a file's name says."""

from os import PathLike
from pathlib import Path
from typing import Any

from aspecta.base.errors import InputError, refuse_unused
from aspecta.base.folders import StrPath
from aspecta.data.vectors import Vectors
from aspecta.formats.vectors import read_with_files
from aspecta.formats.writers import check_target, write_file
from aspecta.space.loading import load
from aspecta.space.space import Space
from aspecta.space.storage import is_saved_space


def export(
    source: Any,
    to: StrPath,
    *,
    space: str | None = None,
    ids: Any = None,
    overwrite: bool = False,
    fitted: bool = False,
) -> list[Path]:
    """Write vectors with their ids, labels and axis names. Returns the files written.

    Args:
        source: A Space, a folder that `fit` saved, or anything that `read_vectors` takes.
        to: A file whose ending names a format of docs/formats.md, such as .parquet or .csv.
        space: Which one, if the folder holds several.
        ids: Names the rows of vectors that have no names.
        overwrite: Whether an existing file may be replaced. No file of the source ever is.
        fitted: Write a space's coordinates from probes that were trained on the members' own
            labels, as the paper does. By default each comes from a fit without that label.
    """
    return export_vectors(source, to, space=space, ids=ids, overwrite=overwrite, fitted=fitted)[1]


def export_vectors(
    source: Any, to: StrPath, *, space: str | None, ids: Any, overwrite: bool, fitted: bool
) -> tuple[Vectors, list[Path]]:
    """`export`, which also hands back what it wrote."""
    target = Path(to).expanduser()
    check_target(target)
    path = Path(source).expanduser() if isinstance(source, str | PathLike) else None
    if path is not None and is_saved_space(path):
        source = load(path, space)
    elif space is not None:
        raise InputError(f"{source} is no folder that `fit` saved. Leave out --space.")
    if isinstance(source, Space):
        source = source.coordinates if fitted else source.left_out_coordinates()
    else:
        refuse_unused("on vectors, which are written as they are", fitted=fitted or None)
    vectors, side_files = read_with_files(source, ids)
    sources = {*side_files, *([path, *path.rglob("*")] if path else [])}
    return vectors, write_file(vectors, target, overwrite=overwrite, sources=sources)
