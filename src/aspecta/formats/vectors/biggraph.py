"""PyTorch-BigGraph's checkpoint folder. Its TSV export is an ordinary table."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import row_blocks
from aspecta.data.ids import check_count
from aspecta.formats.containers.buffers import Array
from aspecta.formats.containers.pickles import look_up
from aspecta.formats.files import check_growth, first_bytes, read_json
from aspecta.formats.id_files import read_ids
from aspecta.formats.vectors.numbers import stack_rows
from aspecta.formats.vectors.source import RawVectors, VectorInput

FILES = ("checkpoint_version.txt",)
_PARTITION = re.compile(r"embeddings_(.+)_(\d+)\.v(\d+)\.h5")


def claims(source: VectorInput) -> bool:
    name = source.path.name if source.is_file else ""
    return name in FILES or bool(re.fullmatch(rf"{_PARTITION.pattern}|model\.v\d+\.h5", name))


def read(source: VectorInput) -> RawVectors:
    folder, name = source.folder, source.path.name
    if name in FILES:
        version = first_bytes(source.path, 20).decode(errors="replace").strip()
    else:
        version = name.split(".")[-2][1:]
    files = [source.path] if _PARTITION.fullmatch(name) else folder.iterdir()
    matches = (_PARTITION.fullmatch(path.name) for path in files)
    partitions = sorted((m[1], int(m[2]), folder / m[0]) for m in matches if m and m[3] == version)
    if not partitions:
        raise InputError(f"{folder} has no embeddings of version {version!r}. Copy them there.")
    config = read_json(folder / "config.json") if (folder / "config.json").is_file() else None
    entities, kinds = look_up(config, "entities"), [kind for kind, _, _ in partitions]
    for kind in entities if isinstance(entities, dict) and not _PARTITION.fullmatch(name) else ():
        if kinds.count(kind) != (look_up(entities, kind, "num_partitions") or 1):
            raise InputError(f"{folder} lacks a partition of the type {kind!r}. Copy it there.")

    shapes, shifts = [_shape(path) for _, _, path in partitions], {}
    if len({shape[1] for shape in shapes}) > 1:
        raise InputError(f"{folder}: the entity types differ in width. Name one type's .h5 file.")
    rows = sum(shape[0] for shape in shapes)
    check_count(rows, "rows", folder)
    if look_up(config, "global_emb") is not False:
        model = folder / f"model.v{version}.h5"
        for kind in dict.fromkeys(kinds):
            with _dataset(model, f"model/entities/{kind}/global_embedding") as shift:
                if shift.shape == shapes[0][1:]:
                    shifts[kind] = shift[()]
                is_needed = shift.size or config is not None
            if is_needed and kind not in shifts:
                raise InputError(f"{model} has no global vector for {kind!r}. Copy it again.")
    remarks = ["global vector added"] if shifts else []
    blocks = (b + shifts.get(kind, 0) for kind, _, path in partitions for b in _blocks(path))
    matrix = stack_rows(blocks, rows)
    if source.ids is not None:
        return RawVectors("PyTorch-BigGraph", source.names(len(matrix)), matrix, remarks)

    places, ids = source.hinted_folders(look_up(config, "entity_path")), []
    for (kind, number, path), (count, _) in zip(partitions, shapes, strict=True):
        wanted = f"entity_names_{kind}_{number}.json"
        names = source.beside(wanted, folders=places)
        ids.append(read_ids(names) if names else pl.Series(dtype=pl.String))
        if len(ids[-1]) != count:
            raise InputError(
                f"{path} has {count:,} rows, but no {wanted} with as many names was found. "
                f"Copy that file from the config's entity_path into {folder}."
            )
    return RawVectors("PyTorch-BigGraph", pl.concat(ids), matrix, remarks)


def _shape(path: Path) -> tuple[int, int]:
    with _dataset(path, "embeddings") as table:
        shape = table.shape
    if len(shape) != 2 or not shape[1]:
        raise InputError(f"{path} holds no matrix called embeddings. Copy it again.")
    return shape


def _blocks(path: Path) -> Iterator[Array]:
    with _dataset(path, "embeddings") as table:
        step = matrices.rows_per_block(table.shape[1] * table.dtype.itemsize)
        for rows in row_blocks(len(table), step):
            yield table[rows]


@contextmanager
def _dataset(path: Path, name: str) -> Iterator[Any]:
    """Open a dataset, or yield an empty array if it is missing. Refuse links to other files."""
    import h5py

    if not path.is_file():
        raise InputError(f"{path} is missing, and holds part of the vectors. Copy it there.")
    try:
        with h5py.File(path, "r") as node:
            for step in name.split("/"):
                if (link := node.get(step, getlink=True)) is None:
                    yield np.empty(0)
                    return
                if not isinstance(link, h5py.HardLink):
                    raise ValueError("it links to other data")
                node = node[step]
            if node.external or node.is_virtual or node.dtype.kind != "f":
                raise ValueError("it is not a plain array")
            if node.compression is None and node.id.get_storage_size() < node.nbytes:
                raise ValueError(f"it claims the shape {node.shape} but stores less")
            check_growth(path, node.nbytes)
            yield node
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path}: {name} cannot be read ({error}). Copy it again.") from None
