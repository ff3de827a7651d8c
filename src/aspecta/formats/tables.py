"""Tables of text, from a file or a frame, with no row dropped or misread."""

from collections.abc import Iterable
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.folders import StrPath
from aspecta.base.notes import log
from aspecta.data.codes import compact
from aspecta.data.graph import TEST, TRAIN, VALID
from aspecta.data.ids import bare_iris
from aspecta.formats.delimited import COMMENT, Block, Layout, TableOptions, open_text, stripped
from aspecta.formats.files import existing
from aspecta.formats.frames import as_frame
from aspecta.formats.headers import TITLE_ROWS, check_titles, find_layout
from aspecta.formats.parquet import ParquetTable, open_parquet, read_parquet
from aspecta.formats.partitions import is_parquet
from aspecta.formats.roles import (
    SIDE_TABLES,
    TRIPLES,
    Roles,
    find_chosen,
    match_roles,
    role_columns,
)

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["valid", "validation", "val", "dev"], VALID),
    **dict.fromkeys(["test", "testing"], TEST),
}
_FOLDER_FILES = {*SPLIT_NAMES, *SIDE_TABLES}


def read_table(source: Any, roles: Roles, options: TableOptions | None = None) -> pl.DataFrame:
    """Read one `compact` column for each role; for triples also `split`, if the table has one."""
    options = options or TableOptions()
    if (frame := as_frame(source)) is not None:
        name = "The frame"
        columns, named = _frame_columns(frame.columns, name, roles, options)
        table = _from_frames([(name, 0, frame[columns])], roles, named)
    elif isinstance(source, ParquetTable) or is_parquet(source := _file(source)):
        parquet = source if isinstance(source, ParquetTable) else open_parquet(source)
        name = str(parquet.path)
        columns, named = _frame_columns(parquet.columns, name, roles, options)
        table = _from_frames(parquet.blocks(columns), roles, named)
    else:
        name, (table, named) = str(source), _from_text(source, roles, options)
    if roles is TRIPLES and not named and not options.columns:
        _check_order(table, name)
    return table


def read_columns(path: StrPath, columns: list[str]) -> pl.DataFrame:
    """Read the named columns of a table with a header, as text. An empty cell is null."""
    file = _file(path)
    if is_parquet(file):
        frame = read_parquet(file)
        positions = _named_columns(file, frame.columns, columns)
        cells = _as_text(frame.select(**{c: pl.nth(i) for c, i in positions.items()}), str(file))
    else:
        text = open_text(file)
        headers = text.top[:TITLE_ROWS]
        header = min(headers, key=lambda cells: find_chosen(cells, columns).count(None))
        positions, row = _named_columns(file, header, columns), headers.index(header)
        check_titles(text, row, len(header))
        cells = text.read(Layout(row + 1, len(header), positions, header)).cells
    return pl.DataFrame([bare_iris(column) for column in cells])


def _named_columns(path: Path, header: list[str], columns: list[str]) -> dict[str, int]:
    found = find_chosen(header, columns)
    if None in found:
        raise InputError(
            f"{path} has no column {columns[found.index(None)]!r}; its header holds "
            f"{examples(header, 8)}. Use one of these names, or add a header."
        )
    return {name: i for name, i in zip(columns, found, strict=True) if i is not None}


def _file(source: Any) -> Path:
    if not isinstance(source, str | PathLike):
        raise InputError(f"A {type(source).__name__} is no table. Give a path or a frame.")
    path = existing(source)
    if path.is_dir() and not is_parquet(path):
        raise InputError(f"{path} is a folder with no Parquet parts. Name the table inside it.")
    return path


def _from_text(path: Path, roles: Roles, options: TableOptions) -> tuple[pl.DataFrame, bool]:
    """Read delimited text, and say whether it had a header."""
    text = open_text(path, len(roles.names), **asdict(options))
    layout = find_layout(text, roles, options)
    tables, marked, titles = [], [], layout.start - bool(layout.header)
    # A comment that passes for a label of no entity does no harm.
    first = next(
        (c for c, i in layout.columns.items() if i == 0 and "label" not in roles.names), ""
    )
    for block in text.blocks(layout):
        tables.append(_checked(block, roles, quoted=text.quoted))
        titles += block.left_out
        if first:
            rows = block.cells.with_columns(block.lines)
            marked.append(rows.filter(pl.col(first).str.contains(COMMENT)))
    table = pl.concat(tables)
    if first:
        settled = text.first_rows["line"][layout.start] if options.header is False else 0
        _check_comments(path, pl.concat(marked).filter(pl.col("line") > settled), table, first)
    said = f"header {examples(layout.header, 5)}" if layout.header else "no header"
    if titles:
        said += f", {titles:,} title or comment line{'s' * (titles > 1)} left out"
    # Plain files in a folder are summed up by the one line that says what graph was read.
    is_plain = not layout.header and not titles and path.name.split(".")[0] in _FOLDER_FILES
    (log.debug if is_plain else log.info)(f"{path}: {len(table):,} rows, {said}.")
    return table, layout.header is not None


