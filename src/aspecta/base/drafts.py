"""Builds an output in a draft beside its final place, and then moves it there in one step."""

import errno
import glob
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aspecta.base.errors import InputError

_LOCK = ".aspecta.lock"  # held in a draft for as long as its process lives
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # from Linux's fcntl.h and fs.h


@contextmanager
def draft(folder: Path) -> Iterator[Path]:
    """Yield a working folder beside `folder`, after deleting any that killed runs left there."""
    from filelock import FileLock, Timeout

    folder.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{folder.name}-"
    for lock in folder.parent.glob(f"{glob.escape(prefix)}{'?' * 8}/{_LOCK}"):
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            _discard(lock.parent, folder)
            shutil.rmtree(lock.parent, ignore_errors=True)
    work = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.parent))
    try:
        with FileLock(work / _LOCK):
            try:
                yield work
            finally:
                _discard(work, folder)
    except OSError as error:
        # Polars gives only the words, and no number.
        if not any(os.strerror(code) in str(error) for code in _NO_ROOM):
            raise
        raise InputError(
            f"There is no room to write {folder} ({error.strerror or error}), so it stays as it "
            "was. Free some space, or use another disk."
        ) from None
    finally:
        shutil.rmtree(work, ignore_errors=True)


def keep_access(old: Path, new: Path) -> None:
    """Give `new` the mode, group and access list of `old`, if that exists and is of its kind."""
    if not old.exists() or old.is_dir() != new.is_dir():
        return
    wanted, made = old.stat(), new.stat()
    if made.st_gid != wanted.st_gid:
        with suppress(OSError):
            shutil.chown(new, group=wanted.st_gid)
    with suppress(PermissionError):  # some file systems have no modes
        shutil.copystat(old, new)
        os.utime(new, ns=(made.st_atime_ns, made.st_mtime_ns))
        if new.stat().st_gid != wanted.st_gid:  # one group's rights must not pass to another
            new.chmod(stat.S_IMODE(wanted.st_mode) & ~stat.S_IRWXG)


def swap_in(new: Path, folder: Path) -> None:
    """Put `new` in the place of `folder`, which goes into the draft.

    Linux does so in one step. Elsewhere it takes two, and `_discard` undoes a lone first one.
    """
    if folder.exists():
        import ctypes

        rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
        paths = _AT_FDCWD, os.fsencode(new), _AT_FDCWD, os.fsencode(folder)
        if rename and rename(*paths, _RENAME_EXCHANGE) == 0:
            return
        folder.rename(new.with_name("old"))
    new.rename(folder)


def _discard(work: Path, folder: Path) -> None:
    """Empty a draft of all but its lock, by which a later run finds it if this one is killed."""
    if (work / "old").exists() and not folder.exists():
        (work / "old").rename(folder)
    for path in work.rglob("*"):
        if path.is_dir() and not path.is_symlink():
            with suppress(OSError):  # a read-only folder could not be emptied
                path.chmod(stat.S_IRWXU)
    for path in set(work.iterdir()) - {work / _LOCK}:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(OSError):
                path.unlink()
