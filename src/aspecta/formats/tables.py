"""Tables of text, from a file or a frame, with no row dropped or misread."""

from pathlib import Path
from typing import Any

import polars as pl

from aspecta.codes import compact
from aspecta.errors import InputError, examples
from aspecta.folders import StrPath
from aspecta.formats.cells import nulled, select_columns, selected_blocks
from aspecta.formats.files import existing
from aspecta.formats.frames import as_frame
from aspecta.formats.headers import (
    COMMENT,
    TITLE_ROWS,
    Layout,
    Plan,
    check_titles,
    chosen,
    plan_table,
)
from aspecta.formats.parquet import Table, open_parquet, read_parquet
from aspecta.formats.partitions import is_parquet
from aspecta.formats.roles import SIDE_TABLES, TRIPLES, Roles, match_roles
from aspecta.formats.sheet import read_sheet
from aspecta.graph import TEST, TRAIN, VALID
from aspecta.ids import bare_iris
from aspecta.notes import log

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], TRAIN),
    **dict.fromkeys(["valid", "validation", "val", "dev"], VALID),
    **dict.fromkeys(["test", "testing"], TEST),
}
_FOLDER_FILES = {*SPLIT_NAMES, *SIDE_TABLES}


def read_table(source: Any, roles: Roles, layout: Layout | None = None) -> pl.DataFrame:
    """One `compact` column for each role; for triples also `split`, if the table has one."""
    layout = layout or Layout()
    if (frame := as_frame(source)) is not None:
        name, (columns, named) = "The frame", _meant(frame.columns, "The frame", roles, layout)
        table = _from_frame(frame[columns], name, 0, roles, named=named)
    elif isinstance(source, Table) or is_parquet(source := _file(source)):
        parquet = source if isinstance(source, Table) else open_parquet(source)
        name = str(parquet.path)
        columns, named = _meant(parquet.columns, name, roles, layout)
        table = pl.concat(
            _from_frame(block, part.name, start, roles, named=named)
            for part, start, block in parquet.blocks(columns)
        )
    else:
        name, (table, named) = str(source), _from_text(source, roles, layout)
    if roles is TRIPLES and not named and not layout.columns:
        _check_order(table, name)
    return table


def read_columns(path: StrPath, columns: list[str]) -> pl.DataFrame:
    """The named columns of a table with a header, as text; an empty cell is null."""
    file, columns = _file(path), list(dict.fromkeys(columns))
    if is_parquet(file):
        frame = read_parquet(file)
        headers = [frame.columns]
    else:
        sheet = read_sheet(file)
        frame, headers = None, sheet.top[:TITLE_ROWS]
    row, header = min(enumerate(headers), key=lambda h: chosen(h[1], columns).count(None))
    found = chosen(header, columns)
    if None in found:
        raise InputError(
            f"{file} has no column {columns[found.index(None)]!r}; its header holds "
            f"{examples(header, 8)}. Use one of these names, or add a header."
        )
    positions = [position for position in found if position is not None]
    if frame is None:
        check_titles(sheet, row, len(header))
        table = select_columns(sheet, Plan(row + 1, positions, len(header), header), columns)[0]
    else:
        picked = frame.select(pl.nth(i).alias(c) for i, c in zip(positions, columns, strict=True))
        table = _as_text(picked, str(file), columns)
    return pl.DataFrame([bare_iris(table[column]) for column in columns])


def _file(source: Any) -> Path:
    if not isinstance(source, str) and not hasattr(source, "__fspath__"):
        raise InputError(f"A {type(source).__name__} is no table. Give a path or a frame.")
    path = existing(source)
    if path.is_dir() and not is_parquet(path):
        raise InputError(f"{path} is a folder with no Parquet parts. Name the table inside it.")
    return path


def _with_split(
    header: list[str] | None, positions: list[int], roles: Roles
) -> tuple[list[int], list[str]]:
    split = chosen(header, ["split"])[0] if header and roles is TRIPLES else None
    if split is None or split in positions:
        return positions, list(roles.names)
    return [*positions, split], [*roles.names, "split"]


