"""Vectors from other tools' files, folders and live objects."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from aspecta.base.errors import InputError, examples, refuse_unused
from aspecta.base.notes import log
from aspecta.compute import matrices
from aspecta.data.ids import check_count
from aspecta.data.vectors import Vectors
from aspecta.formats.containers.arrays import NPY_MARK, npy_header
from aspecta.formats.files import existing, short_name
from aspecta.formats.graphs.neo4j import GDS_HEADERS
from aspecta.formats.parquet import named_alike, part_entries
from aspecta.formats.vectors import parquet
from aspecta.formats.vectors.source import RawVectors, VectorInput

# Each module has `claims(source)`, `read(source)` and `FILES`, the patterns of its main file in
# a folder. The first that claims a source reads it, so general ones come last.
VECTOR_FORMATS = [
    import_module(f"{__name__}.{name}")
    for name in (
        *("own", "pykeen", "libkge", "state_dicts", "ampligraph", "gensim", "dglke", "biggraph"),
        *("arrays", "projector", "word2vec", "parquet", "table"),
    )
]
_PLAIN_NAMES = {
    *("vectors", "embeddings", "embedding", "model", "trained_model", "package", "checkpoint"),
    *("checkpoint_best", "checkpoint_version", "embeddings_projector", "tensors"),
}
_COLLAPSED = 1e-3  # the share of the rows' squared length in which they differ


def read_vectors(source: Any, *, ids: Any = None) -> Vectors:
    """Read entity vectors with their ids.

    Args:
        source: A file or folder in any format of docs/formats.md; a PyKEEN result, a PyTorch or
            gensim model; a frame; a dict of id to vector; an array; or Vectors.
        ids: Names the rows where the source does not, or names them only by number: a file, several
            files of maps, a list in row order, or a dict of name to row.
    """
    return read_with_files(source, ids)[0]


def read_with_files(source: Any, ids: Any) -> tuple[Vectors, list[Path]]:
    """Read vectors, and list the other files that their names or numbers came from."""
    ids = None if isinstance(ids, tuple) and not ids else ids
    if isinstance(source, Vectors):
        refuse_unused("on Vectors, whose rows have names", ids=ids)
        return source, []
    name = type(source).__name__
    if isinstance(source, str | PathLike):
        given = existing(source)
        source = main_file(given) if given.is_dir() else given
        name = short_name(given)
        name = short_name(given.parent) if name in _PLAIN_NAMES else name
    opened = VectorInput(source, ids)
    found = find_vectors(opened)
    if ids is not None and not opened.used_ids:
        found = opened.renamed(found)
    named = {key: getattr(found, key) for key in ("columns", "labels", "trained_on", "reader")}
    vectors = Vectors(found.ids, found.matrix, name=str(opened), **named)
    vectors.name = name if opened.is_file else found.form
    size, side = f"{len(vectors):,} × {vectors.dim:,}", dict.fromkeys(opened.side_files)
    remarks = [*found.remarks, *[f"with {examples(path.name for path in side)}"] * bool(side)]
    where = source if opened.is_file else name
    log.info("; ".join([f"Read {where} ({found.form}): {size}", *remarks]) + ".")
    _warn_if_collapsed(vectors)
    return vectors, opened.side_files


def find_vectors(source: VectorInput) -> RawVectors:
    """Read the source with the first format that claims it. The result is not yet checked."""
    if source.is_file and source.path.is_dir():
        return parquet.read(source)
    if source.head.startswith(NPY_MARK):  # refused before the file is even mapped
        check_count(max(npy_header(source.head, source)[0][:1], default=0), "rows", source)
    if source.is_file and not source.head:
        raise InputError(f"{source} is empty. Check that it was saved in full.")
    for module in VECTOR_FORMATS:
        if module.claims(source):
            return module.read(source)
    raise InputError(
        f"{source} is in no format of vectors that aspecta knows. Save a table as UTF-8 text; "
        "or save the matrix with numpy.save and its ids one a line, for --vectors and --ids."
    )


def main_file(folder: Path) -> Path:
    """Find the file that stands for a folder, or return the folder if it is one table in parts."""
    for module, pattern in ((m, pattern) for m in VECTOR_FORMATS for pattern in m.FILES):
        if module is parquet and named_alike(parts := part_entries(folder)):
            return parts[0] if len(parts) == 1 and parts[0].is_file() else folder
        files = sorted(path for path in folder.glob(pattern) if path.is_file())
        files = [path for path in files if not path.name.endswith("_set.npy")]  # DICE's triples
        if len(files) > 1 and pattern != GDS_HEADERS:  # each of those stands for the whole folder
            names = examples((path.name for path in files), 5)
            raise InputError(f"{folder} holds {names}. Name the file that is meant.")
        if files:
            return files[0]
    holds = examples(sorted(path.name for path in folder.iterdir()), 5) or "nothing"
    raise InputError(f"{folder} is no folder of vectors; it holds {holds}. Name the vectors' file.")


def _warn_if_collapsed(vectors: Vectors) -> None:
    rows = np.arange(0, len(vectors), len(vectors) // 1000 + 1)
    sample = matrices.gather(vectors.matrix, rows, float)
    if len(sample) > 2 and sample.var(axis=0).sum() <= _COLLAPSED * (sample**2).mean(axis=0).sum():
        log.warning(
            f"The vectors in {vectors.name} are all nearly the same, so training probably failed. "
            "Try a lower learning rate or less regularisation."
        )
