"""CSV, TSV and the like, parsed by Polars a block at a time, with each row's line for messages."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.base.errors import InputError, examples, refuse_unused
from aspecta.formats import dialects
from aspecta.formats.files import chunks_of, line_blocks, text_block_size

COMMENT = "^#(?:$|[ #])"
"""Opens a comment line. `#tag` does not: it may be an id whose row is short."""
_SAMPLE_ROWS, _SAMPLE_BYTES = 200, 1 << 20
_MOST_COLUMNS = 100_000
_TEXT = pl.col("text")


@dataclass(frozen=True)
class TableOptions:
    """What the user has said about a table. Whatever is None is found out."""

    separator: str | None = None
    quoted: bool | None = None
    header: bool | None = None
    skip_rows: int = 0
    columns: list[str] | None = None

    def refuse(self, source: object, *but: str) -> None:
        """Refuse each option that is given, `but` these, since it has no effect on the source."""
        given = vars(self) | {"skip_rows": self.skip_rows or None} | dict.fromkeys(but)
        refuse_unused(f"on {source}", **given)


@dataclass(frozen=True)
class Layout:
    """Where a table's data lies."""

    start: int
    """The first row of data."""
    width: int
    columns: dict[str, int]
    """The position of each column that is wanted, under the name that it is to get."""
    header: list[str] | None = None
    spacing: Collection[int] = ()
    """Columns that must be empty."""
    numbers: Collection[int] = ()
    """More columns, read in the file's order as float32, or as text where a cell is no number."""
    least: int | None = None
    """How many cells a row needs, if it may lack the last ones."""
    ragged: bool = False
    """Whether a row may have further cells, which are left out."""


@dataclass(frozen=True)
class Block:
    """Some rows of a table, with the place of each."""

    cells: pl.DataFrame
    where: str
    """What comes before a row's number in a message, such as "a.csv, line"."""
    lines: pl.Series
    left_out: int = 0
    """How many comments and repeated headers lay among these rows."""

    @staticmethod
    def joined(parts: Iterable[Block]) -> Block:
        blocks = list(parts)
        cells, lines = pl.concat(b.cells for b in blocks), pl.concat(b.lines for b in blocks)
        return Block(cells, blocks[0].where, lines)

    def place(self, row: int) -> str:
        return f"{self.where} {self.lines[row]}"

    def refuse(self, is_bad: pl.Series, problem: str) -> None:
        """Raise for the first bad row, if there is one."""
        if is_bad.any():
            raise InputError(f"{self.place(is_bad.arg_true()[0])}: {problem}")

    def filter(self, keep: pl.Series) -> Block:
        return replace(self, cells=self.cells.filter(keep), lines=self.lines.filter(keep))


