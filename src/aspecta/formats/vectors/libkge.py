"""LibKGE checkpoints and packages."""

from aspecta.formats.containers.pickles import look_up
from aspecta.formats.id_files import in_row_order
from aspecta.formats.vectors.source import RawVectors, VectorInput, model_found

FILES = ("package.pt", "checkpoint_best.pt")
_KEYS = ("_entity_embedder._embeddings.weight", "_entity_embedder.embeddings.weight")


def claims(source: VectorInput) -> bool:
    return source.table_ending(*_KEYS) is not None


def read(source: VectorInput) -> RawVectors:
    matrix = source.matrix(source.table_ending(*_KEYS) or "")
    config = look_up(source.content, "config")
    options = look_up(config, "options") or config
    model = look_up(options, "model")
    if model == "reciprocal_relations_model":
        model = look_up(options, model, "base_model", "type")

    names = look_up(source.content, "dataset", "meta", "entity_ids")
    if names is not None:
        ids = in_row_order(names, source)
    else:
        dataset = look_up(options, "dataset", "name")
        folders = source.hinted_folders(f"data/{dataset}") if isinstance(dataset, str) else []
        ids = source.names(len(matrix), "entity_ids.del", folders=folders)
    if model == "conve" or source.table_ending("_scorer.convolution.weight"):
        return model_found("LibKGE", model, ids, matrix[:, 1:], "bias column left out")
    return model_found("LibKGE", model, ids, matrix)