def _check_comments(path: Path, marked: pl.DataFrame, table: pl.DataFrame, first: str) -> None:
    """Refuse a full row that opens like a comment, unless other rows show it to be data."""
    if marked.is_empty():
        return
    table = table.drop("split", strict=False)
    others = table.filter(~pl.col(first).is_in(marked[first].unique().implode()))
    known = pl.concat(column.unique().cast(pl.String) for column in others).implode()
    second = "relation" if "relation" in table else table.drop(first).columns[0]
    is_like_data = pl.col(second).is_in(others[second].unique().cast(pl.String).implode())
    is_disabled = pl.col(first).str.strip_chars_start("# ").is_in(known)
    doubtful = marked.filter(~pl.col(first).is_in(known), is_disabled | ~is_like_data)
    if len(doubtful):
        raise InputError(
            f"{path}, line {doubtful['line'][0]}: {doubtful[first][0][:60]!r} could open a comment "
            "or be an id. Delete the line if it is a comment; if not, save the table as Parquet."
        )


def _frame_columns(
    header: list[str], name: str, roles: Roles, options: TableOptions
) -> tuple[list[str], bool]:
    """Pick a frame's column for each role and for the split, and say whether their names told."""
    found = find_chosen(header, options.columns) if options.columns else match_roles(header, roles)
    named = None not in found
    left = [i for i in range(len(header)) if i not in found]
    if not named and (options.columns or len(left) != found.count(None)):
        raise InputError(
            f"{name} has the columns {examples(header, 8)}. Name those that are meant {roles}"
            + (", or choose them with --columns." if roles is TRIPLES else ".")
        )
    return [header[i] for i in role_columns(roles, found, left, header).values()], named


def _from_frames(
    frames: Iterable[tuple[str, int, pl.DataFrame]], roles: Roles, named: bool
) -> pl.DataFrame:
    """Read frames that come with their source's name and their first row there."""
    tables = []
    for name, start, frame in frames:
        cells = _as_text(frame, name)
        if not named and frame.columns[1] in cells.to_series(1):
            raise InputError(
                f"{name} has a row of data as its column names: {examples(frame.columns)}. "
                "Load the file again with no header, or give its path."
            )
        cells.columns = [*roles.names, "split"][: cells.width]
        rows = pl.int_range(start + 1, start + 1 + len(cells), eager=True)
        tables.append(_checked(Block(cells, f"{name}, row", rows), roles, quoted=False))
    return pl.concat(tables)


def _as_text(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    columns = []
    for column in frame:
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
            raise InputError(f"{name}: column {column.name!r} holds {column.dtype}. Give text.")
        if column.dtype.is_float():  # pandas makes floats of ints with gaps
            whole = column.cast(pl.Int64, strict=False).cast(pl.String)
            column = whole.zip_with(column % 1 == 0, column.fill_nan(None).cast(pl.String))
        columns.append(stripped(column))
    return pl.DataFrame(columns)


def _checked(block: Block, roles: Roles, *, quoted: bool) -> pl.DataFrame:
    """Refuse a row that lacks a role or has an unknown split, and make the rest `compact`."""
    if roles.last_may_be_empty:
        block = block.filter(block.cells[roles.names[-1]].is_not_null())
    cells = block.cells
    for role in roles.names:
        block.refuse(cells[role].is_null(), f"the {role} is empty. Complete or delete the row.")
        if role != "label" and quoted:
            block.refuse(
                cells[role].str.contains("\n", literal=True),
                f"a quote makes the {role} run on into the next line. Close the quote; "
                "for triples whose quotes are part of the names, use --no-quoted.",
            )
    if "split" in cells:
        split = cells["split"].str.to_lowercase().replace_strict(SPLIT_NAMES, default=None)
        block.refuse(split.is_null(), "the split is not train, valid or test. Correct it.")
        cells = cells.with_columns(split.cast(pl.Int8))
    return compact(cells)


def _check_order(triples: pl.DataFrame, name: str) -> None:
    """Refuse unnamed columns whose middle one holds entities while another holds relations."""
    sample = triples.gather_every(len(triples) // 20_000 + 1)
    head, middle, tail = (set(sample[role]) for role in TRIPLES.names)
    for other, suspect, order in ((head, tail, "1,3,2"), (tail, head, "2,1,3")):
        shared = len(middle & other) * 2 > min(len(middle), len(other))
        if shared and len(suspect) < len(middle) and not suspect & (middle | other):
            raise InputError(
                f"{name}: the second column seems to hold entities, not relations. Give the order "
                f"of head, relation and tail with --columns {order} (or 1,2,3 if it is right)."
            )
