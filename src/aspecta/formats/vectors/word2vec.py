"""word2vec's text and binary forms, and GloVe, which is the text form with no first line."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.compute import mapping, matrices
from aspecta.data.ids import check_count
from aspecta.data.vectors import Vectors
from aspecta.formats.containers.buffers import Array
from aspecta.formats.delimited import Block, parse_csv
from aspecta.formats.files import line_blocks, suffix, whole
from aspecta.formats.vectors.columns import is_id_heading
from aspecta.formats.vectors.numbers import parse_numbers, stack_text_rows
from aspecta.formats.vectors.own import read_side_names, write_side_names
from aspecta.formats.vectors.source import RawVectors, VectorInput
from aspecta.formats.vectors.table import bare_matrix, read_delimited

FILES = ("*.vec", "*.w2v", "*.emb", "*.bin")
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*([0-9]{1,18}) +([0-9]{1,9}) *(?:\r?\n|\r)")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf)", re.IGNORECASE)
_LONGEST_KEY = 1 << 14
_NOT_IN_KEYS = re.compile("[\0-\x08\n-\x1f\ufffd]")


def claims(source: VectorInput) -> bool:
    if _HEADER.match(source.head):
        return True
    # A row ends in numbers with spaces between, and no table's separator comes before them.
    return any(
        _trailing_numbers(line) > 1 and not re.search(r"\t|[,;]-?\d*\.\d\S* ", line)
        for line in _first_lines(source)[:2]
    )


def read(source: VectorInput) -> RawVectors:
    header = _HEADER.match(source.head)
    if header is None and all(re.match(r"-?\d\.\d+\S* ", line) for line in _first_lines(source)):
        matrix = bare_matrix(source.path, " ")  # as `numpy.savetxt` writes
        return RawVectors("a table", source.names(len(matrix)), matrix)
    if header is None and _starts_with_header(_first_lines(source)):
        return read_delimited(source, " ")
    if header is None:
        widths = Counter(map(_trailing_numbers, _first_lines(source)))
        width = min(widths, key=lambda width: (-widths[width], width))
        form, (ids, matrix) = "GloVe", _read_text(source, width, counted=False)
    else:
        count, width = int(header[1]), int(header[2])
        check_count(count, "vectors by its first line", source)
        if _is_binary(source.head[header.end() :], width):
            form = "word2vec binary"
            ids, matrix = _read_binary(source.path, header.end(), count, width)
        else:
            form, (ids, matrix) = "word2vec text", _read_text(source, width, counted=True)
        if len(ids) != count:
            raise InputError(
                f"{source}, line 1: it counts {count:,} vectors, but {len(ids):,} follow. "
                "Copy or download the file again, or correct the count."
            )
    return RawVectors(form, ids, matrix, **read_side_names(source.path))


def write_word2vec(vectors: Vectors, path: Path, blocks: Iterator[slice]) -> None:
    ids = vectors.ids.series
    if len(bad := ids.filter(ids.str.contains(r"[ \t\n\r]"))):
        raise InputError(
            f"word2vec files cannot hold ids with spaces, such as {examples(bad)}. "
            "Export to .parquet, .csv or .npz instead."
        )
    with path.open("wb") as stream:
        stream.write(f"{len(vectors)} {vectors.dim}\n".encode())
        for part in blocks:
            keys, rows = ids[part], np.asarray(vectors.matrix[part], "<f4")
            if suffix(path) == ".bin":
                pairs = zip(keys, rows, strict=True)
                stream.writelines(b"%s %s\n" % (key.encode(), row.tobytes()) for key, row in pairs)
            else:
                table = pl.DataFrame(rows, orient="row").insert_column(0, keys)
                text = table.write_csv(separator=" ", include_header=False, quote_style="never")
                stream.write(text.encode())
    write_side_names(vectors, path)


def _first_lines(source: VectorInput) -> list[str]:
    lines = [line.strip() for line in source.head.decode(errors="replace").splitlines()]
    return list(filter(None, lines[:-1] or lines))[:100]  # the last may be cut off


def _starts_with_header(lines: list[str]) -> bool:
    """Tell whether the first line is a table's header, such as `id x y` or `word 0 1`."""
    key, *rest = lines[0].split()
    is_counting = rest in ([str(i) for i in range(n, n + len(rest))] for n in (0, 1))
    is_header = is_counting or not any(map(_NUMBER.fullmatch, rest))
    return bool(rest) and is_header and is_id_heading(key) and key != "#"