def _from_text(path: Path, roles: Roles, layout: Layout) -> tuple[pl.DataFrame, bool]:
    sheet = read_sheet(
        path,
        width=len(roles.names),
        separator=layout.separator,
        quoted=layout.quoted,
        skip_rows=layout.skip_rows,
    )
    plan = plan_table(sheet, roles, layout)
    positions, names = _with_split(plan.header, plan.positions, roles)
    plan = Plan(plan.start, positions, plan.width, plan.header)
    tables, marked, titles = [], [], plan.start - bool(plan.header)
    first = names[positions.index(0)] if 0 in positions else None
    for block, lines, dropped in selected_blocks(sheet, plan, names):
        tables.append(
            _checked(block.with_columns(lines), f"{path}, line", roles, quoted=sheet.quoted)
        )
        titles += dropped
        if first and "label" not in names:  # a label for no entity does no harm
            marked.append(block.with_columns(lines).filter(pl.col(first).str.contains(COMMENT)))
    table = pl.concat(tables)
    if first and marked:
        settled = sheet.first_rows["line"][plan.start] if layout.header is False else 0
        _check_marked(path, pl.concat(marked).filter(pl.col("line") > settled), table, first)
    said = f"header {examples(plan.header, 5)}" if plan.header else "no header"
    if titles:
        said += f", {titles:,} title or comment line{'s' * (titles > 1)} left out"
    # Plain files in a folder are summed up by the one line that says what graph was read.
    is_plain = not plan.header and not titles and path.name.split(".")[0] in _FOLDER_FILES
    (log.debug if is_plain else log.info)(f"{path}: {len(table):,} rows, {said}.")
    return table, plan.header is not None


def _check_marked(path: Path, marked: pl.DataFrame, table: pl.DataFrame, first: str) -> None:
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


def _meant(header: list[str], name: str, roles: Roles, layout: Layout) -> tuple[list[str], bool]:
    """A frame's column for each role and for the split, and whether their names said so."""
    found = chosen(header, layout.columns) if layout.columns else match_roles(header, roles)
    named = None not in found
    left = [i for i in range(len(header)) if i not in found]
    if not named and (layout.columns or len(left) != found.count(None)):
        raise InputError(
            f"{name} has the columns {examples(header, 8)}. Name those that are meant {roles}"
            + (", or choose them with --columns." if roles is TRIPLES else ".")
        )
    positions = [left.pop(0) if position is None else position for position in found]
    return [header[i] for i in _with_split(header, positions, roles)[0]], named


def _from_frame(
    frame: pl.DataFrame, name: str, start: int, roles: Roles, *, named: bool
) -> pl.DataFrame:
    header = frame.columns
    table = _as_text(frame, name, [*roles.names, "split"][: frame.width])
    if not named and header[1] in table[roles.names[1]]:
        raise InputError(
            f"{name} has a row of data as its column names: {examples(header)}. "
            "Load the file again with no header, or give its path."
        )
    return _checked(table.with_row_index("line", start + 1), f"{name}, row", roles, quoted=False)


def _as_text(frame: pl.DataFrame, name: str, names: list[str]) -> pl.DataFrame:
    columns = []
    for column in frame:
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
            raise InputError(f"{name}: column {column.name!r} holds {column.dtype}. Give text.")
        if column.dtype.is_float():  # pandas makes floats of ints with gaps
            whole = column.cast(pl.Int64, strict=False).cast(pl.String)
            column = whole.zip_with(column % 1 == 0, column.fill_nan(None).cast(pl.String))
        columns.append(column.cast(pl.String).str.strip_chars())
    return nulled(columns, names)


def _checked(table: pl.DataFrame, place: str, roles: Roles, *, quoted: bool) -> pl.DataFrame:
    def refuse(is_bad: pl.Series, problem: str) -> None:
        if is_bad.any():
            raise InputError(f"{place} {table['line'][is_bad.arg_true()[0]]}: {problem}")

    if roles.last_may_be_empty:
        table = table.drop_nulls(roles.names[-1])
    for role in roles.names:
        refuse(table[role].is_null(), f"the {role} is empty. Complete or delete the row.")
        if role != "label" and quoted:
            refuse(
                table[role].str.contains("\n", literal=True),
                f"a quote makes the {role} run on into the next line. Close the quote; "
                "for triples whose quotes are part of the names, use --no-quoted.",
            )
    if "split" in table.columns:
        split = table["split"].str.to_lowercase().replace_strict(SPLIT_NAMES, default=None)
        refuse(split.is_null(), "the split is not train, valid or test. Correct it.")
        table = table.with_columns(split.cast(pl.Int8))
    return compact(table.drop("line"))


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
