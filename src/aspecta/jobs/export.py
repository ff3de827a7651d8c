"""A space or any readable vectors, written in the format that a file's name says."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from os import PathLike, fsdecode
from pathlib import Path
from typing import Any

from aspecta.base.errors import InputError, refuse_unused
from aspecta.base.folders import StrPath
from aspecta.data.vectors import Vectors
from aspecta.formats import read_vectors
from aspecta.formats.vectors import own
from aspecta.formats.writers import check_target, write_file
from aspecta.space.loading import load
from aspecta.space.space import Space
from aspecta.space.storage import is_saved_space

_opened: ContextVar[set[Path] | None] = ContextVar("opened", default=None)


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
    if isinstance(source, Space | Vectors):
        refuse_unused("on a space or on Vectors, whose rows have names", ids=ids)
    if isinstance(source, Space):
        source = source.coordinates if fitted else source.left_out_coordinates()
    else:
        refuse_unused("on vectors, which are written as they are", fitted=fitted or None)
    sources = {path, *path.rglob("*")} if path else set()
    if path is not None and path.name in own.FILES:  # Polars opens this one, unseen by Python
        sources.add(path.with_name("trained_on.parquet"))
    if isinstance(ids, str | PathLike):
        sources.add(Path(ids).expanduser())
    with _noting_opened_files(sources) if overwrite else nullcontext():
        vectors = read_vectors(source, ids=ids)
    return vectors, write_file(vectors, target, overwrite=overwrite, sources=sources)


@contextmanager
def _noting_opened_files(files: set[Path]) -> Iterator[None]:
    """Add each file that is opened meanwhile to `files`: formats find their own side files."""
    _listen_for_opened_files()
    token = _opened.set(files)
    try:
        yield
    finally:
        _opened.reset(token)


@cache
def _listen_for_opened_files() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and (files := _opened.get()) is not None:
            name = arguments[0]
            if not isinstance(name, int) and (file := Path(fsdecode(name))).is_file():
                files.add(file)

    sys.addaudithook(note)
