"""Opening a saved folder: one of its spaces, or all."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.base import names
from aspecta.base.errors import InputError, examples
from aspecta.base.folders import StrPath
from aspecta.base.notes import log
from aspecta.compute.checksums import StoredFiles
from aspecta.space.approximate import Figures, build
from aspecta.space.index_file import add_index, check_place
from aspecta.space.originals import Unverified
from aspecta.space.space import Space, Spaces
from aspecta.space.storage import SEARCH_INDEX, folder_of, opened, read_space, read_table

_LISTED, _OTHERS = 40, 8


class SavedSpace(Space):
    """A space whose large files are each verified when the attribute that needs it is read."""

    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return value.verified() if isinstance(value, Unverified) else value


def load(path: StrPath, name: str | None = None) -> Space:
    """Open a saved space. Where the folder holds several, `name` is one's class or name."""
    with opened(path) as (stored, entries, source):
        number = _named(stored.folder, entries, name)
        return SavedSpace(**read_space(stored, number, entries[number], source))


def load_with(path: StrPath, entities: Sequence[str], name: str | None = None) -> Space:
    """Open a space to ask about some entities: with no `name`, the smallest that has them all."""
    with opened(path) as (stored, entries, source):
        by_name = name is not None or len(entries) == 1
        number = (
            _named(stored.folder, entries, name) if by_name else _holding(stored, entries, entities)
        )
        return SavedSpace(**read_space(stored, number, entries[number], source))


def load_all(path: StrPath) -> Spaces:
    """Open every space in a saved folder."""
    with opened(path) as (stored, entries, source):
        spaces = (
            SavedSpace(**read_space(stored, *numbered, source)) for numbered in enumerate(entries)
        )
        return Spaces({space.class_id: space for space in spaces})


def index_saved(path: StrPath, name: str | None, seed: int) -> tuple[Space, Figures, Path]:
    """Build a saved space's index, and add it to its folder as the file returned."""
    with opened(path) as (stored, entries, source):
        number = _named(stored.folder, entries, name)
        space = SavedSpace(**read_space(stored, number, entries[number], source))
    folder = stored.folder
    file = folder_of(folder, number) / SEARCH_INDEX
    check_place(folder, file)
    contents = build(space.metric, seed).checked(space.metric)
    add_index(contents, folder, file)
    return space, contents.figures, file


def _named(folder: Path, entries: list[dict[str, Any]], name: str | None) -> int:
    classes, labels = (pl.Series([entry[key] for entry in entries]) for key in ("class", "name"))
    if name is not None:
        return names.resolve(name, classes, labels, "space")
    if len(entries) > 1:
        raise InputError(
            f"{folder} holds {len(entries)} spaces: {examples(labels, _LISTED)}. "
            "Choose one with --space."
        )
    return 0


def _holding(stored: StoredFiles, entries: list[dict[str, Any]], entities: Sequence[str]) -> int:
    folder, numbers = stored.folder, set(range(len(entries)))
    members = pl.concat(
        read_table(stored, folder_of(folder, number) / "members.parquet").select(
            "id", "label", space=number
        )
        for number in numbers
    )
    for entity in entities:
        at = names.resolve(entity, members["id"], members["label"], "entity")
        numbers &= set(members.filter(id=members["id"][at])["space"])
    if not numbers:
        raise InputError(f"No space in {folder} holds all of {examples(entities)}.")
    # A class is smaller than any that it is nested in.
    sizes = dict(members["space"].value_counts().rows())
    chosen, *others = sorted(numbers, key=lambda number: (sizes[number], number))
    if others:
        log.info(
            f"Using {entries[chosen]['name']}, the most specific of the spaces that hold "
            f"{examples(entities)}. Choose another with --space: "
            f"{examples([entries[number]['name'] for number in others], _OTHERS)}."
        )
    return chosen
