"""Which files of a folder are the parts of one Parquet table, as Spark, Dask and others write."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from aspecta.base.errors import InputError
from aspecta.formats.files import first_bytes

Keys = dict[str, str | None]
"""The columns that folders called `name=value` stand for. Values stay text."""
_SUFFIXES = (".parquet", ".parq", ".pq")
_NULL = "__HIVE_DEFAULT_PARTITION__"
_NOT_JUST_PARTS = {
    "_delta_log": "is a Delta table, which keeps deleted rows. Save it as plain Parquet.",
    ".hoodie": "is a Hudi table, which keeps deleted rows. Save it as plain Parquet.",
    "_temporary": "holds _temporary, so the job that writes it has not finished. Run it again.",
}


def is_parquet(path: Path) -> bool:
    """Tell whether this is a Parquet file, or a folder with parts in it."""
    return bool(part_entries(path)) if path.is_dir() else first_bytes(path, 5) == b"PAR1\x15"


def part_entries(folder: Path) -> list[Path]:
    """List a folder's Parquet files and `name=value` folders, with `part.2` before `part.10`."""
    return [
        path for path in _visible(folder) if ("=" in path.name if path.is_dir() else _is_part(path))
    ]


def named_alike(entries: Iterable[Path]) -> bool:
    """Tell whether names differ only in numbers and UUIDs, or `name=value` folders in value."""
    patterns = {
        path.name.partition("=")[0]
        if path.is_dir()
        else re.sub(r"(?<![a-z])[0-9a-f]+(?![a-z])|[\W\d_]", "", path.name.lower())
        for path in entries
    }
    return len(patterns) == 1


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
    return path.suffix.lower() in _SUFFIXES or (
        not path.suffix and path.is_file() and is_parquet(path)
    )


def _visible(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[str | int]:
        pieces = re.split("([0-9]+)", path.name)
        return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]

    shown = (path for path in folder.iterdir() if not re.match(r"\.|_[^=]*$", path.name))
    return sorted(sorted(shown), key=natural)
