"""Tables of text, from a file or a frame, with no row dropped or misread."""

import re
from collections.abc import Callable, Iterator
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
from aspecta.formats import headers
from aspecta.formats import roles as naming
from aspecta.formats.delimited import COMMENT, Block, Layout, TableOptions, open_text, stripped
from aspecta.formats.files import existing, short_name
from aspecta.formats.frames import as_frame
from aspecta.formats.parquet import ParquetTable, is_parquet, open_parquet
from aspecta.formats.roles import SIDE_TABLES, TRIPLES, Roles, choose_columns, match_roles

_SPLIT_WORDS = {TRAIN: "train training", VALID: "valid validation val dev", TEST: "test testing"}
SPLIT_NAMES = {word: split for split, words in _SPLIT_WORDS.items() for word in words.split()}


def read_table(source: Any, roles: Roles, options: TableOptions | None = None) -> pl.DataFrame:
    """Read one `compact` column for each role, and those that `choose_columns` adds.

    An end whose ids are unique only within a group gets it as `head:scope` or `tail:scope`.
    """
    options, (name, opened) = options or TableOptions(), _opened(source)
    if isinstance(opened, Path):
        table, layout = _from_text(opened, roles, options)
        header, columns = layout.header, layout.columns
    else:
        options.refuse(f"{name}, which is no text table", "columns")
        found = match_roles(header := opened.columns, roles)
        found = naming.require_chosen(header, options.columns, name) if options.columns else found
        columns = choose_columns(name, header, roles, found, list(range(len(header))))
        table = pl.concat(_checked(block, roles) for block in _blocks(name, opened, columns))
        if None in found and header[1] in table.to_series(1).cast(pl.String):
            raise InputError(
                f"{name} has a row of data as its column names: {examples(header)}. "
                "Load the file again with no header, or give its path."
            )
    if roles is not TRIPLES:
        return table
    if "relation" not in table:
        relation = short_name(opened) if isinstance(opened, Path) else "linked to"
        table = compact(table.insert_column(1, pl.lit(relation).alias("relation")))
    for end in ("head", "tail"):
        if header and (group := naming.id_space("".join(header[columns[end] :][:1]))):
            table = table.with_columns(pl.lit(group, pl.Categorical).alias(f"{end}:scope"))
    if not options.columns:
        _check_triples(table, name, header)
    return table


def read_whole(source: Any, is_header: Callable[[list[str]], bool], **options: Any) -> Block:
    """Read every column of a table as text, under its own name. An empty cell is null."""
    name, opened = _opened(source)
    if not isinstance(opened, Path):
        return Block.joined(_blocks(name, opened, {c: i for i, c in enumerate(opened.columns)}))
    text = open_text(opened, **options)
    top = text.top[: headers.TITLE_ROWS]
    first = next((i for i in range(len(top)) if not headers.is_title(text, i)), 0)
    row = next((i for i, cells in enumerate(top) if is_header(cells)), first)
    headers.check_titles(text, row, len(top[row]))
    columns = {name or "index": top[row].index(name) for name in top[row]}
    return text.read(Layout(row + 1, len(top[row]), columns, top[row], least=2))


def read_columns(path: StrPath, columns: list[str]) -> pl.DataFrame:
    """Read the named columns of a table with a header, as text. An empty cell is null."""
    cells = read_whole(path, lambda header: None not in naming.find_chosen(header, columns)).cells
    found = zip(columns, naming.require_chosen(cells.columns, columns, path), strict=True)
    return pl.DataFrame({name: bare_iris(cells.to_series(i)) for name, i in found})


def _opened(source: Any) -> tuple[str, Path | ParquetTable | pl.DataFrame]:
    """Return a table's name, and the table: delimited text stays a path."""
    if isinstance(source, ParquetTable):
        return str(source.path), source
    path = existing(source) if isinstance(source, str | PathLike) else None
    if (frame := as_frame(path or source)) is not None:
        return str(path or "The frame"), frame
    if path is None:
        raise InputError(f"A {type(source).__name__} is no table. Give a path or a frame.")
    if path.is_dir() and not is_parquet(path):
        raise InputError(f"{path} is a folder with no Parquet parts. Name the table inside it.")
    return str(path), open_parquet(path) if is_parquet(path) else path


def _blocks(name: str, table: Any, columns: dict[str, int]) -> Iterator[Block]:
    """Yield these columns as text. A list becomes `a|b`; vectors and records become null."""
    names = [table.columns[i] for i in columns.values()]
    parts = table.blocks(names) if isinstance(table, ParquetTable) else [(name, 0, table[names])]
    for where, start, frame in parts:
        cells = {}
        for role, column in zip(columns, frame, strict=True):
            inner = getattr(column.dtype, "inner", pl.Float32)
            if role not in TRIPLES.names and (inner == pl.String or inner.is_integer()):
                lists = column.cast(pl.List(pl.String)).list
                column = lists.first() if role == "label" else lists.join("|")
            elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
                if role in (*TRIPLES.names, "entity", "id", "class", "label"):
                    raise InputError(f"{where}: {column.name!r} holds {column.dtype}. Give text.")
                column = pl.repeat(None, len(column), eager=True)
            elif column.dtype.is_float():  # pandas makes floats of ints with gaps
                whole = column.cast(pl.Int64, strict=False).cast(pl.String)
                is_whole = (column % 1 == 0) & whole.is_not_null()
                column = whole.zip_with(is_whole, column.fill_nan(None).cast(pl.String))
            cells[role] = stripped(column)
        rows = pl.int_range(start + 1, start + 1 + len(frame), eager=True)
        yield Block(pl.DataFrame(cells), f"{where}, row", rows)


