"""The models in PyKEEN's saved folders."""

from typing import Any

import numpy as np

from aspecta.compute.arrays import Floats
from aspecta.data.ids import Ids
from aspecta.formats.containers.pickles import Record, look_up
from aspecta.formats.files import find_file
from aspecta.formats.graphs import numbered
from aspecta.formats.id_files import read_ids
from aspecta.formats.vectors import pykeen as vectors
from aspecta.formats.vectors.source import VectorInput
from aspecta.models import scoring
from aspecta.models.data import Layout, Weights
from aspecta.models.reading.layers import Layers, conve, mixed, unknown_model

claims = vectors.claims
_SAVE = "Give the folder that PyKEEN's save_to_directory writes."
_PLAIN_IN_OLD_RELEASES = ("TransE", "DistMult", "RESCAL")


def read(source: VectorInput) -> tuple[Weights | str, Layout | None]:
    model = source.content
    if not isinstance(model, Record):
        return f"a checkpoint does not say how its model scores them. {_SAVE}", None
    entities, relations = (_tables(model, kind) for kind in ("entity", "relation"))
    interaction = look_up(model, "_modules", "interaction")
    name = (interaction or model).name.rpartition(".")[2].removesuffix("Interaction")
    layout: Layout | None = None
    if len(entities) == 1 + (name == "ConvE"):
        is_complex = look_up(next(iter(entities.values())), "is_complex") is True
        layout = "interleaved" if is_complex else "plain"

    # A class of the user's own may score in any way.
    if not all(part.name.startswith("pykeen.") for part in (model, interaction or model)):
        return unknown_model("custom"), layout
    if name not in scoring.SCORINGS or not layout or len(relations) != 1:
        return unknown_model(model.name.rpartition(".")[2]), layout
    is_old = interaction is None or (name in ("ComplEx", "RotatE") and layout == "plain")
    if is_old and name not in _PLAIN_IN_OLD_RELEASES:
        return "an old PyKEEN saved it. Train it again with PyKEEN 1.10 or later.", layout
    names = find_file(source.folder / "training_triples", numbered.PYKEEN.relations)
    if names is None:
        return f"there is no training_triples/{numbered.PYKEEN.relations}.gz. {_SAVE}", layout

    ids, rows = Ids(read_ids(names)), _rows(source, *relations.popitem())
    if len(rows) == 2 * len(ids):  # each relation is followed by its inverse
        rows = np.concatenate([rows[0::2], rows[1::2]])
    elif len(rows) != len(ids):
        raise ValueError(f"it has {len(rows):,} relations, but {len(ids):,} names for them")
    bias = _rows(source, *entities.popitem()).ravel() if name == "ConvE" else None
    layers = Layers(source, "interaction.")
    if name == "TuckER":
        rows = _tucker_matrices(layers, rows)
    return Weights(_scoring(name, interaction or model, layers), ids, rows, bias), layout


def _tables(model: Record, kind: str) -> dict[str, Any]:
    """Find the model's tables of entities or of relations, by their names in its state dict."""
    if old := look_up(model, "_modules", f"{kind}_embeddings"):
        return {f"{kind}_embeddings": old}
    listed = look_up(model, "_modules", f"{kind}_representations", "_modules") or {}
    return {f"{kind}_representations.{number}": table for number, table in listed.items()}


def _rows(source: VectorInput, name: str, module: Any) -> Floats:
    table = vectors.apply_lookup(source, source.matrix(f"{name}._embeddings.weight"), module)
    if table.dtype.kind == "c":
        table = np.hstack([table.real, table.imag])
    return np.array(table, np.float32)


def _scoring(name: str, settings: Record, layers: Layers) -> scoring.Scoring:
    if name == "TransE":
        norm = look_up(settings, "p") or look_up(settings, "scoring_fct_norm")
        return scoring.TransE(float(norm), root=not look_up(settings, "power_norm"))
    if name == "ConvE":
        shape = look_up(settings, "shape_info")
        height = look_up(shape, "image_height") or look_up(settings, "embedding_height")
        return _conve(layers, int(height))
    return scoring.SCORINGS[name]()


def _tucker_matrices(layers: Layers, relations: Floats) -> Floats:
    matrices = mixed(relations, layers["core_tensor"].transpose(1, 0, 2))
    head, query = map(layers.normalisation, ("head_batch_norm", "head_relation_batch_norm"))
    matrices[:, -1] = (matrices[:, :-1] * head.shift[:, None]).sum(1)
    matrices[:, :-1] *= head.scale[:, None]
    matrices *= query.scale
    matrices[:, -1] += query.shift
    return matrices.reshape(len(relations), -1)


def _conve(layers: Layers, height: int) -> scoring.ConvE:
    """The layers are numbered in order, so batch normalisation moves the convolution on by one."""
    position = 2 if "hr2d.0.running_var" in layers else 1
    filters, bias = layers.layer(f"hr2d.{position}")
    image = layers.normalisation("hr2d.0")
    bias = bias + (filters * image.shift[:, None, None]).sum((1, 2, 3))
    convolution = layers.normalisation("hr2d.3").after(filters * image.scale[:, None, None], bias)
    linear = layers.normalisation("hr1d.2").after(*layers.layer("hr1d.0"))
    return conve(convolution, linear, height=height)
