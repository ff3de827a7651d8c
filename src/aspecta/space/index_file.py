"""A space's index as one file: USearch's own bytes, then JSON about them, then the JSON's length.

USearch trusts what it reads, and a damaged file can crash it. So the file has a checksum. That
takes longer than an exact search, and is skipped while the file is the very one that was written.
"""

import json
import os
import time
import zlib
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from aspecta import mapped
from aspecta.errors import InputError
from aspecta.folders import MARKER, draft
from aspecta.space.uses.approximate import Contents, Figures, Index, new_graph

_FORMAT = 1
_LENGTH_BYTES = 2
_BACKDATED_SECONDS = 4


def open_index(path: Path) -> Index:
    """Opened now, since a later fit may replace the folder. Only using it can fail."""
    with path.open("rb") as stream:
        stamp = _stamp(stream)
        content = mapped.map_file(stream, path) if stream.seek(0, os.SEEK_END) else b""
    return Index(partial(_read, path, np.frombuffer(content, np.uint8), stamp))


def write_index(contents: Contents, path: Path) -> None:
    # USearch names no cause when a write fails, and does not notice if the last one does.
    with suppress(RuntimeError):
        contents.graph.save(path)
    if path.stat().st_size < contents.graph.serialized_length:
        raise InputError(
            f"The index could not be written whole to {path}. Free some space, or use another disk."
        )
    about = {
        "format": _FORMAT,
        "ndim": contents.graph.ndim,
        "figures": asdict(contents.figures),
        "fingerprint": contents.fingerprint,
    }
    checksum = _checksum(np.memmap(path, np.uint8, "r"), about)
    # Backdated, so that a later write changes the time even on a coarse clock.
    changed = (int(time.time()) - _BACKDATED_SECONDS) // 2 * 2 * 10**9
    with path.open("ab") as stream:
        inode, _ = _stamp(stream)
        end = json.dumps({"about": about, "checksum": checksum, "stamp": [inode, changed]}).encode()
        stream.write(end + len(end).to_bytes(_LENGTH_BYTES, "little"))
    os.utime(path, ns=(changed, changed))


def add_index(contents: Contents, root: Path, path: Path) -> None:
    """Put the index into the saved folder `root` in one step, as a file that the next fit ends."""
    # Beside the folder, where what a killed run leaves is not taken for the user's own.
    with draft(root.resolve()) as work:
        write_index(contents, work / path.name)
        if (marker := _marker(root, path)) is not None:
            (work / MARKER).write_text(json.dumps(marker))
            (work / MARKER).replace(root / MARKER)
        (work / path.name).replace(path)


def check_place(root: Path, path: Path) -> None:
    """Raise unless an index may be written to `path`; call it before the slow work."""
    _marker(root, path)


def _marker(root: Path, path: Path) -> dict[str, Any] | None:
    """The folder's marker, with `path` among its files. No fit replaces a folder without one."""
    try:
        marker = json.loads((root / MARKER).read_bytes())
        files, name = set(marker["files"]), path.relative_to(root).as_posix()
    except (OSError, ValueError, KeyError, TypeError):
        return None
    if path.exists() and name not in files:
        raise InputError(f"{path} is a file that aspecta did not write there. Move it away.")
    return marker | {"files": sorted(files | {name})}


def _read(path: Path, content: np.ndarray[Any, Any], stamp: list[int]) -> Contents:
    problem = InputError(
        f"{path} is damaged, or is no index that this aspecta wrote. "
        "Build it again with `aspecta index`, or search without --approximate."
    )
    end = _LENGTH_BYTES + int.from_bytes(content[-_LENGTH_BYTES:].tobytes(), "little")
    try:
        ending = json.loads(content[-end:-_LENGTH_BYTES].tobytes())
        about, body = ending["about"], content[:-end]
        intact = ending["stamp"] == stamp or ending["checksum"] == _checksum(body, about)
        if intact and about["format"] == _FORMAT:
            graph = new_graph(ndim=about["ndim"])
            graph.view(body.data)
            graph.viewed = body  # USearch does not keep it alive
            mapped.release(body)
            return Contents(graph, Figures(**about["figures"]), about["fingerprint"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RuntimeError) as error:
        raise problem from error
    raise problem


def _stamp(stream: IO[bytes]) -> list[int]:
    status = os.fstat(stream.fileno())
    return [status.st_ino, status.st_mtime_ns]


def _checksum(body: np.ndarray[Any, Any], about: dict[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(about).encode())
    for part in mapped.blocks(body):
        checksum = zlib.crc32(body[part].data, checksum)
    return checksum
