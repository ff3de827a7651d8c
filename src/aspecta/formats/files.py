"""Bytes and lines from a user's file, compressed or not, within stated limits."""

import bz2
import gzip
import io
import json
import lzma
import mmap
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from aspecta import mapped
from aspecta.errors import InputError
from aspecta.folders import StrPath
from aspecta.ids import check_count
from aspecta.notes import progress

Buffer = bytes | mmap.mmap
LONGEST_LINE = 16 << 20
_MARK = "\ufeff"
_BLOCK, _SLOW_BYTES = 4 << 20, 100 << 20
_FREE_BYTES, _MOST_GROWTH = 64 << 20, 300  # real graphs unpack to 5 to 50 times their size
_OPENERS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def existing(source: StrPath) -> Path:
    path = Path(source).expanduser()
    if not str(source) or not path.exists():
        raise InputError(f"{source}: there is no such file or folder. Check the path.")
    if not path.is_dir() and not path.is_file():
        raise InputError(f"{source} is a pipe or a device. Save its content to a file first.")
    return path


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def plain_name(path: Path) -> Path:
    """The file's name without its compression suffix."""
    return Path(path.stem if is_packed(path) else path.name)


def suffix(path: Path) -> str:
    return plain_name(path).suffix.lower()


def short_name(path: Path) -> str:
    """What to call the graph or vectors that this file or folder holds."""
    return path.resolve().name.removesuffix(".parquet") if path.is_dir() else plain_name(path).stem


def beside(folder: Path, *names: str) -> Path | None:
    """The first of these files that the folder holds, compressed or not."""
    candidates = (folder / (name + packed) for name in names for packed in ("", *_OPENERS))
    return next((path for path in candidates if path.is_file()), None)


def check_growth(path: Path, unpacked: int) -> None:
    if unpacked > _FREE_BYTES + _MOST_GROWTH * path.stat().st_size:
        raise InputError(
            f"{path} unpacks to over {_MOST_GROWTH} times its size, which is the limit. "
            "If the file is sound, save it without compression."
        )


class _Unpacked(io.RawIOBase):
    """A decompressing stream that stops at the growth limit and words its failures."""

    def __init__(self, path: Path, stream: IO[bytes]) -> None:
        self._path, self._stream, self._position = path, stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(min(len(buffer), _BLOCK))
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                f"{self._path} cannot be unpacked past byte {self._position:,} ({error}). "
                "Copy or download it again."
            ) from None
        self._position += len(data)
        check_growth(self._path, self._position)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    opener = _OPENERS.get(path.suffix.lower())
    with opener(path) if opener else path.open("rb") as stream:
        yield io.BufferedReader(_Unpacked(path, stream), 1 << 16) if opener else stream


def first_bytes(path: Path, count: int = 1 << 16) -> bytes:
    with opened(path) as stream:
        return stream.read(count)


def holds_byte(path: Path, byte: bytes) -> bool:
    return any(byte in chunk for chunk in _chunks(path))


def _chunks(path: Path) -> Iterator[bytes]:
    with opened(path) as stream:
        while chunk := stream.read(_BLOCK):
            yield chunk


def whole(path: Path) -> Buffer:
    """All of a file's bytes: mapped, unless they are compressed and few."""
    if is_packed(path) or not path.stat().st_size:
        return spooled(_chunks(path))
    with path.open("rb") as stream:
        return mapped.map_file(stream, path)


def spooled(chunks: Iterable[bytes]) -> Buffer:
    """The chunks end to end: in memory if that is small, else in a mapped temporary file."""
    most = mapped.MOST_BYTES_IN_MEMORY
    with tempfile.SpooledTemporaryFile(most, dir=_scratch()) as file:
        _write_all(chunks, file)
        if file.tell() > most:
            return mapped.FileMap(file.fileno(), file.tell())
        file.seek(0)
        return file.read()


class UnpackedCopy:
    """A compressed file's content in a temporary `file`, which lasts as long as this object."""

    def __init__(self, path: Path) -> None:
        self.file = tempfile.TemporaryFile(dir=_scratch())  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        _write_all(_chunks(path), self.file)
        self.file.seek(0)


def _scratch() -> str:
    return str(mapped.scratch_folder.get() or tempfile.gettempdir())


def _write_all(chunks: Iterable[bytes], file: IO[bytes]) -> None:
    for chunk in chunks:
        try:
            file.write(chunk)
            file.flush()
        except OSError as error:
            with suppress(OSError):  # closing tries the write again
                file.close()
            raise InputError(
                f"{_scratch()} has no room for a working file ({error.strerror}). "
                "Free some space, or use another disk."
            ) from None


def release_bytes(data: Any, start: int, stop: int) -> None:
    """Give back the pages behind this stretch of a large file."""
    mapped.release(np.frombuffer(data, np.uint8)[start:stop])


def as_stream(data: Buffer) -> Any:
    """A stream whose `read` never allocates more than the data holds, as a file's would."""
    return io.BytesIO(data) if isinstance(data, bytes) else data


def read_json(path: Path) -> Any:
    try:
        return json.loads(whole(path)[:])
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not whole JSON ({error}). Save it again.") from None


def line_blocks(path: Path) -> Iterator[pl.DataFrame]:
    """A UTF-8 file in blocks of whole lines, as the columns `line` (from 1) and `text`."""
    line = 1
    size = 0 if is_packed(path) else path.stat().st_size
    shown = progress(f"Reading {path.name}", size) if size > _SLOW_BYTES else nullcontext(None)
    with (
        opened(path) as stream,
        io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape") as text,
        shown as advance,
    ):
        while block := text.read(_BLOCK):
            rest = text.readline(LONGEST_LINE)
            # Files that were joined end to end each bring their byte-order mark.
            block = (block + rest).removeprefix(_MARK).replace(f"\n{_MARK}", "\n")
            length = len(_encoded(path, line, block))
            if len(rest) == LONGEST_LINE:
                line += block.count("\n", 0, -1)
                raise InputError(
                    f"{path}, line {line}: longer than the limit of {LONGEST_LINE >> 20} MiB. "
                    "Give a file with one row a line."
                )
            lines = pl.Series([block.removesuffix("\n")]).str.split("\n")[0].to_frame("text")
            check_count(line - 1 + len(lines), "lines or more", path)
            yield lines.with_row_index("line", line)
            line += len(lines)
            if advance:
                advance(length)
    if line == 1:
        raise InputError(f"{path} is empty. Check that it was saved in full.")


def read_lines(path: Path) -> pl.DataFrame:
    """All the lines, as in `line_blocks`."""
    return pl.concat(line_blocks(path))


def _encoded(path: Path, line: int, block: str) -> bytes:
    try:
        if (position := block.find("\0")) < 0:
            return block.encode()
    except UnicodeEncodeError as error:
        position = error.start
    line += block.count("\n", 0, position)
    raise InputError(
        f"{path}, line {line}: this is not UTF-8 text. Save a table as UTF-8 "
        '(in a spreadsheet, "CSV UTF-8"), and unpack an archive first.'
    )
