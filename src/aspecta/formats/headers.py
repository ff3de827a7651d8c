"""Where a table's data starts, and which of its columns has which role."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.formats import roles as naming
from aspecta.formats.delimited import COMMENT, Layout, TableOptions, TextTable
from aspecta.formats.roles import TRIPLES, Roles, choose_columns, find_chosen, match_roles

type Found = list[int | None]
TITLE_ROWS = 12
"""How far down a header is looked for."""
MADE_UP = r"((?i:col(?:umn)?|field)[ _]?|V|X|_c|)([01])"
_USUAL_RELATIONS = {(1, "type"), (1, "label")}


def find_layout(table: TextTable, roles: Roles, options: TableOptions) -> Layout:
    """Find the header, if there is one, and each role's column. Refuse what is ambiguous."""
    row, found = _first_row(table, roles, options)
    rows, needed = table.top[row:], len(roles.names)
    header, widths = None if found is None else rows[0], [len(cells) for cells in rows]
    if header is None:
        _check_not_short(table, row, roles)
    # No name holds a tab, so further cells after one are notes, such as dates or aliases.
    is_uneven = len(widths) - widths.count(usual_width(rows)) > 1
    has_notes = is_uneven and ("label" in roles.names or (roles is TRIPLES and min(widths) == 3))
    has_notes |= "class" in roles.names and not (header or table.quoted) and len(set(widths)) > 2
    ragged = table.separator == "\t" and (has_notes or bool(options.columns))
    # A column that is empty in most rows is spacing; a stray cell in it is refused later.
    counts = Counter(i for cells in rows for i, cell in enumerate(cells) if cell)
    filled = sorted(i for i, count in counts.items() if count * 2 > len(rows))
    if len(filled) < needed or (ragged and not header):
        filled = list(range(needed))
    if options.columns:
        names = header or [""] * max(widths)
        found = naming.require_chosen(names, options.columns, table.place(row))
    columns = choose_columns(table.place(row), header, roles, found or [None] * needed, filled)
    used = max(columns.values()) + 1
    if header:
        required = roles.names[: needed - roles.last_may_be_empty]
        least = max(1, *(columns.get(role, 0) for role in required)) + 1
        return Layout(row + 1, len(header), columns, header, least=least, ragged=ragged)
    if ragged or (options.columns and usual_width(rows) > used):
        return Layout(row, used if ragged else usual_width(rows), columns, ragged=ragged)
    return Layout(row, used, columns, spacing=set(range(used)) - {*counts, *columns.values()})


def _first_row(table: TextTable, roles: Roles, options: TableOptions) -> tuple[int, Found | None]:
    """Find the header's row and the roles that it names, or the first row of data and None."""
    by_name = any(not column.isdecimal() for column in options.columns or ())
    for row, cells in enumerate(table.top[:TITLE_ROWS] if options.header is not False else ()):
        found = find_chosen(cells, options.columns or ()) if by_name else match_roles(cells, roles)
        if None not in found and not _is_data(table, row, roles, options, found):
            check_titles(table, row, len(roles.names))
            return row, found

    row = next((i for i in range(len(table.top)) if not is_title(table, i)), 0)
    found = match_roles(table.top[row], roles)
    if options.header is not False and (numbered := _numbered_columns(table, row)):
        return row, list(numbered) if len(numbered) == len(found) else found
    is_nodes = roles is TRIPLES and naming.is_node_header(table.top[row])
    is_header = by_name or (is_nodes and not _recurs(table, row))
    if options.header or (options.header is None and is_header):
        return row, found
    if options.header is None and _may_be_header(table, row, roles, found):
        if len(table.top[row]) == 3 == len(found) and found.count(None) == 1:
            return row, found
        raise _undecided(table, row, roles, "no other row repeats any of it")
    return row, None


def is_title(table: TextTable, row: int) -> bool:
    """Tell whether a row is a lone cell or a comment. In a row like the rest, `# 1` is an id."""
    cells, below = table.top[row], table.top[row + 1 :]
    if sum(map(bool, cells)) < 2:
        return True
    if not re.match(COMMENT, cells[0]):
        return False
    data = [other for other in below if other and not re.match(COMMENT, other[0])]
    if data and len(cells) != usual_width(data):
        return True
    is_prose = table.separator == " " or f"{table.separator} " in table.first_rows["text"][row]
    return is_prose and not any(other[1:2] == cells[1:2] for other in data)


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    widths = [len(cells) for cells in rows]
    return max(widths, key=widths.count)


