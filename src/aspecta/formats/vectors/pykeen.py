"""PyKEEN: a saved folder, a training checkpoint, or a live result."""

import re
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.compute.matrices import hstack
from aspecta.formats.containers.buffers import Array, damage_reported
from aspecta.formats.containers.pickles import Record, look_up
from aspecta.formats.delimited import TableOptions
from aspecta.formats.frames import comes_from
from aspecta.formats.graphs import numbered
from aspecta.formats.id_files import in_row_order, read_ids
from aspecta.formats.vectors.source import RawVectors, VectorInput, complex_remark

FILES = ("trained_model.pkl",)
_KEY = re.compile(r"((?:\w*state_dict\.)?(?:entity_representations\.\d+|entity_embeddings))\.(.+)")
_COMPUTED = (
    "this model computes its vectors, so the file does not hold them. Where PyKEEN is installed, "
    "call aspecta.export(aspecta.read_vectors(result), 'vectors.npz') on the pipeline's result."
)


def claims(source: VectorInput) -> bool:
    if not source.is_file:
        return comes_from(source.value, "pykeen")
    content = source.content
    is_model = isinstance(content, Record) and content.name.startswith("pykeen.")
    table = re.compile(r"entity_representations\.\d|entity_embeddings\._")
    return is_model or any(map(table.search, source.tables))


def read(source: VectorInput) -> RawVectors:
    if not source.is_file:
        return _read_live(source)
    content = source.content
    keys: dict[str, list[str]] = {}
    for match in filter(None, map(_KEY.fullmatch, source.tables)):
        keys.setdefault(match[1], []).append(match[2])
    if not keys or any("_embeddings.weight" not in names for names in keys.values()):
        raise InputError(f"{source}: {_COMPUTED}")
    tables = []
    for prefix in sorted(keys):
        module = look_up(content, *(s for key in prefix.split(".") for s in ("_modules", key)))
        tables.append(apply_lookup(source, source.matrix(f"{prefix}._embeddings.weight"), module))
    matrix, remarks = _side_by_side(source, tables)

    if (names := look_up(content, "entity_to_id_dict")) is not None:
        return RawVectors("PyKEEN checkpoint", in_row_order(names, source), matrix, remarks)
    if own := source.beside(numbered.PYKEEN.entities, folders=[source.folder / "training_triples"]):
        ids = read_ids(own)
    else:
        ids = source.names(len(matrix), f"training_triples/{numbered.PYKEEN.entities}")
    triples = None
    if own and numbered.claims(own.parent):
        triples = numbered.read(own.parent, TableOptions()).triples.drop("split")
    model = content.name.rpartition(".")[2] if isinstance(content, Record) else "state dict"
    return RawVectors(f"PyKEEN {model}", ids, matrix, remarks, trained_on=triples)


def apply_lookup(source: VectorInput, table: Array, module: Any) -> Array:
    """Do what the model's lookup does: make pairs complex numbers, and apply any normalizer."""
    normalizer = look_up(module, "normalizer") or look_up(module, "_modules", "normalizer")
    with damage_reported(source, "the model"):
        if look_up(module, "is_complex") is True and table.dtype.kind == "f":
            table = table[:, 0::2] + 1j * table[:, 1::2]
        if normalizer is None:
            return table
        settings = {}
        if normalizer.name == "functools.partial":
            normalizer, _, settings = normalizer.state[:3]
        shape = look_up(module, "shape")
        if normalizer.name != "torch.nn.functional.normalize" or (shape and len(shape) > 1):
            raise InputError(f"{source}: {_COMPUTED}")
        lengths = np.linalg.norm(table, ord=float(settings.get("p", 2)), axis=1, keepdims=True)
        return table / np.maximum(lengths, 1e-12)


def _side_by_side(source: VectorInput, tables: list[Array]) -> tuple[Array, list[str]]:
    """Join a model's entity tables. One with a single column beside wider ones is a bias."""
    kept = [table for table in tables if table.shape[1] > 1] or tables
    if len({len(table) for table in kept}) > 1:
        raise InputError(f"{source}: {_COMPUTED}")
    remarks = [complex_remark(2 * t.shape[1]) for t in kept if t.dtype.kind == "c"]
    if len(kept) > 1:
        remarks = [f"{len(kept)} entity tables side by side", *remarks[:1]]
    if len(kept) < len(tables):
        remarks.append("bias left out")
    kept = [hstack([t.real, t.imag]) if t.dtype.kind == "c" else t for t in kept]
    return kept[0] if len(kept) == 1 else hstack(kept), remarks


def _read_live(source: VectorInput) -> RawVectors:
    import torch

    model = getattr(source.value, "model", source.value)
    if not hasattr(model, "entity_representations"):
        raise InputError(f"{source} holds no vectors. Give a pipeline's result, or its model.")
    was_training = model.training
    try:
        model.eval()
        with torch.no_grad():
            tables = [source.array(lookup(indices=None)) for lookup in model.entity_representations]
    finally:
        model.train(was_training)
    matrix, remarks = _side_by_side(source, [t.reshape(len(t), -1).copy() for t in tables])
    form, factory = f"PyKEEN {type(model).__name__}", getattr(source.value, "training", None)
    if factory is None or not hasattr(factory, "entity_to_id"):
        return RawVectors(form, source.names(len(matrix)), matrix, remarks)
    ids = in_row_order(dict(factory.entity_to_id), source)
    relations = in_row_order(dict(factory.relation_to_id), source)
    head, relation, tail = source.array(factory.mapped_triples).T
    triples = pl.DataFrame({"head": ids[head], "relation": relations[relation], "tail": ids[tail]})
    return RawVectors(form, ids, matrix, remarks, trained_on=triples)
