"""Files that name a matrix's rows: one id a line, or a map between names and row numbers."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import row_blocks
from aspecta.formats.containers.arrays import NPY_MARK, read_npy
from aspecta.formats.containers.objects import load_pickle
from aspecta.formats.files import as_stream, first_bytes, read_json, read_lines, suffix, whole
from aspecta.formats.headers import TITLE_ROWS
from aspecta.formats.parquet import is_parquet
from aspecta.formats.roles import find_named, words
from aspecta.formats.tables import read_whole

_NUMBER_FIRST = r"_ids\.del\b|^(?:entities|relations)\.(?:tsv|dict)\b|_to_id\.tsv\b"
_MEAN_NAME = 1000
_ROW_WORDS = ("index", "idx", "row")
_TEXT = pl.col("text")


def read_ids(path: Path, rows: int | None = None) -> pl.Series:
    """Read the ids in row order. The number of `rows`, if known, tells a header from an id."""
    return by_number(read_id_table(path, rows), path)


def in_row_order(names: Any, where: object) -> pl.Series:
    """Put ids in row order, from a list or from a dict of name to row or of row to name."""
    return by_number(id_table(names, where), where)


def read_id_table(path: Path, rows: int | None) -> pl.DataFrame:
    """Read the column `name`, and also `number` if the file is a map."""
    if is_parquet(path) or path.is_dir():
        return _from_table(read_whole(path, bool).cells, path)
    if (head := first_bytes(path, 10)).startswith(NPY_MARK):
        return id_table(read_npy(whole(path), path), path)
    if head.startswith(b"\x80"):
        return id_table(load_pickle(as_stream(whole(path)), path), path)
    if suffix(path) == ".json":
        return id_table(read_json(path), path)
    if re.match(rb"id\tlabel\r?\n", head):  # PyKEEN's, where `a ` is not `a`
        with suppress(pl.exceptions.PolarsError):
            exact = pl.read_csv(whole(path)[:], separator="\t", infer_schema=False)
            return _from_table(exact, path)
    lines = read_lines(path).filter(~_TEXT.str.contains(r'^[\s,;"]*$'))
    if lines.is_empty():
        raise InputError(f"{path} holds no ids. Check that it was saved in full.")
    first, is_map = lines["text"][0].strip(), lines["text"][1:2].str.contains("\t").any()
    if first.isdecimal() and (is_map or first == str(rows) == str(len(lines) - 1)):
        lines = without_count(lines, path, "names")
    for row, (line, text) in enumerate(lines.head(TITLE_ROWS).iter_rows()):
        is_placed = len(lines) - row - 1 == rows or (row == 0 and len(lines) != rows)
        if is_placed and _is_header(text):
            if not re.search("[\t,;|]", text):  # the spaces or commas below are inside names
                return pl.DataFrame({"name": _unquoted(lines["text"][row + 1 :], path)})
            return _from_table(read_whole(path, bool, skip_rows=line - 1).cells, path)
    table = _from_map(lines, path)
    return pl.DataFrame({"name": _unquoted(lines["text"], path)}) if table is None else table


def id_table(names: Any, where: object) -> pl.DataFrame:
    """Make the table of `read_id_table` from a list, an array or a dict."""
    if isinstance(names, np.ndarray) and names.ndim == 1 and len(names):
        blocks = row_blocks(len(names), matrices.rows_per_block(8 * names[:1].nbytes))
        return pl.concat(_texts(names[rows].tolist(), where) for rows in blocks).to_frame("name")
    if isinstance(names, dict) and names:
        pair = [_texts(list(names), where), _texts(list(names.values()), where)]
        step = 1 if all(isinstance(value, int) for value in names.values()) else -1
        return pl.DataFrame(dict(zip(("name", "number"), pair[::step], strict=True)))
    return _texts(names.tolist() if hasattr(names, "tolist") else names, where).to_frame("name")


def _texts(names: Any, where: object) -> pl.Series:
    is_list = isinstance(names, list | tuple)
    if not is_list or not all(isinstance(name, str | int | bytes) for name in names):
        raise InputError(f"{where}: expected a list of names, or a map of name to row. Save one.")
    # A pickle can repeat a long name for two bytes.
    sizes = [len(name) for name in names if not isinstance(name, int)]
    if sum(sizes) > _MEAN_NAME * (len(names) + 1000):
        raise InputError(f"{where}: the names average over {_MEAN_NAME:,} characters. Check them.")
    try:
        texts = [n.decode() if isinstance(n, bytes) else str(n) for n in names]
        return pl.Series(texts, dtype=pl.String)
    except ValueError:
        raise InputError(f"{where}: a name is not UTF-8 text. Save the names again.") from None


def without_count(lines: pl.DataFrame, path: Path, what: str) -> pl.DataFrame:
    """Leave out OpenKE's first line, which counts the rest. Published files may count too few."""
    count, rest = lines["text"][0].strip(), lines[1:]
    if int(count[:18]) > len(rest):
        raise InputError(
            f"{path}, line 1: it counts {count[:20]} {what}, but {len(rest):,} follow. "
            "Copy the file again, or correct the count."
        )
    return rest


