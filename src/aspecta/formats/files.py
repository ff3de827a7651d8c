"""Bytes and lines from a user's file, compressed or not, within stated limits."""

import bz2
import gzip
import io
import json
import lzma
import mmap
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.folders import StrPath
from aspecta.base.notes import progress
from aspecta.base.sizes import sizes
from aspecta.compute import mapping
from aspecta.compute.rows import FileVersion
from aspecta.data.ids import check_count

Buffer = bytes | mmap.mmap
LONGEST_LINE = 16 << 20
MOST_NESTING = 100
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_MARK = "\ufeff"
_BLOCK, _SLOW_BYTES = 4 << 20, 100 << 20
_FREE_BYTES, _MOST_GROWTH = 64 << 20, 300  # real graphs unpack to 5 to 50 times their size
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def existing(source: StrPath) -> Path:
    path = Path(source).expanduser()
    if not str(source) or not path.exists():
        raise InputError(f"{source}: there is no such file or folder. Check the path.")
    if not path.is_dir() and not path.is_file():
        raise InputError(f"{source} is a pipe or a device. Save its content to a file first.")
    return path


def is_file(source: object) -> bool:
    return isinstance(source, Path) and source.is_file()


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def plain_name(path: Path) -> Path:
    """Return the file's name without its compression suffix."""
    return Path(path.stem if is_packed(path) else path.name)


def suffix(path: Path) -> str:
    return plain_name(path).suffix.lower()


def short_name(path: Path) -> str:
    """Name the graph or vectors after the file or folder that holds them."""
    return path.resolve().name.removesuffix(".parquet") if path.is_dir() else plain_name(path).stem


def find_file(folder: Path, *names: str) -> Path | None:
    """Find the first of these files that the folder holds, compressed or not."""
    candidates = (folder / (name + packed) for name in names for packed in ("", *_OPENERS))
    return next((path for path in candidates if path.is_file()), None)


def check_growth(path: Path, unpacked: int) -> None:
    if unpacked > _FREE_BYTES + _MOST_GROWTH * path.stat().st_size:
        raise InputError(
            f"{path} unpacks to over {_MOST_GROWTH} times its size, which is the limit. "
            "If the file is sound, save it without compression."
        )


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for its unpacked bytes. A caller that reads it all must call `check_growth`."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    opener = _OPENERS.get(path.suffix.lower(), open)
    with io.BytesIO(_sheet(FileVersion.of(path))) if is_workbook else opener(path, "rb") as stream:
        try:
            yield stream
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            if not is_packed(path):
                raise
            raise InputError(f"{path} cannot be unpacked ({error}). Copy it again.") from None


@lru_cache(maxsize=1)
def _sheet(workbook: FileVersion) -> bytes:
    """Spell a workbook's one table as quoted TSV, so that it is read as any other table is."""
    import fastexcel

    path = workbook.path
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        check_growth(path, sum(member.file_size for member in archive.infolist()))
    try:
        book = fastexcel.read_excel(path.read_bytes())
        options: Any = {"header_row": None, "skip_rows": 0, "dtypes": "string"}
        sheets = {name: book.load_sheet(name, **options).to_polars() for name in book.sheet_names}
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path} is no workbook ({str(error)[:80]!r}). Save it as CSV.") from None
    if len(tables := [name for name in sheets if min(sheets[name].shape) > 1]) > 1:
        raise InputError(f"{path} has tables in {examples(tables)}. Save each as its own file.")
    cells = sheets[tables[0]] if tables else max(sheets.values(), key=len)
    return cells.write_csv(separator="\t", include_header=False, quote_style="always").encode()


def first_bytes(path: Path, count: int = 1 << 16) -> bytes:
    with opened(path) as stream:
        return stream.read(count)


def chunks_of(path: Path) -> Iterator[bytes]:
    with opened(path) as stream:
        while chunk := stream.read(_BLOCK):
            check_growth(path, stream.tell())
            yield chunk


def whole(path: Path) -> Buffer:
    """Return all of a file's bytes: mapped, unless they are compressed and few."""
    if path.suffix.lower() in (*_OPENERS, *WORKBOOKS) or not path.stat().st_size:
        return spooled(chunks_of(path))
    with path.open("rb") as stream:
        return mapping.map_file(stream, path)


