"""What every result shares: tables, JSON, text, notebook display and saving."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from aspecta.base.folders import StrPath, output_folder
from aspecta.results.display import Section, as_html, as_text

if TYPE_CHECKING:
    from aspecta.results.exhibits import Exhibit


class Result(ABC):
    """A subclass says what it holds and how that reads; the rest follows from that."""

    kind: ClassVar[str] = "answer"
    """Marks a saved folder, which only a result of the same kind may replace."""
    width: ClassVar[int | None] = None
    """The columns within which the command wraps its lines even in a pipe, if it does."""

    @property
    @abstractmethod
    def tables(self) -> dict[str, pl.DataFrame]:
        """The result's tables by name, the main one first."""

    @property
    @abstractmethod
    def sections(self) -> Sequence[Section]:
        """What the terminal and a notebook show."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """The document that the command prints with --json."""

    @property
    def exhibits(self) -> Sequence[Exhibit]:
        """The charts and tables of its report: by default, the tables among its `sections`."""
        from aspecta.results.tables import Table

        return [Table.of(each) for each in self.sections if each.header]

    @property
    def table(self) -> pl.DataFrame:
        return next(iter(self.tables.values()))

    def save(self, path: StrPath) -> None:
        """Write the result to a folder, whole or not at all."""
        with output_folder(path, self.kind) as folder:
            self._write(folder)

    def _write(self, folder: Path) -> None:
        """Fill a new folder: by default with the JSON, and each table as CSV."""
        from aspecta.formats.spreadsheet import write_csv

        write_json(self.to_json(), folder / f"{self.kind}.json")
        for name, table in self.tables.items():
            write_csv(pl.DataFrame([_as_cells(column) for column in table]), folder / f"{name}.csv")

    def __str__(self) -> str:
        return as_text(self.sections).lstrip("\n")

    def _repr_html_(self) -> str:
        return as_html(self.sections)


@dataclass(frozen=True, eq=False, repr=False)
class Answer(Result):
    """A result whose attributes are the parts of the command's JSON, as in `answer.neighbours`.

    It also iterates, indexes and has a length as its main table does.
    """

    parts: dict[str, Any]
    shown: Sequence[Section]

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: part for name, part in self.parts.items() if isinstance(part, pl.DataFrame)}

    @property
    def sections(self) -> Sequence[Section]:
        return self.shown

    def to_json(self) -> dict[str, Any]:
        return self.parts | {name: table.to_dicts() for name, table in self.tables.items()}

    def __getattr__(self, name: str) -> Any:
        if name not in self.__dict__.get("parts", ()):
            raise AttributeError(f"This result has no {name!r}")
        return self.parts[name]

    def __dir__(self) -> list[str]:
        return ["save", "table", "tables", "to_json", *self.parts]

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self.table.iter_rows(named=True)

    def __getitem__(self, key: Any) -> Any:
        return self.table.row(key, named=True) if isinstance(key, int) else self.table[key]

    def __repr__(self) -> str:
        return str(self)


def write_json(document: dict[str, Any], path: Path) -> None:
    path.write_text(json.dumps(document, indent=1, allow_nan=False), encoding="utf-8")


def _as_cells(column: pl.Series) -> pl.Series:
    """Turn a nested column into text: a list of texts is joined, and anything else is JSON."""
    if column.dtype == pl.List(pl.String):
        return column.list.join("; ")
    if column.dtype.is_nested():
        return pl.Series(column.name, [json.dumps(cell) for cell in column.to_list()], pl.String)
    return column
