"""Output folders that appear whole or not at all, and never cost the user a file."""

import errno
import glob
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aspecta.errors import InputError, examples

StrPath = str | os.PathLike[str]
MARKER = ".aspecta.json"
"""Names the command that wrote a folder and the files that it wrote."""
_LOCK = ".aspecta.lock"  # held in a draft for as long as its process lives
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def check_output(path: StrPath, kind: str, reads: Path | None = None) -> set[str]:
    """Raise unless a result of this kind may be written to `path`; call it before slow work.

    `reads` is an input that must outlive the run. Returns the files of the earlier result there,
    which the new one replaces.
    """
    folder = Path(path).resolve()
    if folder == Path.cwd() or folder.is_mount():
        raise InputError(f"{path} cannot be replaced in one step. Name a new folder inside it.")
    if reads is not None and reads.resolve().is_relative_to(folder):
        raise InputError(f"{path} holds the input {reads}. Name another folder for the output.")
    blocker = next(place for place in (folder, *folder.parents) if place.exists())
    if not blocker.is_dir():
        raise InputError(f"{blocker} is a file. Name a new or empty folder for the output.")
    if blocker != folder or not any(folder.iterdir()):
        return set()
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        earlier_kind, files = marker["kind"], set(marker["files"])
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} holds files that aspecta did not write. Name a new or empty folder."
        ) from None
    if earlier_kind != kind:
        raise InputError(f"{path} holds the result of `{earlier_kind}`. Name another folder.")
    return files | {MARKER}


@contextmanager
def output_folder(path: StrPath, kind: str) -> Iterator[Path]:
    """Yield an empty folder to fill; on success it takes the place of `path`.

    An earlier result of the same kind is replaced. Files that the user added to it are kept.
    """
    check_output(path, kind)
    folder = Path(path).resolve()
    with draft(folder) as work:
        new, old = work / "new", work / "old"
        new.mkdir()
        yield new
        written = _files(new)
        (new / MARKER).write_text(json.dumps({"kind": kind, "files": sorted(written)}))
        added = _files(folder) - check_output(path, kind)
        if added & written:
            raise InputError(
                f"{path} holds {examples(sorted(added & written))}, which aspecta did not write. "
                "Move that away, or name another folder."
            )
        for name in added:
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(folder / name, new / name, follow_symlinks=False)
        if folder.exists():
            folder.rename(old)
        new.rename(folder)


@contextmanager
def draft(folder: Path) -> Iterator[Path]:
    """A working folder beside `folder`. Those of killed runs, which may be huge, go first."""
    from filelock import FileLock, Timeout

    folder.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{folder.name}-"
    for lock in folder.parent.glob(f"{glob.escape(prefix)}{'?' * 8}/{_LOCK}"):
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            _discard(lock.parent, folder)
    work = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.parent))
    try:
        with FileLock(work / _LOCK):
            yield work
    except OSError as error:
        # Polars gives only the words, and no number.
        if not any(os.strerror(code) in str(error) for code in _NO_ROOM):
            raise
        raise InputError(
            f"There is no room to write {folder} ({error.strerror or error}), so it stays as it "
            "was. Free some space, or use another disk."
        ) from None
    finally:
        _discard(work, folder)


def _discard(work: Path, folder: Path) -> None:
    if (work / "old").exists() and not folder.exists():
        (work / "old").rename(folder)
    shutil.rmtree(work, ignore_errors=True)


def _files(folder: Path) -> set[str]:
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_symlink() or not path.is_dir()
    }


def cache_folder() -> Path:
    """Where downloads and a language model's replies are kept."""
    import pooch

    return Path(os.environ.get("ASPECTA_CACHE") or pooch.os_cache("aspecta")).expanduser()
