"""A file of vectors as every format's reader sees it, and what the readers return."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples, refuse_unused
from aspecta.compute.matrices import hstack
from aspecta.compute.rows import Reader
from aspecta.data.ids import Ids, check_count
from aspecta.data.matching import translated
from aspecta.formats import files
from aspecta.formats.containers import arrays, objects
from aspecta.formats.containers.arrays import Tables
from aspecta.formats.containers.buffers import Array, damage_reported
from aspecta.formats.containers.pickles import Record, look_up
from aspecta.formats.id_files import by_number, id_table, read_id_table, read_ids

_MOST_VISITED = 10_000
_MODULE_PARTS = ("_parameters", "_buffers", "_modules")


@dataclass(frozen=True)
class RawVectors:
    form: str
    """The tool and model, for the line that says what was read."""
    ids: pl.Series
    matrix: Array
    remarks: Sequence[str] = ()
    columns: Sequence[str] | None = None
    labels: pl.Series | None = None
    trained_on: pl.DataFrame | Callable[[], pl.DataFrame] | None = None
    reader: Reader | None = None


def complex_remark(width: int) -> str:
    return f"{width // 2:,} complex = {width:,} real"


def model_found(tool: str, model: Any, ids: pl.Series, matrix: Array, *remarks: str) -> RawVectors:
    """Make the result for a file that names its model, with a remark if the model is complex."""
    model = model[:40] if isinstance(model, str) else ""
    if model.lower() in ("complex", "rotate"):
        remarks = (complex_remark(matrix.shape[1]), *remarks)
    return RawVectors(f"{tool} {model}".strip(), ids, matrix, remarks)


@dataclass
class VectorInput:
    """A path or a live object, with the user's `ids` if there are any."""

    value: Any
    ids: Any = None
    side_files: list[Path] = field(default_factory=list)
    """The other files that were read."""
    used_ids: bool = False

    def __str__(self) -> str:
        return str(self.value) if self.is_file else f"The {type(self.value).__name__}"

    @property
    def is_file(self) -> bool:
        return isinstance(self.value, Path)

    @property
    def path(self) -> Path:
        return self.value

    @property
    def folder(self) -> Path:
        return self.path.parent

    @cached_property
    def head(self) -> bytes:
        return files.first_bytes(self.path) if self.is_file and self.path.is_file() else b""

    @cached_property
    def content(self) -> Any:
        """What a pickle, an archive of arrays or a JSON file holds; None for other files."""
        if self.head.startswith(b"PK\3\4"):
            members = arrays.zip_members(files.whole(self.path), self.path)
            if any(name.endswith("data.pkl") for name in members):
                return objects.load_torch_zip(members, self.path)
            return arrays.npz_tables(members, self.path)
        if self.head[6:10] == b'\0\0{"':
            return arrays.safetensors_tables(files.whole(self.path), self.path)
        if self.head.startswith(b"\x80") and b"\2" <= self.head[1:2] <= b"\5":
            return objects.load_pickle(files.as_stream(files.whole(self.path)), self.path)
        is_json = self.is_file and files.suffix(self.path) == ".json"
        return files.read_json(self.path) if is_json else None

    @cached_property
    def tables(self) -> Tables:
        """Every array in the content, under the dotted name that a state dict would give it."""
        found: Tables = {}
        top = self.content if self.is_file else self.value
        queue = [("", top.state_dict() if hasattr(top, "state_dict") else top)]
        for prefix, value in queue:
            if isinstance(value, partial):
                found[prefix] = value
            elif is_array_like(value) or is_number_list(value, depth=2):
                found[prefix] = partial(self.array, value)
            elif len(queue) < _MOST_VISITED and len(prefix) < 500:
                queue += [(f"{prefix}.{key}".lstrip("."), v) for key, v in _children(value)]
        return found

    def table_ending(self, *names: str) -> str | None:
        """Find the shortest table name that is one of these, with or without a wrapper's prefix."""
        fits = (key for key in self.tables if f".{key}".endswith(tuple(f".{n}" for n in names)))
        return min(fits, key=len, default=None)

    def matrix(self, *keys: str) -> Array:
        """Put these tables side by side, one row an entity."""
        tables = [self.rows(self.tables[key]()) for key in keys]
        if len({len(table) for table in tables}) > 1:
            raise InputError(
                f"{self}: {' and '.join(keys)} differ in length. Save the model again."
            )
        return tables[0] if len(tables) == 1 else hstack(tables)

    def rows(self, table: Array) -> Array:
        """Check that the table holds numbers, and flatten each entity's into one row."""
        if table.ndim < 2 or not table.size or table.dtype.kind not in "biufc":
            raise InputError(
                f"{self}: expected a row of numbers for each entity, but found the shape "
                f"{table.shape} and the type {table.dtype}. Give the matrix of entity vectors."
            )
        check_count(len(table), "rows", self)
        return table.reshape(len(table), -1)

    def array(self, value: Any) -> Array:
        """Make an array from a record of one, from a list of rows, or from a live tensor."""
        if isinstance(value, Record):
            return objects.as_array(value, self)
        if hasattr(value, "detach"):
            value = value.detach().cpu()
            return (value.float() if "bfloat" in str(value.dtype) else value).numpy()
        if not isinstance(value, list):
            return np.asarray(value)
        with damage_reported(self, "a list of vectors"):
            width = len(value[0] if isinstance(value[0], list) else self.array(value[0]))
            if self.is_file:  # a pickle can repeat a row for two bytes
                files.check_growth(self.path, len(value) * width * 4)
            matrix = np.empty((len(value), width), np.float32)
            for number, row in enumerate(value):
                row = np.fromiter(row, float) if isinstance(row, list) else self.array(row)
                if row.shape != matrix.shape[1:] or row.dtype.kind not in "fiu":
                    raise InputError(
                        f"{self}: row {number + 1} has {row.size} values of type {row.dtype}, but "
                        f"{matrix.shape[1]} real numbers were expected. Save a full matrix."
                    )
                matrix[number] = row
            return matrix

    def beside(self, *names: str, folders: Iterable[Path] = ()) -> Path | None:
        """Find the first of these files beside the source or in the `folders`, and note it."""
        places = (self.folder, *folders) if self.is_file else ()
        found = next(filter(None, (files.find_file(place, *names) for place in places)), None)
        self.side_files += [found] if found else []
        return found

    def names(self, rows: int, *usual: str, folders: Iterable[Path] = ()) -> pl.Series:
        """Return the rows' ids: the user's, or else those in one of the `usual` files."""
        where: object = (found := self.beside(*usual, folders=folders))
        if self.ids is not None:
            table, where = self._given(rows)
            with suppress(InputError):  # the user's map may say what the trainer's numbers mean
                own = Ids(read_ids(found, rows) if found and "number" in table else [])
                if len(own) == rows and (translated(own, table) or (own, False))[1]:
                    return own.series
            names, self.used_ids = by_number(table, where), True
        elif found:
            names = read_ids(found, rows)
        else:
            lacking = f", and there is no {' or '.join(usual)} beside it" if usual else ""
            raise InputError(
                f"{self} does not name its {rows:,} rows{lacking}. Give --ids FILE (in Python, "
                "ids=): one id a line in row order, or the trainer's map of names and numbers."
            )
        if len(names) != rows:
            raise InputError(
                f"{self} has {rows:,} rows, but there are {len(names):,} names in {where}. "
                "Give the ids that were saved with these vectors, with --ids."
            )
        return names

    def renamed(self, found: RawVectors) -> RawVectors:
        """Apply the user's ids to rows that have names: as fuller spellings, or by number."""
        if (new := translated(Ids(found.ids), self._given(len(found.ids))[0])) is None:
            own = f"its own rows ({examples(found.ids)}), unless it is a map of those as numbers"
            refuse_unused(f"on {self}, which names {own}", ids=self.ids)
            return found
        return replace(found, ids=new[0].series, trained_on=None if new[1] else found.trained_on)

    def _given(self, rows: int) -> tuple[pl.DataFrame, str]:
        """Read the user's ids, which may be in several files, and say where they are."""
        ids = [self.ids] if isinstance(self.ids, str | PathLike) else self.ids
        if isinstance(ids, dict):
            return id_table(ids, "ids"), "the ids given"
        is_few = isinstance(ids, list | tuple) and 0 < len(ids) < 100
        # As many texts as there are rows are the names, even if files have those names.
        is_files = is_few and len(ids) != rows and all(Path(str(name)).is_file() for name in ids)
        if ids is self.ids and not is_files and not (is_few and isinstance(ids[0], PathLike)):
            return Ids(ids).series.to_frame("name"), "the ids given"
        self.side_files += (paths := [files.existing(path) for path in ids])
        tables = [read_id_table(path, rows if len(paths) == 1 else None) for path in paths]
        return pl.concat(tables, how="diagonal"), " and ".join(map(str, paths))

    def hinted_folders(self, *hints: Any) -> list[Path]:
        """List the folders that a trainer's settings may point to, from where it may have run.

        Settings may be a stranger's, so they can only lead to a folder in the same project, and
        callers open only files of fixed names there.
        """
        here = self.folder.resolve()
        bases = [here, *here.parents][:4]
        places = (
            Path(os.path.normpath(base / place))
            for hint in hints
            if isinstance(hint, str) and hint.isprintable() and len(hint) < 200
            for base in bases
            for place in (hint, Path(hint).name)  # the project may have been moved
        )
        return [place for place in places if place.is_relative_to(bases[-1])]


def is_array_like(value: Any) -> bool:
    return objects.is_array(value) or hasattr(value, "__array__")


def is_number_list(value: Any, depth: int = 1) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, float | int) if depth == 1 else is_number_list(first, depth - 1)


def _children(value: Any) -> list[tuple[str, Any]]:
    """List the members that may hold tensors, leaving out maps of names and optimizers."""
    if isinstance(value, Record):
        groups = [look_up(value, name) for name in _MODULE_PARTS]
    elif isinstance(value, list | tuple) and len(value) < 100:
        groups = [dict(enumerate(value))]
    else:
        groups = [value]
    return [
        (str(key)[:200], child)
        for group in groups
        if isinstance(group, dict) and len(group) < 1000
        for key, child in group.items()
        if isinstance(key, str | int) and not (isinstance(key, str) and key.startswith("optimizer"))
        if not isinstance(child, str | int | float)
    ]
