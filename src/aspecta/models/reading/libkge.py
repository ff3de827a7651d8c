"""The models in LibKGE's checkpoints and packages."""

import math
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute.arrays import Floats
from aspecta.data.ids import Ids
from aspecta.formats.containers.pickles import look_up
from aspecta.formats.files import find_file
from aspecta.formats.id_files import in_row_order, read_ids
from aspecta.formats.vectors import libkge as vectors
from aspecta.formats.vectors.source import VectorInput
from aspecta.models import scoring
from aspecta.models.data import Layout, Weights
from aspecta.models.reading.layers import Layers, conve, mixed, unknown_model

claims = vectors.claims
_WRAPPER = "reciprocal_relations_model"
_NAMES = {name.lower(): name for name in scoring.SCORINGS} | {"relational_tucker3": "TuckER"}


def read(source: VectorInput) -> tuple[Weights | str, Layout | None]:
    config = look_up(source.content, "config")
    options = look_up(config, "options") or config
    model, overrides = look_up(options, "model"), {}
    if model == _WRAPPER:
        overrides = look_up(options, _WRAPPER, "base_model")
        model = overrides["type"]
    settings = (look_up(options, model) or {}) | overrides
    if model not in _NAMES:
        return unknown_model(model), "plain"
    if (names := _relation_names(source, options)) is None:
        return (
            "it does not name its relations. Put the data set's relation_ids.del beside it, or "
            "give the file that `kge package` writes."
        ), None if model == "conve" else "plain"

    name = _NAMES[model]
    rows = _table(source, "_relation_embedder" + ".base_embedder" * (name == "TuckER"))
    if len(rows) != len(names) * (2 if overrides else 1):
        raise ValueError(f"it has {len(rows):,} relations, but {len(names):,} names for them")
    if name == "ConvE":  # column 0 is an entity's bias, and is unused in a relation
        function = _conve(source, settings, rows.shape[1] - 1)
        bias = _table(source, "_entity_embedder")[:, 0].copy()
        return Weights(function, Ids(names), rows[:, 1:].copy(), bias), "bias_first"
    if name == "TuckER":
        core = _layers(source, "_relation_embedder.projection.weight")["projection.weight"].T
        rows = mixed(rows, core.reshape(len(core), math.isqrt(core.shape[1]), -1))
        rows = rows.reshape(len(rows), -1)
    if name == "RotatE":
        rows = np.hstack([np.cos(rows), np.sin(rows)])
    return Weights(_scoring(name, settings), Ids(names), rows), "plain"


def _relation_names(source: VectorInput, options: Any) -> pl.Series | None:
    if (names := look_up(source.content, "dataset", "meta", "relation_ids")) is not None:
        return in_row_order(names, source)
    folders = [source.folder, *source.hinted_folders(f"data/{look_up(options, 'dataset', 'name')}")]
    path = next(filter(None, (find_file(folder, "relation_ids.del") for folder in folders)), None)
    return None if path is None else read_ids(path)


def _table(source: VectorInput, embedder: str) -> Floats:
    key = source.table_ending(f"{embedder}._embeddings.weight", f"{embedder}.embeddings.weight")
    return np.array(source.matrix(key or embedder), np.float32)


def _layers(source: VectorInput, member: str) -> Layers:
    """Return the layers of the module that has this member."""
    key = source.table_ending(member) or member
    return Layers(source, key.removesuffix(member.partition(".")[2]))


def _scoring(name: str, settings: dict[str, Any]) -> scoring.Scoring:
    kind = scoring.SCORINGS[name]
    return kind(float(settings.get("l_norm", 1))) if issubclass(kind, scoring.Distance) else kind()


def _conve(source: VectorInput, settings: dict[str, Any], dim: int) -> scoring.ConvE:
    layers = _layers(source, "_scorer.convolution.weight")
    if not 0 <= int(settings["padding"]) <= dim:
        raise ValueError("its padding is larger than its vectors")
    return conve(
        layers.normalisation("bn1").after(*layers.layer("convolution")),
        layers.normalisation("bn2").after(*layers.layer("projection")),
        height=round(math.sqrt(dim / settings["2D_aspect_ratio"])),
        stride=int(settings["stride"]),
        padding=int(settings["padding"]),
    )
