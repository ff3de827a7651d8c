"""Files that name a matrix's rows: one id a line, or a map between names and row numbers."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import row_blocks
from aspecta.formats.containers.arrays import NPY_MARK, read_npy
from aspecta.formats.delimited import Layout, open_text
from aspecta.formats.files import first_bytes, plain_name, read_json, read_lines, suffix, whole
from aspecta.formats.headers import TITLE_ROWS
from aspecta.formats.parquet import read_parquet
from aspecta.formats.partitions import is_parquet
from aspecta.formats.roles import find_named, words

_NUMBER_FIRST = r"_ids\.del$|^(?:entities|relations)\.(?:tsv|dict)$|_to_id\.tsv$"
_MEAN_NAME = 1000
_ROW_WORDS = ("index", "idx", "row")
_TEXT = pl.col("text")


def read_ids(path: Path, rows: int | None = None) -> pl.Series:
    """Read the ids in row order. The number of `rows`, if known, tells a header from an id."""
    if is_parquet(path):
        return _from_table(read_parquet(path), path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file of ids inside it.")
    if suffix(path) == ".json":
        return in_row_order(read_json(path), path)
    if first_bytes(path, 6) == NPY_MARK:
        return in_row_order(read_npy(whole(path), path), path)
    lines = read_lines(path).filter(~_TEXT.str.contains(r"^[\s,;]*$"))
    lines = lines.with_columns(_TEXT.str.strip_chars(" "))
    if lines.is_empty():
        raise InputError(f"{path} holds no ids. Check that it was saved in full.")
    first, is_map = lines["text"][0], lines["text"][1:2].str.contains("\t").any()
    if first.isdecimal() and (is_map or first == str(rows) == str(len(lines) - 1)):
        lines = without_count(lines, path, "names")
    for row, (line, text) in enumerate(lines.head(TITLE_ROWS).iter_rows()):
        is_placed = len(lines) - row - 1 == rows or (row == 0 and len(lines) != rows)
        if is_placed and _is_header(text):
            return _from_table(_table(path, line - 1), path)
    names = _from_map(lines, path)
    return _unquoted(lines["text"], path) if names is None else names


def in_row_order(names: Any, where: object) -> pl.Series:
    """Put ids in row order, from a list or from a dict of name to row or of row to name."""
    if isinstance(names, np.ndarray) and names.ndim == 1 and len(names):
        return pl.concat(
            _texts(names[rows].tolist(), where)
            for rows in row_blocks(len(names), matrices.rows_per_block(8 * names[:1].nbytes))
        )
    if hasattr(names, "tolist"):
        names = names.tolist()
    if isinstance(names, dict) and names:
        keys, values = _texts(list(names), where), _texts(list(names.values()), where)
        by_name = all(isinstance(value, int) for value in names.values())
        return _by_number(*((values, keys) if by_name else (keys, values)), where)
    return _texts(names, where)


def _texts(names: Any, where: object) -> pl.Series:
    if not isinstance(names, list | tuple) or not all(
        isinstance(n, str | int | bytes) for n in names
    ):
        raise InputError(f"{where}: expected a list of names, or a map of name to row. Save one.")
    # A pickle can repeat a long name for two bytes.
    sizes = [len(name) for name in names if not isinstance(name, int)]
    if sum(sizes) > _MEAN_NAME * (len(names) + 1000):
        raise InputError(f"{where}: the names average over {_MEAN_NAME:,} characters. Check them.")
    try:
        return pl.Series(
            [n.decode() if isinstance(n, bytes) else str(n) for n in names], dtype=pl.String
        )
    except ValueError:
        raise InputError(f"{where}: a name is not UTF-8 text. Save the names again.") from None


def without_count(lines: pl.DataFrame, path: Path, what: str) -> pl.DataFrame:
    """Leave out OpenKE's first line, which counts the rest. Published files may count too few."""
    count, rest = lines["text"][0], lines[1:]
    if int(count[:18]) > len(rest):
        raise InputError(
            f"{path}, line 1: it counts {count[:20]} {what}, but {len(rest):,} follow. "
            "Copy the file again, or correct the count."
        )
    return rest


def _is_header(line: str) -> bool:
    cells = [cell.strip(' "') for cell in re.split("[\t,;]", line)[:100]]
    is_named = any(find_named(cells, role) is not None for role in ("entity", "label"))
    return is_named and not any(cell.isdecimal() for cell in cells)


