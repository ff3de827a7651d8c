"""Output folders and files that appear whole or not at all, and never cost the user a file."""

import errno
import glob
import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from aspecta.base.errors import InputError, examples

StrPath = str | os.PathLike[str]
MARKER = ".aspecta.json"
"""Names the command that wrote a folder and the files that it wrote."""
_LOCK = ".aspecta.lock"  # held in a draft for as long as its process lives
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # from Linux's fcntl.h and fs.h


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
    if (earlier := _result_in(folder)) is None:
        raise InputError(
            f"{path} holds files that aspecta did not write. Name a new or empty folder."
        )
    earlier_kind, files = earlier
    if earlier_kind != kind:
        raise InputError(f"{path} holds the result of `{earlier_kind}`. Name another folder.")
    return files | {MARKER}


def is_in_result(path: Path) -> bool:
    """Return whether this is one of the files of a folder that aspecta saved."""
    file = path.resolve()
    results = ((folder, _result_in(folder)) for folder in file.parents)
    return any(
        file.relative_to(folder).as_posix() in result[1] for folder, result in results if result
    )


@contextmanager
def output_folder(path: StrPath, kind: str, part: str = "") -> Iterator[Path]:
    """Yield an empty folder to fill; on success it takes the place of `path`.

    An earlier result of the same kind is replaced, or only its subfolder `part` if that is given.
    What the user added to the folder is kept, and so is who may read each file.
    """
    check_output(path, kind)
    folder = Path(path).resolve()
    with draft(folder) as work:
        new = work / "new"
        new.mkdir()
        keep_access(folder, new)  # now, since new files may inherit the folder's group
        (new / part).mkdir(exist_ok=True)
        yield new / part
        earlier, written = check_output(path, kind) - {MARKER}, _files(new)
        replaced = {name for name in earlier if PurePosixPath(name).is_relative_to(part)}
        files = sorted(written | earlier - replaced)
        (new / MARKER).write_text(json.dumps({"kind": kind, "files": files}))
        for name in written:
            keep_access(folder / PurePosixPath(name).relative_to(part), new / name)
        _carry_over(folder, new, replaced | {MARKER})
        _swap(new, folder)


@contextmanager
def output_file(path: StrPath) -> Iterator[Path]:
    """Yield a private path to write; on success that file takes the place of `path` in one step.

    An earlier file's mode and group are kept. A symbolic link stays, and leads to the new file.
    """
    file = Path(path).expanduser().resolve()
    if file.exists() and not file.is_file():
        raise InputError(f"{path} is a folder, a pipe or a device. Name a file.")
    with draft(file) as work:
        new = work / f"new.{Path(path).name}"
        yield new
        keep_access(file, new)
        new.replace(file)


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


@contextmanager
def draft(folder: Path) -> Iterator[Path]:
    """A working folder beside `folder`. Those of killed runs, which may be huge, go first."""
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


def _result_in(folder: Path) -> tuple[str, set[str]] | None:
    """Return the kind and the files that the folder's marker names, if it has a sound one."""
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        return str(marker["kind"]), set(map(str, marker["files"]))
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        return None


def _carry_over(folder: Path, new: Path, replaced: set[str]) -> None:
    """Give `new` all that `folder` holds besides the `replaced` files, and the same access."""
    ours = replaced | {str(parent) for name in replaced for parent in PurePosixPath(name).parents}
    entries = sorted(path.relative_to(folder) for path in folder.rglob("*"))
    files = _files(folder) - replaced
    folders = {path.as_posix() for path in entries} - files - ours
    if closed := [name for name in folders if not os.access(folder / name, os.R_OK | os.X_OK)]:
        raise InputError(
            f"{folder} holds {examples(closed)}, which cannot be read, and so could not be kept. "
            "Move that away, or name another folder."
        )
    taken = {name for name in files if (new / name).exists()}
    if taken := taken | {name for name in folders if (new / name).is_file()}:
        raise InputError(
            f"{folder} holds {examples(sorted(taken))}, which aspecta did not write. "
            "Move that away, or name another folder."
        )
    for name in folders:
        (new / name).mkdir(parents=True, exist_ok=True)
    for name in files:
        (new / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(folder / name, new / name, follow_symlinks=False)
        except OSError, NotImplementedError:  # not every file system has hard links
            shutil.copy2(folder / name, new / name, follow_symlinks=False)
    for entry in reversed(entries):
        old, copy = folder / entry, new / entry
        if not copy.is_symlink() and copy.exists() and old.exists() and not copy.samefile(old):
            keep_access(old, copy)


def _swap(new: Path, folder: Path) -> None:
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
