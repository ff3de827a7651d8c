"""A Parquet table, in one file or in parts as Spark writes them, read a block of rows at a time."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.compute.rows import FileVersion
from aspecta.data.ids import check_count
from aspecta.formats.files import check_growth, first_bytes, is_packed, whole

Keys = dict[str, str | None]
"""The columns that folders called `name=value` stand for. Values stay text."""
_SUFFIXES = (".parquet", ".parq", ".pq")
_NULL = "__HIVE_DEFAULT_PARTITION__"
_NOT_JUST_PARTS = {
    "_delta_log": "is a Delta table, which keeps deleted rows. Save it as plain Parquet.",
    ".hoodie": "is a Hudi table, which keeps deleted rows. Save it as plain Parquet.",
    "_temporary": "holds _temporary, so the job that writes it has not finished. Run it again.",
}


@dataclass(frozen=True)
class ParquetPart:
    """One file of a table. It can be pickled, and so read by a worker."""

    name: str
    file: FileVersion
    keys: Keys
    rows: int

    def read(self, columns: Sequence[str], start: int, count: int) -> pl.DataFrame:
        with _damage_reported(self.name):
            scan = _scan(self.file.checked(), self.keys)
            return scan.slice(start, count).select(pl.selectors.by_name(columns)).collect()


@dataclass(frozen=True)
class ParquetTable:
    """A table as its files' footers describe it. Empty parts are left out, unless all are empty."""

    path: Path
    parts: list[ParquetPart]
    columns: list[str]
    block_rows: int = 1 << 19

    def __len__(self) -> int:
        return sum(part.rows for part in self.parts)

    def blocks(self, columns: Sequence[str]) -> Iterator[tuple[str, int, pl.DataFrame]]:
        """Yield these columns in blocks, each with its part's name and its first row there."""
        for part in self.parts:
            for start in range(0, max(part.rows, 1), self.block_rows):
                yield part.name, start, part.read(columns, start, self.block_rows)


def open_parquet(path: Path, only: Collection[Path] | None = None) -> ParquetTable:
    """Read the footers of a file, or of a folder's parts: all of them, or `only` these entries."""
    entries = [p for p in contents(path) if only is None or p in only] if path.is_dir() else [path]
    found = [_footer(file, keys) for file, keys in part_files(entries, {})]
    if not found:
        raise InputError(f"{path} holds no Parquet files. Check that it was saved in full.")
    # An empty part may have been written with no columns at all.
    found = [(part, columns) for part, columns in found if part.rows] or found[:1]
    first, columns = found[0]
    for part, own in found:
        if set(own) != set(columns):
            raise InputError(
                f"{part.name} and {first.name} are parts of one table, but only one has "
                f"{examples(sorted(set(own) ^ set(columns)), 5)}. Give every part the same "
                "columns, or move away the files that are no parts."
            )
    check_count(sum(part.rows for part, _ in found), "rows", path)
    return ParquetTable(path, [part for part, _ in found], columns)


def is_parquet(path: Path) -> bool:
    """Tell whether this is a Parquet file, or a folder with parts in it."""
    return bool(part_entries(path)) if path.is_dir() else first_bytes(path, 5) == b"PAR1\x15"


def part_entries(folder: Path) -> list[Path]:
    """List a folder's Parquet files and `name=value` folders, with `part.2` before `part.10`."""
    return [p for p in _visible(folder) if ("=" in p.name if p.is_dir() else _is_part(p))]


def named_alike(entries: Iterable[Path]) -> bool:
    """Tell whether names differ only in numbers and UUIDs, or `name=value` folders in value."""
    drop = re.compile(r"(?<![a-z])[0-9a-f]+(?![a-z])|[\W\d_]")
    names = (p.name.split("=")[0] if p.is_dir() else drop.sub("", p.name.lower()) for p in entries)
    return len(set(names)) == 1


def part_files(entries: Iterable[Path], keys: Keys) -> Iterator[tuple[Path, Keys]]:
    """Yield every file at or below these entries, with the columns that its folders give it."""
    for path in entries:
        if not path.is_dir():
            yield path, keys
            continue
        name, is_key, value = map(unquote, path.name.partition("="))
        if not is_key or name in keys:
            raise InputError(
                f"{path} lies among the parts of a table, but is not called name=value for a "
                "column of its own. Rename it, or move it away."
            )
        yield from part_files(contents(path), keys | {name: None if value == _NULL else value})


def contents(folder: Path) -> list[Path]:
    """List the parts and subfolders of a table's folder. Refuse a Delta, Hudi or unfinished one."""
    for marker, problem in _NOT_JUST_PARTS.items():
        if (folder / marker).is_dir() and any((folder / marker).iterdir()):
            raise InputError(f"{folder} {problem}")
    return [path for path in _visible(folder) if path.is_dir() or _is_part(path)]


def _is_part(path: Path) -> bool:
    """Tell a part by its suffix, or by its content: Hive and Athena give theirs no suffix."""
    return path.suffix.lower() in _SUFFIXES if path.suffix else path.is_file() and is_parquet(path)


def _visible(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[str | int]:
        pieces = re.split("([0-9]+)", path.name)
        return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]

    shown = (path for path in folder.iterdir() if not re.match(r"\.|_[^=]*$", path.name))
    return sorted(sorted(shown), key=natural)


def _footer(path: Path, keys: Keys) -> tuple[ParquetPart, list[str]]:
    with _damage_reported(path):
        scan = _scan(path, {})
        own, rows = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    check_count(rows, "rows", path)
    check_growth(path, rows * len(own))
    # Polars keeps a partition's column in the files too.
    keys = {name: value for name, value in keys.items() if name not in own}
    return ParquetPart(str(path), FileVersion.of(path), keys, rows), [*own, *keys]


def _scan(path: Path, keys: Keys) -> pl.LazyFrame:
    source = _unpacked(FileVersion.of(path)) if is_packed(path.resolve()) else path.resolve()
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    return scan.with_columns(pl.lit(value, pl.String).alias(name) for name, value in keys.items())


@lru_cache(maxsize=1)
def _unpacked(packed: FileVersion) -> bytes:
    """Unpack a compressed file once for all blocks, since Parquet is not read front to back."""
    return whole(packed.path)[:]


@contextmanager
def _damage_reported(where: object) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        if too_many := re.search(r"produces (\d+) rows", reason):  # more than Polars can count
            check_count(int(too_many[1]), "rows", where)
        raise InputError(f"{where} is not whole Parquet ({reason}). Save it again.") from None
