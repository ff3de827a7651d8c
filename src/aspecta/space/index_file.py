"""A space's index on disk: USearch's own file, its figures as JSON, and the checksums of both.

USearch trusts what it reads, and a damaged file can crash it. So the whole file is verified first.
"""

import json
import zlib
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspecta.base.drafts import draft
from aspecta.base.errors import InputError
from aspecta.base.folders import MARKER
from aspecta.compute import mapping, matrices
from aspecta.compute.checksums import StoredFiles, write_checksums
from aspecta.space.approximate import Contents, Figures, Index, new_graph

_REMEDY = "Build it again with `aspecta index`, or search without --approximate."


def open_index(path: Path) -> Index:
    """Opened now, since a later fit may replace the folder. Only using it can fail."""
    _, about, checksums = _files(path)
    try:
        stored = StoredFiles(checksums, _REMEDY, required=about.exists())
        content = np.frombuffer(stored.map(path), np.uint8)
        details = json.loads(bytes(stored.read(about))) if stored.has_checksums else None
    except InputError as error:
        return Index(partial(_refuse, error))
    return Index(partial(_read, content, details, stored.damaged(path, "it is no whole index")))


def write_index(contents: Contents, path: Path) -> None:
    # USearch names no cause when a write fails, and does not notice if the last one does.
    with suppress(RuntimeError):
        contents.graph.save(path)
    if path.stat().st_size < contents.graph.serialized_length:
        raise InputError(
            f"The index could not be written whole to {path}. Free some space, or use another disk."
        )
    details = {
        "ndim": contents.graph.ndim,
        "figures": asdict(contents.figures),
        "fingerprint": contents.fingerprint,
    }
    _, about, checksums = _files(path)
    about.write_text(json.dumps(details), encoding="utf-8")
    write_checksums(checksums, [path, about])


def add_index(contents: Contents, root: Path, path: Path) -> None:
    """Put the finished index into the saved folder `root`, as files that the next fit removes."""
    # Beside the folder, where what a killed run leaves is not taken for the user's own.
    with draft(root.resolve()) as work:
        write_index(contents, work / path.name)
        if (marker := _marker(root, path)) is not None:
            (work / MARKER).write_text(json.dumps(marker))
            (work / MARKER).replace(root / MARKER)
        for file in _files(path):
            (work / file.name).replace(file)


def check_place(root: Path, path: Path) -> None:
    """Raise unless an index may be written to `path`; call it before the slow work."""
    _marker(root, path)


def _files(path: Path) -> tuple[Path, Path, Path]:
    return path, path.with_suffix(".json"), path.with_suffix(".crc32.json")


def _marker(root: Path, path: Path) -> dict[str, Any] | None:
    """The folder's marker, with the index among its files. No fit replaces a folder without one."""
    try:
        marker = json.loads((root / MARKER).read_bytes())
        earlier = set(marker["files"])
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        return None
    names = {file.relative_to(root).as_posix() for file in _files(path)}
    for file in (root / name for name in sorted(names - earlier)):
        if file.exists():
            raise InputError(f"{file} is a file that aspecta did not write there. Move it away.")
    return marker | {"files": sorted(earlier | names)}


def _refuse(error: InputError) -> Contents:
    raise error


def _read(content: NDArray[Any], details: dict[str, Any] | None, damaged: InputError) -> Contents:
    try:
        if details is None:
            content, details = _from_one_file(content)
        graph = new_graph(ndim=details["ndim"])
        graph.view(mapping.verify(content).data)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RuntimeError) as error:
        raise damaged from error
    graph.viewed = content  # USearch does not keep it alive
    return Contents(graph, Figures(**details["figures"]), details["fingerprint"])


def _from_one_file(content: NDArray[Any]) -> tuple[NDArray[Any], dict[str, Any]]:
    """Split an index of 0.2.0: USearch's bytes, then JSON, then the JSON's length in two bytes."""
    end = 2 + int.from_bytes(content[-2:].tobytes(), "little")
    ending, body = json.loads(content[-end:-2].tobytes()), content[:-end]
    checksum = zlib.crc32(json.dumps(ending["about"]).encode())
    for part in matrices.blocks(body):
        checksum = zlib.crc32(body[part].data, checksum)
    if checksum != ending["checksum"]:
        raise ValueError("the checksum differs")
    return body, ending["about"]