def _table(path: Path, skip_rows: int) -> pl.DataFrame:
    quoted = True if "_to_id" in path.name else None  # PyKEEN's maps have CSV quoting
    table = open_text(path, quoted=quoted, skip_rows=skip_rows)
    if len(table.top[0]) == 1:  # the spaces or commas below are inside names
        quoted = suffix(path) == ".csv"
        table = open_text(path, separator="\t", quoted=quoted, skip_rows=skip_rows)
    header = table.top[0]
    columns = {name or "index": position for position, name in enumerate(header)}
    if len(columns) < len(header):
        raise InputError(f"{table.place(0)}: two columns have one name. Rename or delete one.")
    return table.read(Layout(1, len(header), columns, header)).cells


def _from_table(table: pl.DataFrame, path: Path) -> pl.Series:
    """Read a table's names, ordered by its `index` column or by an `id` of whole numbers."""
    table = table.select((cs.string(include_categorical=True) | cs.numeric()).cast(pl.String))
    last_words = ["".join(words(name)[-1:]) for name in table.columns]
    numbers = [c for c, word in zip(table, last_words, strict=True) if word in _ROW_WORDS] or [
        column
        for column, word in zip(table, last_words, strict=True)
        if word == "id" and column.str.contains(r"^[0-9]+(?:\.0)?$").all()
    ]
    rest = table.drop(numbers[0].name) if numbers and table.width > 1 else table
    position = find_named(rest.columns, "entity")
    if position is None and rest.width != 1:
        raise InputError(f"{path}: no column is called id, entity or name. Rename the one meant.")
    names = rest.to_series(position or 0)
    if rest is table:
        return names
    return _by_number(numbers[0].str.strip_suffix(".0"), names, path)


def _from_map(lines: pl.DataFrame, path: Path) -> pl.Series | None:
    """Read lines that each hold a name and a row number, or return None if they are plain ids."""
    for separator in "\t,|; ":
        mark = pl.escape_regex(separator)
        readings = {}
        for order, pattern in (
            ("number first", rf'^"?(?P<number>[0-9]+)"? *{mark}(?P<name>.*?){mark}?$'),
            ("name first", rf'^(?P<name>.*){mark} *"?(?P<number>[0-9]+)"?{mark}?$'),
        ):
            if lines["text"].str.contains(pattern).all():
                pairs = lines["text"].str.extract_groups(pattern).struct.unnest()
                readings[order] = pairs["number"], _unquoted(pairs["name"], path)
        if separator == " ":  # `Apollo 11` is a name
            readings = {
                o: r
                for o, r in readings.items()
                if r[1].is_unique().all() and _runs_from_zero(r[0])
            }
        if len(readings) == 2:
            name = plain_name(path).name
            usual = "number first" if re.search(_NUMBER_FIRST, name) else "name first"
            dense = [order for order, (numbers, _) in readings.items() if _runs_from_zero(numbers)]
            if len(dense) == 2 and usual == "name first" and "2id" not in name:
                one, other = (_by_number(*reading, path) for reading in readings.values())
                if not one.equals(other):
                    raise InputError(
                        f"{path}: either column could hold the row numbers. Start the file with "
                        "a header that calls them `index` and the names `entity`."
                    )
            return _by_number(*readings[dense[0] if len(dense) == 1 else usual], path)
        if readings:
            return _by_number(*readings.popitem()[1], path)
        if separator == "\t" and len(odd := lines.filter(_TEXT.str.contains(r"\S\t+\S"))):
            bad = lines.filter(~_TEXT.str.contains(r"^[0-9]+\t|\t[0-9]+$"))
            raise InputError(
                f"{path}, line {(bad if len(bad) else odd)['line'][0]}: expected one id a line, or "
                "a name and its row number on every line. Correct the line, or add a header."
            )
    return None


def _unquoted(names: pl.Series, path: Path) -> pl.Series:
    """Remove the names' quotes in a CSV file, or where all have them. Trainers' maps have none."""
    names = names.str.strip_chars()
    inside = names.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return inside.fill_null(names) if suffix(path) == ".csv" or not inside.has_nulls() else names


def _runs_from_zero(numbers: pl.Series) -> bool:
    rows = numbers.cast(pl.Int64, strict=False).sort()
    return rows.equals(pl.int_range(len(rows), eager=True))


def _by_number(numbers: pl.Series, names: pl.Series, where: object) -> pl.Series:
    rows = numbers.cast(pl.Int64, strict=False)
    if not _runs_from_zero(numbers):
        expected = pl.int_range(len(rows), eager=True)
        missing = expected.filter(~expected.is_in(rows.drop_nulls().implode()))[0]
        raise InputError(
            f"{where}: the row numbers must run from 0 to {len(rows) - 1:,}, each once, but "
            f"{missing:,} is missing. Use the map that was saved with these vectors."
        )
    return names.gather(rows.arg_sort())
