"""Which separator a text table has, and whether its quotes enclose cells or are part of names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from aspecta.base.errors import InputError
from aspecta.formats.files import LONGEST_LINE

QUOTED = r'"(?:[^"]|"")*"'
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}


def escaped(separator: str) -> str:
    """Spell the separator so that it is literal anywhere in a regular expression."""
    return f"\\x{ord(separator):02x}"


def named_separator(name: str) -> str:
    separator = _SEPARATORS.get(name.lower(), name.replace("\\t", "\t"))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(
            f"The separator must be one ASCII character, or one of {', '.join(_SEPARATORS)}."
        )
    return separator


def count_cells(rows: pl.Series, separator: str, quoted: bool) -> pl.Series:
    """Count each row's cells. Polars pads a short row, so it cannot tell that afterwards."""
    if not quoted:
        return rows.str.count_matches(separator, literal=True) + 1
    emptied = (separator + rows).str.replace_all(f"{escaped(separator)} *{QUOTED}", separator)
    return emptied.str.count_matches(separator, literal=True)


def find_separator(path: Path, lines: pl.Series, width: int) -> str:
    """Find the separator that gives most lines the same number of cells, `width` or more."""
    has_tab = lines.str.contains(r"\S *\t.*\S")
    mostly_tabs = has_tab.sum() * 2 >= len(lines)
    if mostly_tabs and has_tab[:1].all():
        return "\t"
    fits = {}
    for separator in "\t,;|":
        counts = Counter(count_cells(lines, separator, separator != "\t"))
        usual = max(counts, key=lambda count: (count > 1, counts[count], count))
        if usual > 1:
            fits[separator] = (counts[usual] * 2 >= len(lines), usual >= width, counts[usual])
    # The first line has no tab: it is a title, unless another separator fits every line.
    if mostly_tabs and (True, True, len(lines)) not in fits.values():
        return "\t"
    best = [separator for separator, fit in fits.items() if fit == max(fits.values())]
    fits_well = bool(best) and all(fits[best[0]][:2])
    if not fits_well and (lines.str.count_matches(r"\S+") == width).sum() >= max(len(lines) - 1, 1):
        return " "
    if best == [",", ";"] and lines.str.contains(r"; *-?\d+,\d").any():
        return ";"  # the commas are decimal ones
    if len(best) > 1 and fits_well:
        raise InputError(
            f"{path}: both {best[0]!r} and {best[1]!r} split its rows evenly. Say which is meant "
            f"with --separator, or with a first line such as: sep={best[0]}"
        )
    return best[0] if best else "\t"


def quotes_enclose_cells(blocks: Iterable[pl.DataFrame], separator: str) -> bool:
    """Tell from all of a file's lines whether it has CSV quoting.

    Plain TSV has none, but spreadsheets, pandas and R add it, and that leaves signs.
    """
    if separator != "\t":
        opening = rf'(?:^|{escaped(separator)})\s*"'
        return any(block["text"].str.contains(opening).any() for block in blocks)
    quoted = f" *{QUOTED} *"
    cell = f'(?:{quoted}|[^"\t]*)'
    doubled, all_text, enclosed, tabs = False, True, False, set()
    for rows in joined_rows(blocks):
        text = rows["text"].filter(rows["text"].str.contains('"', literal=True))
        if not text.str.contains(f"^{cell}(?:\t{cell})*$").all():
            return False
        doubled |= text.str.contains(r'[^\t]""[^\t]').any()
        filled = rows["text"].filter(rows["text"].str.contains(r"\S\t+\S"))
        all_text &= filled.str.contains(rf"^{quoted}(?:\t(?:{quoted}|[-+.\deE]*))*$").all()
        enclosed |= text.str.contains('^(?:[^"]*"[^"]*")*[^"]*"[^"]*[\t\n]').any()
        lines = rows["text"].str.split("\n").explode()
        tabs |= set(count_cells(lines.filter(lines.str.contains('[\t"]')), "\t", False).unique())
    # A tab or line break inside quotes is a sign only if the plain reading leaves rows uneven.
    return doubled or all_text or (enclosed and len(tabs) > 1)


def joined_rows(blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join each line that ends inside quotes to the next, so that a row keeps its first line."""
    unclosed: list[pl.DataFrame] = []
    for block in blocks:
        rows = pl.concat([*unclosed, block])
        is_open = rows["text"].str.count_matches('"', literal=True).cum_sum() % 2 == 1
        if is_open.any():
            number = (~is_open).shift(fill_value=False).cum_sum().alias("row")
            groups = rows.group_by(number, maintain_order=True)
            rows = groups.agg(pl.col("line").first(), pl.col("text").str.join("\n")).drop("row")
        unclosed = [rows[-1:]] if is_open[-1] and len(rows["text"][-1]) < LONGEST_LINE else []
        yield rows[: len(rows) - len(unclosed)]
    yield from unclosed