def _trailing_numbers(line: str) -> int:
    cells = line.split()[:0:-1]
    return next((i for i, cell in enumerate(cells) if not _NUMBER.fullmatch(cell[:50])), len(cells))


def _is_binary(body: bytes, width: int) -> bool:
    """Tell whether the first record is binary: it is no row of text, and has unprintable bytes."""
    first = body.lstrip().partition(b"\n")[0].decode(errors="replace")
    if _trailing_numbers(first) >= width:
        return False
    values = body.partition(b" ")[2][: max(4 * width, 256)].decode(errors="replace")[:-1]
    return re.search("[\0-\x08\x0e-\x1f\ufffd]", values) is not None


def _read_text(source: VectorInput, width: int, *, counted: bool) -> tuple[pl.Series, Array]:
    keys = []

    def tables(skip: bool) -> Iterator[Array]:
        for block in line_blocks(source.path):
            text = pl.col("text")
            rows = block.with_columns(text.str.strip_chars(" \t")).filter(text != "")
            rows, skip = rows[int(skip) :], skip and rows.is_empty()
            if len(rows):
                simple = _parse_simple_rows(rows["text"], width)
                key, table = simple or _parse_from_right(source.path, rows, width)
                keys.append(key)
                yield table

    matrix = stack_text_rows(tables(counted))
    if not keys:
        raise InputError(f"{source} holds no vectors. Check that it was saved in full.")
    return pl.concat(keys, rechunk=True), matrix


def _parse_simple_rows(lines: pl.Series, width: int) -> tuple[pl.Series, Array] | None:
    """Parse rows that are just a key and finite numbers quickly, or return None."""
    if width > min(len(lines[0]), 10 * len(lines)):
        return None
    try:
        table = parse_csv(lines, " ", [pl.String, *[pl.Float32] * width], quote_char=None)
    except pl.exceptions.PolarsError:
        return None
    matrix = table.drop("0").to_numpy()
    return (table["0"], matrix) if len(table) == len(lines) and np.isfinite(matrix).all() else None


def _parse_from_right(path: Path, rows: pl.DataFrame, width: int) -> tuple[pl.Series, Array]:
    """Take each row's last `width` cells as its numbers, so that a key may hold spaces."""
    block = Block(rows, f"{path}, line", rows["line"])
    cells = rows["text"].str.extract_all(r"[^ \t]+[ \t]*")
    values = cells.list.slice(1).list.tail(width).list.eval(pl.element().str.strip_chars_end())
    matrix = parse_numbers(values, width, block.place)
    key_cells = pl.first().list.head(pl.first().list.len() - width)
    keys = cells.to_frame().select(key_cells.list.join("").str.strip_chars_end(" \t")).to_series()
    block.refuse(
        keys.str.contains(r" (?:-\d+\.\d+|\d+\.\d{3,}|0\.\d+)(?:e[-+]?\d+)?$"),
        f"there are more than {width} numbers. Correct the row or the first line; "
        "if the key ends in a number, save the vectors as a table with tabs.",
    )
    return keys, matrix


def _read_binary(path: Path, position: int, count: int, width: int) -> tuple[pl.Series, Array]:
    data, size = whole(path), 4 * width
    if not width or count * (size + 2) > len(data) - position:
        raise InputError(
            f"{path}, line 1: it claims {count:,} vectors of {width:,} numbers, but the file has "
            f"only {len(data):,} bytes. Copy or download it again."
        )
    ids, matrix = pl.Series(dtype=pl.String), matrices.new_matrix((count, width), "<f4")
    for part in matrices.blocks(matrix):
        keys: list[str] = []
        rows, start = [], position
        for _ in range(len(matrix[part])):
            space = data.find(b" ", position, position + _LONGEST_KEY)
            key = data[position : max(space, position)].removeprefix(b"\n").decode(errors="replace")
            if not key or space + 1 + size > len(data) or _NOT_IN_KEYS.search(key):
                raise _unreadable_record(path, position, len(ids) + len(keys))
            position = space + 1 + size
            keys.append(key)
            rows.append(data[space + 1 : position])
        ids.append(pl.Series(keys))
        matrix[part] = np.frombuffer(b"".join(rows), "<f4").reshape(-1, width)
        mapping.release(np.frombuffer(data, np.uint8)[start:position])
    if len(data) - position > 1:
        raise _unreadable_record(path, position, count)
    return ids, matrix


def _unreadable_record(path: Path, position: int, read: int) -> InputError:
    return InputError(
        f"{path}, byte {position:,}: the records go astray after {read:,} vectors. The "
        "file is cut short, or a key holds a space or is not UTF-8. Save it in the text form."
    )
