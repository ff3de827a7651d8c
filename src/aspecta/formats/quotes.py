"""Quotes in delimited text: whether they are syntax, and the cells and rows that they enclose."""

from collections.abc import Iterable, Iterator

import polars as pl

from aspecta.formats.files import LONGEST_LINE

_INSIDE = r'(?:[^"]|"")*'
_QUOTED = rf' *"{_INSIDE}" *'
_TEXT = pl.col("text")


def escaped(separator: str) -> str:
    return f"\\u{ord(separator):04x}"


def split_cells(text: pl.Series, separator: str, quoted: bool) -> pl.Series:
    cell = pl.element()
    if not quoted or not text.str.contains('"', literal=True).any():
        return text.str.split(separator).list.eval(cell.str.strip_chars())
    text, plain = _quoted_part(text, separator)
    # A cell that is not wholly in quotes, such as `"Heroes" (album)`, stays as it is written.
    mark = escaped(separator)
    found = (text + separator).str.extract_all(f"{_QUOTED}{mark}|[^{mark}]*{mark}")
    cell = cell.str.strip_suffix(separator).str.strip_chars()
    inside = cell.str.slice(1).str.strip_suffix('"').str.replace_all('""', '"', literal=True)
    is_quoted = cell.str.contains(f"^{_QUOTED}$")
    found = found.list.eval(pl.when(is_quoted).then(inside.str.strip_chars()).otherwise(cell))
    return found.list.concat(plain.list.eval(pl.element().str.strip_chars()))


def _quoted_part(text: pl.Series, separator: str) -> tuple[pl.Series, pl.Series]:
    """Each row as far as the cell with its last quote, and the cells after that.

    Patterns are slow, and a row of vectors has quotes around its id at most.
    """
    rest = text.str.split('"').list.last()
    cells = rest.str.split(separator)
    return text.str.strip_suffix(rest) + cells.list.first(), cells.list.slice(1)


def joined_rows(
    blocks: Iterable[pl.DataFrame], separator: str
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Blocks of lines that end where a row does, each with the rows that its lines make."""
    held = None
    for block in blocks:
        lines = block if held is None else pl.concat([held, block])
        continued, unclosed = _continued(lines, separator)
        held = None
        if lines["text"][unclosed:].str.len_bytes().sum() + len(lines) - unclosed < LONGEST_LINE:
            lines, held = lines[:unclosed], lines[unclosed:]
            continued = [row for row in continued if row < unclosed]
        yield lines, _joined(lines, continued)
    if held is not None:
        yield held, _joined(held, _continued(held, separator)[0])


def tabs_are_quoted(blocks: Iterable[pl.DataFrame]) -> bool:
    """Plain TSV has no quoting, but spreadsheets, pandas and R add it, and that leaves signs."""
    cell = f'(?:{_QUOTED}|[^"\t]*)'
    doubled, all_text, enclosed, tabs = False, True, False, set()
    for lines, joined in joined_rows(blocks, "\t"):
        text = joined["text"].filter(joined["text"].str.contains('"', literal=True))
        if not text.str.contains(f"^{cell}(?:\t{cell})*$").all():
            return False
        doubled |= text.str.contains(r'[^\t]""[^\t]').any()
        filled = joined["text"].filter(joined["text"].str.contains(r"\S\t+\S"))
        all_text &= filled.str.contains(rf"^{_QUOTED}(?:\t(?:{_QUOTED}|[-+.\deE]*))*$").all()
        enclosed |= text.str.extract_all(f'"{_INSIDE}"').explode().str.contains("[\t\n]").any()
        marked = lines["text"].filter(lines["text"].str.contains('[\t"]'))
        tabs |= set(marked.str.count_matches("\t").unique())
    # A tab or line break inside quotes is a sign only if the plain reading leaves rows uneven.
    return doubled or all_text or (enclosed and len(tabs) > 1)


def _continued(rows: pl.DataFrame, separator: str) -> tuple[list[int], int]:
    """The lines that go on inside quotes, and the first line of a last row that is still open."""
    if not rows["text"].str.contains('"', literal=True).any():
        return [], len(rows)
    mark = escaped(separator)
    cell = rf'(?:{_QUOTED}| *(?:[^" {mark}][^{mark}]*)?)'
    opens = rf'(?:{cell}{mark})* *"{_INSIDE}$'
    marked = (
        pl.DataFrame({"text": _quoted_part(rows["text"], separator)[0]})
        .with_row_index("row")
        .filter(_TEXT.str.replace_all('""', "", literal=True).str.contains('"', literal=True))
        .select(
            "row",
            opens=_TEXT.str.contains(f"^{opens}"),
            closes=_TEXT.str.contains(rf'^{_INSIDE}" *(?:{mark}|$)'),
            reopens=_TEXT.str.contains(rf'^{_INSIDE}" *{mark}{opens}'),
        )
    )
    if not marked["opens"].any():
        return [], len(rows)
    continued: list[int] = []
    start, first = None, 0
    for row, is_opening, is_closing, is_reopening in marked.iter_rows():
        if start is not None and is_closing:
            continued += range(start + 1, row + 1)
            start = row if is_reopening else None
        else:  # a quote that nothing closes is part of a name
            start, first = row if is_opening else None, row
    return continued, len(rows) if start is None else first


def _joined(rows: pl.DataFrame, continued: list[int]) -> pl.DataFrame:
    if not continued:
        return rows
    starts = pl.repeat(True, len(rows), eager=True).scatter(continued, False)
    return (
        rows.group_by(starts.cum_sum().alias("row"), maintain_order=True)
        .agg(pl.col("line").first(), _TEXT.str.join("\n"))
        .drop("row")
    )
