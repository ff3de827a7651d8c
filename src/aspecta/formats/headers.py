"""Where a table's data starts, and which of its columns has which role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from aspecta.errors import InputError, examples
from aspecta.formats.roles import TRIPLES, Roles, match_roles, words
from aspecta.formats.sheet import Sheet

COMMENT = "^#(?:$|[ #])"
"""Opens a comment line. `#tag` does not: it may be an id whose row is short."""
TITLE_ROWS = 12
"""How far down a header is looked for."""
_MADE_UP = r"((?i:col(?:umn)?|field)[ _]?|V|X|_c|)([01])"
_USUAL_RELATIONS = {(1, "type"), (1, "label")}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user has said about a table. Whatever is None is found out."""

    separator: str | None = None
    quoted: bool | None = None
    header: bool | None = None
    skip_rows: int = 0
    columns: Sequence[str | int] | None = None


@dataclass(frozen=True)
class Plan:
    start: int
    """The first row of data."""
    positions: list[int]
    """Each role's column."""
    width: int
    header: list[str] | None = None


def plan_table(sheet: Sheet, roles: Roles, layout: Layout) -> Plan:
    by_name = any(not str(column).isdecimal() for column in layout.columns or ())
    if layout.header is not False:
        for row, cells in enumerate(sheet.top[:TITLE_ROWS]):
            found = chosen(cells, layout.columns or ()) if by_name else match_roles(cells, roles)
            if None not in found and not _is_data(sheet, row, roles, layout, found):
                check_titles(sheet, row, len(roles.names))
                positions = _positions(sheet, row, roles, layout, found)
                return Plan(row + 1, positions, len(cells), cells)

    row = next((i for i in range(len(sheet.top)) if not is_title(sheet, i)), 0)
    cells = sheet.top[row]
    found = match_roles(cells, roles)
    if layout.header is not False and (numbered := _numbered_columns(sheet, row)):
        found = list(numbered) if len(numbered) == len(found) else found
        return Plan(row + 1, _positions(sheet, row, roles, layout, found), len(cells), cells)
    if layout.header or by_name:
        return Plan(row + 1, _positions(sheet, row, roles, layout, found), len(cells), cells)
    if layout.header is None and _may_be_header(sheet, row, roles, found):
        if len(cells) == 3 == len(found) and found.count(None) == 1:
            return Plan(row + 1, _positions(sheet, row, roles, layout, found), 3, cells)
        raise _undecided(sheet, row, roles, "no other row repeats any of it")
    _check_not_short(sheet, row, roles)
    positions = _positions(sheet, row, roles, layout, [None] * len(found))
    width = usual_width(sheet.top[row:]) if layout.columns else 0
    return Plan(row, positions, max(width, max(positions) + 1))


def chosen(header: Sequence[str], columns: Sequence[str | int]) -> list[int | None]:
    """The positions of columns that the user gave by name or by number, from 1."""
    loose = [words(name) for name in header]

    def position(column: str) -> int | None:
        if column in header:
            return header.index(column)
        if column.isdecimal():
            return int(column) - 1 if 0 < int(column) <= len(header) else None
        return loose.index(words(column)) if words(column) in loose else None

    return [position(str(column)) for column in columns]


def is_title(sheet: Sheet, row: int) -> bool:
    """A lone cell, or a comment. `# 1 hit` is an id where its row is cut like those below."""
    cells, below = sheet.top[row], sheet.top[row + 1 :]
    if sum(map(bool, cells)) < 2:
        return True
    if not re.match(COMMENT, cells[0]):
        return False
    data = [other for other in below if other and not re.match(COMMENT, other[0])]
    if data and len(cells) != usual_width(data):
        return True
    is_prose = sheet.separator == " " or f"{sheet.separator} " in sheet.first_rows["text"][row]
    return is_prose and not any(other[1:2] == cells[1:2] for other in data)


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = [len(cells) for cells in rows]
    return max(widths, key=widths.count)


def check_titles(sheet: Sheet, header_row: int, width: int) -> None:
    """Refuse to drop a row above the header that is full enough to be data."""
    for row, cells in enumerate(sheet.top[:header_row]):
        if sum(map(bool, cells)) >= width and not is_title(sheet, row):
            raise InputError(
                f"{sheet.place(row)}: this row stands above the header and could be data. "
                "Delete it, or move it below; for triples, --skip-rows leaves it out."
            )


def _positions(
    sheet: Sheet, row: int, roles: Roles, layout: Layout, found: list[int | None]
) -> list[int]:
    """Complete `found` from the user's choice, or else from the columns that are left over."""
    cells, rows = sheet.top[row], sheet.top[row:]
    if layout.columns:
        found = chosen(cells, layout.columns)
        if None in found:
            raise InputError(
                f"{sheet.place(row)}: there is no column {layout.columns[found.index(None)]!r} "
                f"among {examples(cells, 8)}. Give --columns as names or numbers."
            )
    # A column that is empty in most rows is spacing; a stray cell in it is refused later.
    filled = [
        i
        for i in range(max(map(len, rows)))
        if sum(i < len(other) and other[i] != "" for other in rows) * 2 > len(rows)
    ]
    if len(filled) < len(found):
        filled = list(range(len(found)))
    left = [i for i in filled if i not in found]
    if None in found and len(left) > found.count(None):
        option = ", or choose them with --columns, such as 1,2,3" if roles is TRIPLES else ""
        raise InputError(
            f"{sheet.place(row)}: there are {len(filled)} columns ({examples(cells, 5)}), and no "
            f"header says which are {roles}. Give them these names in a first row{option}."
        )
    return [left.pop(0) if position is None else position for position in found]


