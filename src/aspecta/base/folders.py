"""Writes output folders and files whole or not at all, and keeps the user's own files there."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from aspecta.base.drafts import draft, keep_access, swap_in
from aspecta.base.errors import InputError, examples

StrPath = str | os.PathLike[str]
MARKER = ".aspecta.json"
"""Names the command that wrote a folder and the files that it wrote."""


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
        swap_in(new, folder)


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


def _files(folder: Path) -> set[str]:
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_symlink() or not path.is_dir()
    }


def cache_folder() -> Path:
    """Return the folder where downloads and a language model's replies are kept."""
    import pooch

    return Path(os.environ.get("ASPECTA_CACHE") or pooch.os_cache("aspecta")).expanduser()
