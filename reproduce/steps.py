"""Finished steps on disk: one JSON file each, good for as long as its inputs are the same."""

import hashlib
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from aspecta.base.notes import log

Rows = list[dict[str, Any]]
Tables = dict[str, Rows]


def digest(*paths: Path) -> str:
    """Of these files and the files in these folders. One that is absent adds nothing."""
    total = hashlib.sha256()
    for path in paths:
        for file in filter(Path.is_file, sorted(path.rglob("*")) if path.is_dir() else [path]):
            with file.open("rb") as stream:
                total.update(file.name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()


def step(file: Path, inputs: Callable[[], list[Any]], work: Callable[[], Tables]) -> Tables:
    """The tables kept in `file` if they came from these inputs, or else those of `work`.

    `inputs` is asked again after the work, so it may cover files that the work writes.
    """
    try:
        kept = json.loads(file.read_bytes())
        if kept["inputs"] == [version("aspecta"), *inputs()]:
            return kept["tables"]
    except OSError, ValueError, KeyError, TypeError:
        pass
    log.info(f"Step {' '.join(file.with_suffix('').parts[-3:])}")
    tables = work()
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_text(json.dumps({"inputs": [version("aspecta"), *inputs()], "tables": tables}))
    draft.replace(file)
    return tables