def _occurs(sheet: Sheet, text: str, row: int) -> bool:
    """Whether a row other than this one has a cell with this text."""
    mark = pl.escape_regex(sheet.separator)
    pattern = f'(?:^|{mark})[ "]*{pl.escape_regex(text[:500])}[ "]*(?:{mark}|$)'
    line, own = sheet.first_rows.row(row)
    is_other = (pl.col("line") < line) | (pl.col("text") != own)
    has_it = (is_other & pl.col("text").str.contains(pattern)).any()
    return any(rows.select(has_it).item() for rows in sheet.rows())


def _recurs(sheet: Sheet, row: int) -> bool:
    return any(_occurs(sheet, cell, row) for cell in sheet.top[row][:8] if cell)


def _is_data(sheet: Sheet, row: int, roles: Roles, layout: Layout, found: list[int | None]) -> bool:
    """Whether a row of column names is shown to be data, as `s r t` is by another edge `r`."""
    if not all(is_title(sheet, above) for above in range(row)):
        return _recurs(sheet, row)
    cells = sheet.top[row]
    if layout.header or layout.columns or roles is not TRIPLES or found[1] != 1:
        return False
    if not any(other[1:2] == cells[1:2] and other != cells for other in sheet.top[row + 1 :]):
        return False
    if len(cells[1]) == 1 or (_occurs(sheet, cells[0], row) and _occurs(sheet, cells[2], row)):
        return True
    raise _undecided(sheet, row, roles, f"{cells[1]!r} is a relation in other rows")


def _undecided(sheet: Sheet, row: int, roles: Roles, reason: str) -> InputError:
    remedy = (
        "Say which with --header or --no-header"
        if roles is TRIPLES
        else f"Start the file with the header: {roles}"
    )
    return InputError(
        f"{sheet.place(row)}: {examples(sheet.top[row], 5)} could be a header or data, since "
        f"{reason}. {remedy}."
    )


def _numbered_columns(sheet: Sheet, row: int) -> list[int]:
    """The columns of a header that pandas, Polars, R or a spreadsheet made up: `0, 1`, `V1, V2`."""
    cells, below = sheet.top[row], sheet.top[row + 1 :]
    positions = [i for i, cell in enumerate(cells) if cell]
    first = re.fullmatch(_MADE_UP, cells[positions[0]]) if len(positions) > 1 else None
    if first is None or not below:
        return []
    if any(cells[i] != f"{first[1]}{n}" for n, i in enumerate(positions, int(first[2]))):
        return []
    # Ids may be numbered too, so the second column has to show that these are not ids.
    alike, at = re.compile(rf"{re.escape(first[1])}\d+"), positions[1]
    return [] if any(alike.fullmatch("".join(other[at : at + 1])) for other in below) else positions


def _may_be_header(sheet: Sheet, row: int, roles: Roles, found: list[int | None]) -> bool:
    """A row of words that recur nowhere, with a column's name in it or unlike every other row."""
    cells, below = sheet.top[row], sheet.top[row + 1 :]
    if len(cells) < len(roles.names) or not below:
        return False
    if re.match(COMMENT, cells[0]):
        return not _recurs(sheet, row)
    if not all(re.fullmatch(r"(?:[^\W\d]|[ .-]){2,40}[12]?|", cell) for cell in cells):
        return False
    seen = pl.Series([cell for other in below for cell in other], dtype=pl.String)
    repeated = set(seen.filter(seen.is_duplicated()))
    # `type` and `label` are more often a relation than the name of their column.
    is_fact = any(pair in _USUAL_RELATIONS for pair in enumerate(cells))
    # Even in a tiny graph triples link up, whereas a class may well have one member.
    fewest = 2 if roles is TRIPLES and not is_fact else 10
    odd_one = len(below) >= fewest and all(repeated.intersection(other) for other in below)
    if not is_fact and "label" not in roles.names:  # a word above `Q42` or IRIs; labels never recur
        coded = [bool(re.search(r"[\d/:]", "".join(other[:1]))) for other in (cells, *below)]
        odd_one |= not coded[0] and all(coded[1:])
    is_named = any(i is not None and (i, cells[i]) not in _USUAL_RELATIONS for i in found)
    is_named = is_named or (roles is not TRIPLES and found.count(None) < len(found))
    return (odd_one or is_named) and not _recurs(sheet, row)


def _check_not_short(sheet: Sheet, start: int, roles: Roles) -> None:
    """With no header below it, a lone cell that is made of ids is a short row, not a title."""
    for row, cells in enumerate(sheet.top[:start]):
        text = "".join(cells)
        parts = re.split(r"[\s,;]+", text)[:8]
        if text.startswith("#") or text == str(sheet.count - start):
            continue
        if (
            row >= TITLE_ROWS
            or _occurs(sheet, text, row)
            or sum(_occurs(sheet, part, row) for part in parts if part) * 2 > len(parts)
            or (len(parts) == 1 and len(roles.names) == 2 and len(sheet.top[start]) == 2)
        ):
            raise InputError(
                f"{sheet.place(row)}: expected {roles}, but found only {text[:80]!r}. "
                "Complete the row; if it is a title, delete it or add a header below it."
            )
