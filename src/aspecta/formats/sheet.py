"""Delimited text as rows of cells: which separator it has, and whether its quotes are syntax."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from aspecta.errors import InputError
from aspecta.formats.files import holds_byte, line_blocks
from aspecta.formats.quotes import escaped, joined_rows, split_cells, tabs_are_quoted

_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}
_SAMPLE_ROWS, _SAMPLE_BYTES = 200, 1 << 20
_SEARCHED_ROWS = 10_000
_MOST_COLUMNS = 100_000
_TEXT = pl.col("text")


@dataclass(frozen=True)
class Sheet:
    """A table's rows that are not blank, each with the number of its first line.

    Only the first rows are held. Each pass over the rest reads the file again.
    """

    path: Path
    skipped: int
    separator: str
    quoted: bool

    @cached_property
    def first_rows(self) -> pl.DataFrame:
        return _first(self.rows())

    @cached_property
    def count(self) -> int:
        return sum(map(len, self.rows()))

    @cached_property
    def top(self) -> list[list[str]]:
        """The first rows' cells, without the empty ones at their ends."""
        sample = self._split(_sample(self.first_rows))["cells"]
        if len(wide := (sample.list.len() > _MOST_COLUMNS).arg_true()):
            raise InputError(
                f"{self.place(wide[0])}: more than the limit of {_MOST_COLUMNS:,} columns. "
                "Give a file with one row a line."
            )
        cells = sample.to_list()
        for row in cells:
            while row and not row[-1]:
                row.pop()
        return cells

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.first_rows['line'][row]}"

    def blocks(self, start: int = 0) -> Iterator[pl.DataFrame]:
        """The rows from `start` on, as `line` and `cells`, without spaces around a cell."""
        return map(self._split, _after(self.rows(), start))

    def rows(self) -> Iterator[pl.DataFrame]:
        """All the rows in blocks, as `line` and `text`."""
        blank = _TEXT.str.contains(rf'^(?:\s|{escaped(self.separator)}|"")*$')
        blocks = self.lines()
        if self.quoted and self.separator != " ":
            blocks = (rows for _, rows in joined_rows(blocks, self.separator))
        for rows in blocks:
            if self.separator == " ":
                rows = rows.with_columns(_TEXT.str.strip_chars().str.replace_all(r"[ \t]+", " "))
            yield rows.filter(~blank)

    def lines(self) -> Iterator[pl.DataFrame]:
        return _after(line_blocks(self.path), self.skipped)

    def _split(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.select("line", cells=split_cells(rows["text"], self.separator, self.quoted))


def read_sheet(
    path: Path,
    *,
    width: int = 2,
    separator: str | None = None,
    quoted: bool | None = None,
    skip_rows: int = 0,
) -> Sheet:
    """Open a table that should have `width` columns or more. What is None is found out."""
    skipped = max(skip_rows, 0)
    lines = _first(_after(line_blocks(path), skipped))
    if len(lines) and (declared := re.fullmatch(r'"?sep=(.)"?\W*', lines["text"][0])):
        lines, skipped, separator = lines[1:], skipped + 1, separator or declared[1]
    separator = _named(separator) if separator else _find_separator(path, lines, width)
    sheet = Sheet(path, skipped, separator, bool(quoted))
    if quoted is None and separator != " ":
        quoted = separator != "\t" or (holds_byte(path, b'"') and tabs_are_quoted(sheet.lines()))
        sheet = replace(sheet, quoted=quoted)
    if sheet.first_rows.is_empty():
        raise InputError(f"{path} holds no rows. Check that it was saved in full.")
    return sheet


def _after(blocks: Iterable[pl.DataFrame], start: int) -> Iterator[pl.DataFrame]:
    for block in blocks:
        if start < len(block):
            yield block[start:]
        start = max(0, start - len(block))


def _first(blocks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Enough rows to take a sample from."""
    first = pl.DataFrame(schema={"line": pl.UInt32, "text": pl.String})
    for block in blocks:
        first = pl.concat([first, block])
        size = first["text"][:-2].str.len_bytes().cast(pl.Int64).sum()
        if len(first) >= _SEARCHED_ROWS or size >= _SAMPLE_BYTES:
            break
    return first


def _named(separator: str) -> str:
    separator = _SEPARATORS.get(separator.lower(), separator.replace("\\t", "\t"))
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--separator takes one character, or one of {', '.join(_SEPARATORS)}.")
    return separator


def _sample(rows: pl.DataFrame) -> pl.DataFrame:
    size = _TEXT.str.len_bytes().cast(pl.Int64).cum_sum().shift(2, fill_value=0)
    return rows.head(_SAMPLE_ROWS).filter(size < _SAMPLE_BYTES)


def _find_separator(path: Path, rows: pl.DataFrame, width: int) -> str:
    """The separator that gives the most rows one number of cells."""
    text = _sample(rows.head(_SEARCHED_ROWS).filter(_TEXT.str.contains(r"[^\s,;]")))["text"]
    has_tab = text.str.contains(r"\S *\t.*\S")
    mostly_tabs = has_tab.sum() * 2 >= len(text)
    if mostly_tabs and has_tab[:1].all():
        return "\t"
    fits = {}
    for separator in "\t,;|":
        counts = Counter(split_cells(text, separator, separator != "\t").list.len())
        usual = max(counts, key=lambda count: (count > 1, counts[count], count))
        if usual > 1:
            fits[separator] = (counts[usual] * 2 >= len(text), usual >= width, counts[usual])
    # The first line has no tab: it is a title, unless another separator fits every line.
    if mostly_tabs and (True, True, len(text)) not in fits.values():
        return "\t"
    best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
    spaced = Counter(text.str.count_matches(r"\S+")).most_common(1)[0]
    if not (best and all(fits[best[0]][:2])) and spaced[0] == width and spaced[1] >= len(text) - 1:
        return " "
    if best == [",", ";"] and text.str.contains(r"; *-?\d+,\d").any():
        return ";"  # the commas are decimal ones
    if len(best) > 1 and all(fits[best[0]][:2]):
        raise InputError(
            f"{path}: both {best[0]!r} and {best[1]!r} split its rows evenly. Say which is meant "
            f"with --separator, or with a first line such as: sep={best[0]}"
        )
    return best[0] if best else "\t"
