"""Descriptions of tables, which a report shows and which can be written as CSV or LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from aspecta.results.display import Section, shown

LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # or `\\` would take them for its own
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "κ": r"$\kappa$",
    "ρ": r"$\rho$",
    "→": r"$\rightarrow$",
    "←": r"$\leftarrow$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "−": "$-$",
}
"""How to write each character that LaTeX would run, or cannot set."""


@dataclass(frozen=True)
class Column:
    title: str
    values: Any
    digits: int | None = None
    """The decimal places of a column of numbers. A column of text has None."""
    intervals: Sequence[Sequence[float] | None] | None = None
    badges: Mapping[str, str] | None = None
    """The colour of each verdict, from the best to the worst, which is how they sort."""
    shades: Sequence[tuple[str, float] | None] | None = None
    """Each cell's colour, and its strength from 0 to 1."""
    extra: bool = False
    """Whether the column is shown only for the picked row, and in CSV."""

    least: float | None = None
    """A value under this is printed as less than it, since a p-value is never 0."""

    def cells(self) -> list[str]:
        """Return the values as they are printed, each with its interval if it has a width."""
        if self.digits is None:
            return list(map(shown, self.values))
        number = f"{{:z,.{self.digits}f}}".format
        cells = ["–" if value is None else number(value) for value in self.values]
        if (least := self.least) is not None:
            below = [value is not None and value < least for value in self.values]
            cells = [f"< {least}" if low else cell for low, cell in zip(below, cells, strict=True)]
        for row, ends in enumerate(self.intervals or ()):
            if ends and ends[0] < ends[1]:
                cells[row] += f" ({number(ends[0])} to {number(ends[1])})"
        return cells


@dataclass(frozen=True)
class Table:
    name: str
    """Names the table's element and its file."""
    title: Any
    columns: Sequence[Column]
    note: str = ""
    sort: str | None = None
    """The title of the column by which a report first sorts, from the highest down."""
    kind: Literal["table"] = "table"

    @classmethod
    def of(cls, section: Section, name: str = "", title: str = "") -> Table:
        """Describe a table that the terminal shows. A new `title` also replaces its note."""
        columns = []
        for at, heading in enumerate(section.header):
            values = [row[at] for row in section.rows]
            digits = 3 * any(isinstance(value, float) for value in values)
            if section.is_text(at):
                values = ["; ".join(map(shown, v)) if isinstance(v, list) else v for v in values]
            columns.append(Column(heading, values, None if section.is_text(at) else digits))
        return cls(
            name or section.title, title or section.title, columns, "" if title else section.note
        )

    def frame(self) -> pl.DataFrame:
        """Return the unrounded values, with two more columns for each interval."""
        columns: dict[str, Any] = {}
        for column in self.columns:
            title = column.title
            while title in columns:
                title += "'"
            columns[title] = column.values
            for side, end in enumerate(("low", "high") if column.intervals else ()):
                ends = [each and each[side] for each in column.intervals or ()]
                columns[f"{title}, {end}"] = ends
        return pl.DataFrame(columns, strict=False)

    def latex(self) -> str:
        """Return a `tabular` that needs the package booktabs."""
        columns, escapes = [c for c in self.columns if not c.extra], str.maketrans(LATEX)
        head, *body = (
            " & ".join(cell.translate(escapes) for cell in row) + r" \\"
            for row in zip(*([shown(c.title), *c.cells()] for c in columns), strict=True)
        )
        sides = "".join("l" if column.digits is None else "r" for column in columns)
        lines = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def column(frame: pl.DataFrame, key: str, title: str = "", **options: Any) -> Column:
    """Describe a frame's column, with the interval that the frame has for it."""
    series = frame[key]
    if series.dtype.is_numeric():
        options.setdefault("digits", 2 if series.dtype.is_float() else 0)
    options.setdefault("intervals", intervals(frame, key))
    return Column(title or key.replace("_", " "), series.to_list(), **options)


def intervals(frame: pl.DataFrame, key: str) -> list[Sequence[float] | None] | None:
    """Return a figure's intervals, from `KEY_interval` or from `KEY_low` and `KEY_high`."""
    if f"{key}_interval" in frame:
        return frame[f"{key}_interval"].to_list()
    if f"{key}_low" in frame:
        return [
            None if None in ends else ends for ends in frame[f"{key}_low", f"{key}_high"].rows()
        ]
    return None