def _from_text(path: Path, roles: Roles, options: TableOptions) -> tuple[pl.DataFrame, Layout]:
    """Read delimited text, and say what was found."""
    text = open_text(path, len(roles.names), **vars(options))
    layout = headers.find_layout(text, roles, options)
    if layout.ragged and "class" in roles.names and not layout.header:  # a class in each cell
        cells = pl.concat(text.rows())["text"][layout.start :].str.extract_all(r"[^\t]+").list
        rows = pl.DataFrame({"entity": cells.first(), "class": cells.slice(1)}).explode("class")
        return compact(pl.DataFrame([*map(stripped, rows)]).drop_nulls()), layout
    tables, marked, titles = [], [], layout.start - bool(layout.header)
    # A comment that passes for a label of no entity does no harm.
    first = [role for role, i in layout.columns.items() if i == 0 and "label" not in roles.names]
    for block in text.blocks(layout):
        tables.append(_checked(block, roles, quoted=text.quoted))
        titles += block.left_out
        rows = block.cells.with_columns(block.lines)
        marked += [rows.filter(pl.col(role).str.contains(COMMENT)) for role in first]
    table = pl.concat(tables)
    for role in first:
        settled = text.first_rows["line"][layout.start] if options.header is False else 0
        _check_comments(path, pl.concat(marked).filter(pl.col("line") > settled), table, role)
    names = dict(enumerate(layout.header or ()))
    used = (f"{role} from {names.get(i, '')!r}" for role, i in layout.columns.items())
    said = f"a header ({', '.join(used)})" if layout.header else "no header"
    said += f", {titles:,} title or comment line{'s' * (titles > 1)} left out" * bool(titles)
    said += ", any further cells left out" * layout.ragged
    # Plain files in a folder are summed up by the one line that says what graph was read.
    is_plain = said == "no header" and path.name.split(".")[0] in SPLIT_NAMES | SIDE_TABLES
    (log.debug if is_plain else log.info)(f"{path}: {len(table):,} rows, {said}.")
    return table, layout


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


def _checked(block: Block, roles: Roles, *, quoted: bool = False) -> pl.DataFrame:
    """Refuse a row that lacks a role or has an unknown split, and make the rest `compact`."""
    if roles.last_may_be_empty:
        block = block.filter(block.cells[roles.names[-1]].is_not_null())
    cells = block.cells
    for role in filter(cells.__contains__, roles.names):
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
    return compact(cells).with_columns(pl.selectors.contains(":").cast(pl.Categorical))


def _check_triples(triples: pl.DataFrame, name: str, header: list[str] | None) -> None:
    """Refuse a table whose content shows that its columns are not head, relation and tail."""
    sample = triples.gather_every(len(triples) // 20_000 + 1)
    head, middle, tail = (set(sample[role]) for role in TRIPLES.names)
    if middle and middle <= {"Directed", "Undirected"}:  # Gephi's `Type`
        raise InputError(
            f"{name}: the relation would be {examples(middle)}. Choose the columns of head, "
            "relation and tail with --columns, such as Source,Label,Target."
        )
    if None not in (found := match_roles(header or [], TRIPLES)):
        return
    is_named = header and found[::2] == [None, None] and not re.match(headers.MADE_UP, header[0])
    is_by_entity = len(head) == len(sample) > 1 and found[1] != 1 and not head & tail
    if header and is_named and (naming.is_node_header(header) or (header[0] and is_by_entity)):
        raise InputError(
            f"{name} has a row for each entity ({examples(header)}), not triples. Give it with "
            "--nodes, beside the triples; if it does hold triples, add --columns 1,2,3."
        )
    is_numbered = all(map(str.isdecimal, head | middle | tail))  # then relations look like entities
    is_linked = not header and len(head & middle) * 2 > min(len(head), len(middle))
    third = tail if is_linked else middle if header and found[1:] == [None, 1] else ()
    if third and not is_numbered and all(re.fullmatch(r"-?[\d.]+(?:e-?\d+)?", c) for c in third):
        raise InputError(
            f"{name}: the third column holds numbers. If they are weights, use the header "
            "source, target, weight; if they are relations, add --columns 1,3,2."
        )
    for other, suspect, order in ((head, tail, "1,3,2"), (tail, head, "2,1,3")):
        shared = len(middle & other) * 2 > min(len(middle), len(other))
        is_few = len(suspect) * 2 < len(middle) if is_numbered else not suspect & (middle | other)
        if shared and is_few and len(suspect) < len(middle):
            raise InputError(
                f"{name}: the second column seems to hold entities, not relations. Give the order "
                f"of head, relation and tail with --columns {order} (or 1,2,3 if it is right)."
            )
