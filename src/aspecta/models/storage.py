"""A model's folder: that of its vectors, with the weights beside them."""

import io
import json
from dataclasses import fields
from pathlib import Path

import numpy as np

from aspecta.compute.checksums import VECTORS, StoredFiles, write_checksums
from aspecta.data.ids import Ids
from aspecta.formats import write_vectors
from aspecta.formats.containers.buffers import damage_reported
from aspecta.models.data import Layout, ModelData, Weights
from aspecta.models.scoring import SCORINGS
from aspecta.results.result import write_json

FORMAT_VERSION = 2
"""Format 1 has neither the weights nor checksums."""
DESCRIPTION, ARRAYS, CHECKSUMS = "model.json", "model.npz", "model.crc32.json"


def write_model(model: ModelData, folder: Path, *others: Path) -> None:
    """Write into an existing folder. The `others`, which are there already, get checksums too."""
    write_vectors(model, folder)
    document: dict[str, object] = {"format_version": FORMAT_VERSION, "layout": model.layout}
    files = [folder / DESCRIPTION, folder / VECTORS, *others]
    if isinstance(model._weights, str):
        document["cannot_predict"] = model._weights
    else:
        weights, scoring = model.weights, model.weights.scoring
        parts = {field.name: getattr(scoring, field.name) for field in fields(scoring)}
        arrays = {name: part for name, part in parts.items() if isinstance(part, np.ndarray)}
        document["scoring"] = type(scoring).__name__
        document["settings"] = {name: parts[name] for name in parts if name not in arrays}
        document["relations"] = list(weights.relation_ids)
        if weights.bias is not None:
            arrays["bias"] = weights.bias
        np.savez(folder / ARRAYS, allow_pickle=False, relations=weights.relations, **arrays)
        files.append(folder / ARRAYS)
    write_json(document, folder / DESCRIPTION)
    write_checksums(folder / CHECKSUMS, files)


def stored_files(folder: Path) -> StoredFiles:
    """Open the folder's checksums, which only a folder of format 1 may lack."""
    is_whole = any((folder / name).exists() for name in (DESCRIPTION, ARRAYS))
    remedy = "Copy the folder again, or train the model again."
    return StoredFiles(folder / CHECKSUMS, remedy, required=is_whole)


def read_weights(folder: Path) -> tuple[Weights | str, Layout | None]:
    """Read a folder that `write_model` filled, or one of format 1."""
    stored = stored_files(folder)
    if not stored.has_checksums:
        return "aspecta 0.2.0 saved no relations with them. Run `aspecta embed` again.", "plain"
    stored.verify(folder / VECTORS)
    with damage_reported(folder, "the model"):
        document = json.loads(bytes(stored.read(folder / DESCRIPTION)))
        if document["format_version"] != FORMAT_VERSION:
            return "a later version of aspecta saved it. Upgrade aspecta.", None
        if "cannot_predict" in document:
            return str(document["cannot_predict"]), document["layout"]
        arrays = dict(np.load(io.BytesIO(stored.read(folder / ARRAYS)), allow_pickle=False))
        relations, bias = arrays.pop("relations"), arrays.pop("bias", None)
        scoring = SCORINGS[document["scoring"]](**document["settings"], **arrays)
        return Weights(scoring, Ids(document["relations"]), relations, bias), document["layout"]