def spooled(chunks: Iterable[bytes]) -> Buffer:
    """Join the chunks in memory if they are small, or else in a mapped temporary file."""
    most, scratch = sizes().bytes_in_memory, mapping.scratch_folder.get() or tempfile.gettempdir()
    with tempfile.SpooledTemporaryFile(most, dir=str(scratch)) as file:
        for chunk in chunks:
            try:
                file.write(chunk)
                file.flush()
            except OSError as error:
                with suppress(OSError):  # closing tries the write again
                    file.close()
                raise InputError(
                    f"{scratch} has no room for a working file ({error.strerror}). "
                    "Free some space, or use another disk."
                ) from None
        if file.tell() > most:
            return mapping.FileMap(file.fileno(), file.tell())
        file.seek(0)
        return file.read()


def as_stream(data: Buffer) -> Any:
    """Wrap bytes as a stream. Unlike a file, it never allocates more for a `read` than it holds."""
    return io.BytesIO(data) if isinstance(data, bytes) else data


def read_json(path: Path, by_line: bool = False) -> Any:
    check_depth(data := whole(path)[:], path)
    found = []
    for line, text in enumerate(data.splitlines() if by_line else [data], 1):
        try:
            found += [json.loads(text)] if text.strip() or not by_line else []
        except ValueError as error:
            place = f"{path}, line {line}" if by_line else path
            raise InputError(f"{place} is not whole JSON ({error}). Save it again.") from None
    return found if by_line else found[0]


def check_depth(text: bytes, where: object) -> None:
    """Refuse deeply nested JSON, on which parsers overflow their stack or take minutes."""
    marks = re.sub(rb'"(?:[^"\\]++|\\.)*+"?|[^][{}"]++', b"", text)
    steps = np.where(np.isin(np.frombuffer(marks, np.uint8), list(b"[{")), 1, -1)
    if steps.cumsum().max(initial=0) > MOST_NESTING:
        raise InputError(f"{where} nests JSON more than {MOST_NESTING} deep. Flatten it.")


def text_block_size() -> int:
    """Return how many characters to read at once. Parsing holds several copies of them."""
    return sizes().block_bytes // 8


def line_blocks(path: Path, size: int | None = None) -> Iterator[pl.DataFrame]:
    """Yield a UTF-8 file's lines as `line` (from 1) and `text`, about `size` characters at once."""
    line = 1
    for block in _text_blocks(path, size or text_block_size()):
        if "\0" in block:
            raise _not_text(path, line + block.count("\n", 0, block.index("\0")))
        # Files that were joined end to end each bring their byte-order mark.
        block = block.removeprefix(_MARK).replace(f"\n{_MARK}", "\n").removesuffix("\n")
        lines = pl.Series([block]).str.split("\n")[0].to_frame("text").with_row_index("line", line)
        line += len(lines)
        if len(block) - block.rfind("\n") > LONGEST_LINE:
            raise InputError(
                f"{path}, line {line - 1}: longer than the limit of {LONGEST_LINE >> 20} MiB. "
                "Give a file with one row a line."
            )
        check_count(line - 1, "lines or more", path)
        yield lines
    if line == 1:
        raise InputError(f"{path} is empty. Check that it was saved in full.")


def read_lines(path: Path) -> pl.DataFrame:
    """Read all the lines at once, with the columns of `line_blocks`."""
    return pl.concat(line_blocks(path))


def _text_blocks(path: Path, size: int) -> Iterator[str]:
    total = 0 if is_packed(path) else path.stat().st_size
    shown = progress(f"Reading {path.name}", total) if total > _SLOW_BYTES else nullcontext(None)
    try:
        with opened(path) as stream, io.TextIOWrapper(stream, "utf-8") as text, shown as advance:
            while block := text.read(size) + text.readline(LONGEST_LINE + 1):
                check_growth(path, stream.tell())
                yield block
                if advance:
                    advance(len(block))
    except UnicodeDecodeError:
        with opened(path) as stream:  # the error does not tell the line
            lines = enumerate(iter(lambda: stream.readline(LONGEST_LINE), b""), 1)
            line = next(n for n, raw in lines if raw.decode(errors="ignore").encode() != raw)
        raise _not_text(path, line) from None


def _not_text(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: this is not UTF-8 text. Save a table as UTF-8 "
        '(in a spreadsheet, "CSV UTF-8"), and unpack an archive first.'
    )