@dataclass(frozen=True)
class TextTable:
    """A file of delimited text. Only its first rows are held; each pass reads the file again."""

    path: Path
    separator: str
    quoted: bool = False
    skip_lines: int = 0
    block_size: int | None = None

    @cached_property
    def first_rows(self) -> pl.DataFrame:
        return _sample(self.rows())

    @cached_property
    def top(self) -> list[list[str]]:
        """The first rows' cells, without the empty ones at their ends."""
        return self._ragged_cells(self.first_rows)

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.first_rows['line'][row]}"

    def lines(self) -> Iterator[pl.DataFrame]:
        return _after(line_blocks(self.path, self.block_size), self.skip_lines)

    def rows(self) -> Iterator[pl.DataFrame]:
        """Yield the rows that are not blank, in blocks with the columns `line` and `text`."""
        blank = _TEXT.str.contains(rf'^(?:\s|{dialects.escaped(self.separator)}|"")*$')
        for rows in dialects.joined_rows(self.lines()) if self.quoted else self.lines():
            if self.separator == " ":
                rows = rows.with_columns(_TEXT.str.strip_chars().str.replace_all(r"[ \t]+", " "))
            yield rows.filter(~blank)

    def read(self, layout: Layout) -> Block:
        """Read all the data at once."""
        return Block.joined(self.blocks(layout))

    def blocks(self, layout: Layout) -> Iterator[Block]:
        """Yield the wanted columns in blocks, the first of them empty. An empty cell is null."""
        no_cells = pl.DataFrame(schema=dict.fromkeys(layout.columns, pl.String))
        yield self._block(no_cells, self.first_rows.clear())
        # Polars takes time for each column of each block, so a wide table gets larger blocks.
        size = self.block_size or text_block_size() * (2 if layout.width > 1000 else 1)
        for rows in _after(replace(self, block_size=size).rows(), layout.start):
            cells = self._parse(rows, layout.width, layout.numbers)
            keep = ~self._check_widths(rows, cells, layout) & ~_repeats_header(cells, layout)
            wanted = [stripped(cells.to_series(i)).alias(c) for c, i in layout.columns.items()]
            for position in set(range(layout.width)).difference(layout.numbers):
                cells.drop_in_place(str(position))  # quicker than selecting thousands of columns
            block = self._block(cells.hstack(wanted), rows)
            yield block if keep.all() else replace(block.filter(keep), left_out=int((~keep).sum()))

    def _block(self, cells: pl.DataFrame, rows: pl.DataFrame) -> Block:
        return Block(cells, f"{self.path}, line", rows["line"])

    def _widths(self, text: pl.Series) -> pl.Series:
        return dialects.count_cells(text, self.separator, self.quoted)

    def _parse(self, rows: pl.DataFrame, width: int, numbers: Collection[int]) -> pl.DataFrame:
        """Parse the first `width` cells of each row."""
        text, quote = (self._check_quotes(rows), '"') if self.quoted else (rows["text"], None)
        types = [pl.Float32 if i in numbers else pl.String for i in range(width)]
        lenient = {"decimal_comma": self.separator != ",", "truncate_ragged_lines": True}
        try:
            return parse_csv(text, self.separator, types, quote_char=quote, **lenient)
        except pl.exceptions.ComputeError:
            if not numbers:
                raise
            return self._parse(rows, width, ())

    def _ragged_cells(self, rows: pl.DataFrame) -> list[list[str]]:
        widths = self._widths(rows["text"])
        self._block(rows, rows).refuse(
            widths > _MOST_COLUMNS,
            f"more than the limit of {_MOST_COLUMNS:,} columns. Give a file with one row a line.",
        )
        parsed = self._parse(rows, max(widths), ()).rows()
        found = [[(cell or "").strip() for cell in row] for row in parsed]
        for row in found:
            while row and not row[-1]:
                row.pop()
        return found

    def _check_quotes(self, rows: pl.DataFrame) -> pl.Series:
        """Return the rows' text, having refused the quoting that Polars would misread."""
        text, mark = rows["text"], dialects.escaped(self.separator)
        # Quotes inside a bare cell, as in `Dwayne "Rock" Johnson`, are kept if they come in pairs.
        bare = rf'[^"\n{mark}]*'
        cell = rf'(?: *{dialects.QUOTED} *|{bare}|{bare}[^"\s{mark}](?:{bare}"{bare}")+{bare})'
        self._block(rows, rows).refuse(
            ~text.str.contains(f"^{cell}(?:{mark}{cell})*$"),
            "a quote is not closed, or encloses only part of a cell. Put the whole cell in quotes "
            "and double the quotes inside it; for triples whose quotes are all part of the names, "
            "use --no-quoted.",
        )
        if self.separator != " " and text.str.contains_any([' "', '" ']).any():
            return text.str.replace_all(f"(^|{mark}) *({dialects.QUOTED}) *", "${1}${2}")
        return text

    def _check_widths(self, rows: pl.DataFrame, cells: pl.DataFrame, layout: Layout) -> pl.Series:
        """Refuse a row that is too short or too long, and return which rows are comments."""
        widths, width = self._widths(rows["text"]), layout.width
        # A row of numbers that was cut short must not pass for a comment.
        is_comment, is_bad = widths < width, widths < min(layout.least or width, width)
        if is_comment.any():
            opens = stripped(cells.to_series()).str.contains(COMMENT).fill_null(False)
            is_comment = opens & (widths == 1 if layout.numbers else is_comment)
        if not layout.ragged and (widths > width).any():
            empty = r'\s*(?:"\s*"\s*)?' if self.quoted else r"\s*"
            empty_end = f"(?:{dialects.escaped(self.separator)}{empty})+$"
            is_bad |= self._widths(rows["text"].str.replace(empty_end, "")) > width
        for position in layout.spacing:
            is_bad |= stripped(cells.to_series(position)).is_not_null()
        if len(bad := (is_bad & ~is_comment).arg_true()):
            row = bad[0]
            shown = examples((cell[:60] for cell in self._ragged_cells(rows[row])[0]), 5)
            remedy = "Complete or delete the row; if it is the last, the file may be cut short."
            if widths[row] >= width:
                remedy = f"Put a name that holds {self.separator!r} in double quotes."
            if widths[row] > width and self.separator == "\t":
                remedy = "Delete the further cells; for triples, --columns leaves them out."
            raise InputError(
                f"{self.path}, line {rows['line'][row]}: expected {width} columns, but found "
                f"{widths[row]}: {shown}. {remedy}"
            )
        return is_comment