def _is_header(line: str) -> bool:
    cells = [cell.strip(' "') for cell in re.split("[\t,;]", line)[:100]]
    is_named = any(find_named(cells, role) is not None for role in ("entity", "label"))
    is_named = is_named or (len(cells) > 1 and cells[0].endswith("idx"))  # OGB's
    return is_named and not any(cell.isdecimal() for cell in cells)


def _from_table(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Find a table's names, and its `index` column or an `id` of whole numbers."""
    table = table.select(column for column in table if column.null_count() < max(len(table), 1))
    last_words = ["".join(words(name)[-1:]) for name in table.columns]
    numbers = [c for c, word in zip(table, last_words, strict=True) if word in _ROW_WORDS]
    keys = (column for column, word in zip(table, last_words, strict=True) if word == "id")
    numbers += [column for column in keys if column.str.contains(r"^[0-9]+(?:\.0)?$").all()]
    rest = table.drop(numbers[0].name) if numbers and table.width > 1 else table
    position = find_named(rest.columns, "entity")
    if position is None and rest.width != 1:
        raise InputError(f"{path}: no column is called id, entity or name. Rename the one meant.")
    names = rest.to_series(position or 0).to_frame("name")
    return names if rest is table else names.with_columns(number=numbers[0].str.strip_suffix(".0"))


def _from_map(lines: pl.DataFrame, path: Path) -> pl.DataFrame | None:
    """Read lines that each hold a name and a row number, or return None if they are plain ids."""
    for separator in "\t,|; ":
        mark, number = pl.escape_regex(separator), r' *"?(?P<number>[0-9]+)"? *'
        patterns = [f"^(?P<name>.*){mark}{number}{mark}?$", f"^{number}{mark}(?P<name>.*?){mark}?$"]
        is_number_first = bool(re.search(_NUMBER_FIRST, path.name))
        readings = []
        for pattern in patterns[:: -1 if is_number_first else 1]:
            if lines["text"].str.contains(pattern).all():
                pairs = lines["text"].str.extract_groups(pattern).struct.unnest()
                readings.append(pl.DataFrame([_unquoted(pairs["name"], path), pairs["number"]]))
        dense = [table for table in readings if _missing_number(table) is None]
        if separator == " ":  # `Apollo 11` is a name
            readings = dense = [table for table in dense if table["name"].is_unique().all()]
        is_open = len(dense) == 2 and not is_number_first and "2id" not in path.name
        if is_open and not by_number(dense[0], path).equals(by_number(dense[1], path)):
            raise InputError(
                f"{path}: either column could hold the row numbers. Start the file with "
                "a header that calls them `index` and the names `entity`."
            )
        if readings:
            return (dense or readings)[0]
        if separator == "\t" and len(odd := lines.filter(_TEXT.str.contains(r"\S\t+\S"))):
            bad = lines.filter(~_TEXT.str.contains(r"^[0-9]+\t|\t[0-9]+$"))
            raise InputError(
                f"{path}, line {(bad if len(bad) else odd)['line'][0]}: expected one id a line, or "
                "a name and its row number on every line. Correct the line, or add a header."
            )
    return None


def _unquoted(names: pl.Series, path: Path) -> pl.Series:
    """Remove the names' quotes in a CSV file, or where all have them. Trainers' maps have none."""
    if (bare := names.str.strip_chars()).equals(names) or bare.n_unique() == names.n_unique():
        names = bare  # unless only their spaces tell two names apart
    inside = names.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"', literal=True)
    return inside.fill_null(names) if suffix(path) == ".csv" or not inside.has_nulls() else names


def _missing_number(table: pl.DataFrame) -> int | None:
    expected = pl.int_range(len(table), eager=True)
    rows = table["number"].cast(pl.Int64, strict=False).drop_nulls()
    return next(iter(expected.filter(~expected.is_in(rows.implode()))), None)


def by_number(table: pl.DataFrame, where: object) -> pl.Series:
    """Put the names of an id table in row order."""
    if "number" not in table:
        return table["name"]
    if (missing := _missing_number(table)) is not None:
        raise InputError(
            f"{where}: the row numbers must run from 0 to {len(table) - 1:,}, each once, but "
            f"{missing:,} is missing. Use the map that was saved with these vectors; "
            "if several maps share the rows, give each with its own --ids."
        )
    return table["name"].gather(table["number"].cast(pl.Int64).arg_sort())
