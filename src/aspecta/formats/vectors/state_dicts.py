"""The bare state dicts of OpenKE, saved by PyTorch or as JSON, and of PyTorch Geometric."""

import re

import numpy as np

from aspecta.compute.matrices import hstack
from aspecta.formats.vectors.source import RawVectors, VectorInput, complex_remark

FILES = ("*.ckpt", "*.vec.json")
_OPENKE = ("ent_embeddings", "ent_re_embeddings", "ent_im_embeddings", "ent_transfer")
_PYG = ("node_emb", "node_emb_im")


def claims(source: VectorInput) -> bool:
    return bool(_keys(source, *_OPENKE[:2]) or source.table_ending("node_emb.weight"))


def read(source: VectorInput) -> RawVectors:
    keys = _keys(source, *_OPENKE) or _keys(source, *_PYG)
    matrix, relations = source.matrix(*keys), _keys(source, "rel_embeddings")
    remarks = [f"{' and '.join(keys)} side by side"] if len(keys) > 1 else []
    # A state dict names no model, and TransE's has the same tables as DistMult's.
    name = "/".join(source.path.resolve().parts[-2:]) if source.is_file else type(source.value)
    is_trans = _keys(source, "ent_transfer", "norm_vector", "transfer_matrix")
    is_rotate = relations and 2 * source.matrix(*relations).shape[1] == matrix.shape[1]
    if relations and (is_trans or re.search(r"(?i)trans[ehrd](?![a-z])", str(name))):
        rows = source.matrix(keys[0])
        rows = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        matrix = hstack([rows, matrix[:, rows.shape[1] :]]) if len(keys) > 1 else rows
        remarks.append("rows scaled to unit length, as Trans* models score them by default")
    elif (len(keys) == 2 and "_im" in keys[1]) or (len(keys) == 1 and is_rotate):
        remarks = [complex_remark(matrix.shape[1])]
    elif relations and len(keys) == 1:
        remarks.append("rows as stored: for TransE's unit length, put TransE in the file's name")
    form = "PyTorch Geometric" if "node_emb" in keys[0] else "OpenKE"
    usual = ["entity2id.txt"] * (form == "OpenKE")
    return RawVectors(form, source.names(len(matrix), *usual), matrix, remarks)


def _keys(source: VectorInput, *names: str) -> list[str]:
    """Find these tables. OpenKE's TensorFlow branch has no `.weight`."""
    return [key for name in names if (key := source.table_ending(f"{name}.weight", name))]
