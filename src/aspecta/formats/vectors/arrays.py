"""A matrix from no particular trainer: `.npy`, `.npz`, safetensors, a pickle, an array, a dict."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.sizes import sizes
from aspecta.compute.arrays import row_blocks
from aspecta.data.vectors import Vectors
from aspecta.formats.containers.arrays import NPY_MARK, read_npy
from aspecta.formats.containers.buffers import Array
from aspecta.formats.files import whole
from aspecta.formats.frames import is_frame
from aspecta.formats.id_files import in_row_order
from aspecta.formats.vectors.source import RawVectors, VectorInput, is_array_like, is_number_list

FILES = ("ent_embeds.npy", "*.npz", "*.safetensors", "*.npy", "*.pt", "*.pth", "*.pkl")
_ID_KEYS = ("ids", "entities", "entity_ids", "names", "keys", "words", "entity_to_id", "entity2id")
type Blocks = Iterable[Array]
_ID_FILES = ("ids.txt", "entities.txt")


def claims(source: VectorInput) -> bool:
    if source.is_file:
        is_table = re.match(rb"\W*\[\s*\{", source.head)  # JSON records
        return source.head.startswith(NPY_MARK) or (not is_table and source.content is not None)
    is_plain = isinstance(source.value, dict | list)
    return is_plain or (not is_frame(source.value) and bool(source.tables))


def read(source: VectorInput) -> RawVectors:
    content = source.content if source.is_file else source.value
    if source.head.startswith(NPY_MARK):
        return _unnamed(source, "NumPy", read_npy(whole(source.path), source))
    if isinstance(content, list) and content and _is_row(source, content[0]):
        return _unnamed(source, "a list of vectors", source.array(content))
    if isinstance(content, dict) and content and all(_is_row(source, v) for v in content.values()):
        matrix = source.array(list(content.values()))
        return RawVectors("a dict", in_row_order(list(content), source), matrix)

    key = _matrix_key(source)
    form = f"the array {key!r}" if key else "an array"
    matrix = source.matrix(key)
    names = {name: _names(source, content, name) for name in (*_ID_KEYS, "labels", "columns")}
    ids = next((names[name] for name in _ID_KEYS if names[name] is not None), None)
    if ids is None:
        return _unnamed(source, form, matrix)
    columns = None if names["columns"] is None else names["columns"].to_list()
    labels = None if names["labels"] is None else names["labels"].replace("", None)
    return RawVectors(form, ids, matrix, columns=columns, labels=labels)


def write_npz(vectors: Vectors, path: Path, blocks: Iterator[slice]) -> None:
    columns = None if vectors.columns is None else pl.Series(vectors.columns)
    names = {"ids": vectors.ids.series, "columns": columns, "labels": vectors.labels}
    with zipfile.ZipFile(path, "w") as archive:
        numbers = (vectors.matrix[rows] for rows in blocks)
        _add_array(archive, "vectors", vectors.matrix.shape, vectors.matrix.dtype, numbers)
        for name, text in names.items():
            if text is not None:
                longest: Any = text.str.len_chars().max()
                dtype = np.dtype(f"U{longest or 1}")
                parts = row_blocks(len(text), max(1, sizes().block_bytes // dtype.itemsize))
                cells = (text[rows].fill_null("").to_numpy() for rows in parts)
                _add_array(archive, name, (len(text),), dtype, cells)


def _add_array(archive: zipfile.ZipFile, name: str, shape: Any, dtype: Any, blocks: Blocks) -> None:
    with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as stream:
        header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(stream, header)
        for block in blocks:
            stream.write(np.asarray(block, dtype).tobytes())


def _is_row(source: VectorInput, value: Any) -> bool:
    return source.array(value).ndim == 1 if is_array_like(value) else is_number_list(value)


def _matrix_key(source: VectorInput) -> str:
    keys = [key for key in source.tables if key not in (*_ID_KEYS, "labels", "columns")]
    if len(keys) > 1:
        named = [key for key in keys if re.search(r"(?:^|[._])(?:ent|node|vectors$)", key)]
        named = named or [key for key in keys if "emb" in key and "rel" not in key]
        keys = [key for key in named or keys if source.tables[key]().ndim > 1] or keys
    if len(keys) != 1:
        holds = f"several arrays ({examples(keys, 6)})" if keys else "no array"
        raise InputError(
            f"{source} holds {holds}, and no trainer's layout that aspecta knows. Save the "
            "entities' matrix alone with numpy.save, and give its ids with --ids."
        )
    return keys[0]


def _names(source: VectorInput, content: Any, key: str) -> Any:
    value = content.get(key) if isinstance(content, dict) else None
    value = source.tables[key]() if key in source.tables else value
    return None if value is None else in_row_order(value, f"{source}, {key}")


def _unnamed(source: VectorInput, form: str, table: Array) -> RawVectors:
    """Name a bare matrix's rows. `ids.txt` is used only if no other matrix lies beside it."""
    matrix, usual = source.rows(table), []
    if source.is_file:
        usual = [f"{source.path.stem}{end}" for end in (".ids.txt", "_ids.txt")]
        usual += ["entity_to_idx.csv", "entity_to_idx.p"] * (source.path.suffix == ".pt")  # DICE's
        if source.ids is None and source.path.name == FILES[0]:  # OpenEA's has a map for each graph
            source.ids = sorted(source.folder.glob("kg?_ent_ids")) or None
        if sum(path.suffix == source.path.suffix for path in source.folder.iterdir()) == 1:
            usual = [*_ID_FILES, *usual]
    return RawVectors(form, source.names(len(matrix), *usual), matrix)