def open_text(path: Path, width: int = 2, **options: Any) -> TextTable:
    """Open a table that should have `width` columns or more, with any of the `TableOptions`."""
    given = TableOptions(**options)
    table = TextTable(path, "\t", skip_lines=max(given.skip_rows, 0))
    lines = _sample(b.filter(_TEXT.str.contains(r"[^\s,;]")) for b in table.lines())
    separator = given.separator
    if len(lines) and (declared := re.fullmatch(r'"?sep=(.)"?\W*', lines["text"][0])):
        table, separator = replace(table, skip_lines=lines["line"][0]), separator or declared[1]
    separator = separator or dialects.find_separator(path, lines["text"], width)
    separator, quoted = dialects.named_separator(separator), given.quoted
    if quoted is None and separator != " " and any(b'"' in chunk for chunk in chunks_of(path)):
        quoted = dialects.quotes_enclose_cells(table.lines(), separator)
    table = replace(table, separator=separator, quoted=bool(quoted))
    if table.first_rows.is_empty():
        raise InputError(f"{path} holds no rows. Check that it was saved in full.")
    return table


def parse_csv(rows: pl.Series, separator: str, types: list[Any], **options: Any) -> pl.DataFrame:
    """Parse rows of text with Polars, into columns that are called "0", "1" and so on."""
    schema = {str(position): kind for position, kind in enumerate(types)}
    # An empty first row fixes the width, and keeps an id from passing for the mark of zlib data.
    first = pl.Series([separator * (len(types) - 1)])
    text = pl.concat([first, rows]).str.join("\n").cast(pl.Binary).item()
    return pl.read_csv(text, separator=separator, has_header=False, schema=schema, **options)[1:]


def stripped(column: pl.Series) -> pl.Series:
    """Return the cells as text with no spaces around it, and the empty ones as null."""
    text = column.cast(pl.String).str.strip_chars()
    return text.scatter((text == "").arg_true(), None) if "" in text else text


def _repeats_header(cells: pl.DataFrame, layout: Layout) -> pl.Series:
    """Find the rows that repeat the header, as files do that were joined end to end."""
    same = pl.repeat(layout.header is not None, len(cells), eager=True)
    for position in (*layout.columns.values(), *layout.numbers):
        if not layout.header or not same.any():
            break
        column, name = cells.to_series(position), "".join(layout.header[position : position + 1])
        if column.dtype == pl.String:
            same &= column.fill_null("").str.strip_chars() == name
        else:
            same &= (column == pl.Series([name]).cast(column.dtype, strict=False)).fill_null(False)
    return same


def _after(blocks: Iterable[pl.DataFrame], start: int) -> Iterator[pl.DataFrame]:
    for block in blocks:
        if start < len(block):
            yield block[start:]
        start = max(0, start - len(block))


def _sample(blocks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Take the first rows: fewer if they are long, but at least two."""
    rows = pl.DataFrame(schema={"line": pl.UInt32, "text": pl.String})
    fits = _TEXT.str.len_bytes().cast(pl.Int64).cum_sum().shift(2, fill_value=0) < _SAMPLE_BYTES
    for block in blocks:
        seen = pl.concat([rows, block])
        rows = seen.head(_SAMPLE_ROWS).filter(fits)
        if len(rows) < len(seen):
            break
    return rows