def check_titles(table: TextTable, header_row: int, width: int) -> None:
    """Refuse to drop a row above the header that is full enough to be data."""
    for row, cells in enumerate(table.top[:header_row]):
        if sum(map(bool, cells)) >= width and not is_title(table, row):
            raise InputError(
                f"{table.place(row)}: this row stands above the header and could be data. "
                "Delete it, or move it below; for triples, --skip-rows leaves it out."
            )


def _occurs(table: TextTable, text: str, row: int) -> bool:
    """Tell whether a row other than this one has a cell with this text."""
    mark = pl.escape_regex(table.separator)
    pattern = f'(?:^|{mark})[ "]*{pl.escape_regex(text[:500])}[ "]*(?:{mark}|$)'
    line, own = table.first_rows.row(row)
    is_other = (pl.col("line") < line) | (pl.col("text") != own)
    has_it = (is_other & pl.col("text").str.contains(pattern)).any()
    return any(rows.select(has_it).item() for rows in table.rows())


def _recurs(table: TextTable, row: int) -> bool:
    return any(_occurs(table, cell, row) for cell in table.top[row][:8] if cell)


def _is_data(table: TextTable, row: int, roles: Roles, options: TableOptions, found: Found) -> bool:
    """Tell whether a row of header words is data, as `s r t` is where other triples use `r`."""
    if not all(is_title(table, above) for above in range(row)):
        return _recurs(table, row)
    cells = table.top[row]
    if options.header or options.columns or roles is not TRIPLES or found[1] != 1:
        return False
    if not any(other[1:2] == cells[1:2] and other != cells for other in table.top[row + 1 :]):
        return False
    if len(cells[1]) == 1 or (_occurs(table, cells[0], row) and _occurs(table, cells[2], row)):
        return True
    raise _undecided(table, row, roles, f"{cells[1]!r} is a relation in other rows")


def _undecided(table: TextTable, row: int, roles: Roles, reason: str) -> InputError:
    remedy = f"Start the file with the header: {roles}"
    remedy = "Say which with --header or --no-header" if roles is TRIPLES else remedy
    return InputError(
        f"{table.place(row)}: {examples(table.top[row], 5)} could be a header or data, since "
        f"{reason}. {remedy}."
    )


def _numbered_columns(table: TextTable, row: int) -> list[int]:
    """Find the columns of a header that pandas, Polars or R made up: `0, 1` or `V1, V2`."""
    cells, below = table.top[row], table.top[row + 1 :]
    positions = [i for i, cell in enumerate(cells) if cell]
    first = re.fullmatch(MADE_UP, cells[positions[0]]) if len(positions) > 1 else None
    if first is None or not below:
        return []
    if any(cells[i] != f"{first[1]}{n}" for n, i in enumerate(positions, int(first[2]))):
        return []
    # Ids may be numbered too, so the second column has to show that these are not ids.
    alike, at = re.compile(rf"{re.escape(first[1])}\d+"), positions[1]
    return [] if any(alike.fullmatch("".join(other[at : at + 1])) for other in below) else positions


def _may_be_header(table: TextTable, row: int, roles: Roles, found: Found) -> bool:
    """Tell whether a row of words that recur nowhere names a role, or is unlike the other rows."""
    cells, below = table.top[row], table.top[row + 1 :]
    if len(cells) < len(roles.names) or not below:
        return False
    if re.match(COMMENT, cells[0]):
        return not _recurs(table, row)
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
    return (odd_one or is_named) and not _recurs(table, row)


def _check_not_short(table: TextTable, start: int, roles: Roles) -> None:
    """Refuse a title that is made of ids and has no header below it, since it is a short row."""
    for row, cells in enumerate(table.top[:start]):
        text = "".join(cells)
        parts = re.split(r"[\s,;]+", text)[:8]
        is_count = text.isdecimal() and text == str(sum(map(len, table.rows())) - start)
        if text.startswith("#") or is_count:
            continue
        is_pair = len(parts) == 1 and len(roles.names) == 2 and len(table.top[start]) == 2
        known = sum(_occurs(table, part, row) for part in parts if part)
        if row >= TITLE_ROWS or is_pair or known * 2 > len(parts) or _occurs(table, text, row):
            raise InputError(
                f"{table.place(row)}: expected {roles}, but found only {text[:80]!r}. "
                "Complete the row; if it is a title, delete it or add a header below it."
            )
