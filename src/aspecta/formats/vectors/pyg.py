"""PyTorch Geometric's knowledge-graph models, which know no names."""

from aspecta.formats.vectors.source import RawVectors, VectorInput, complex_remark

FILES = ()


def claims(source: VectorInput) -> bool:
    return source.table_ending("node_emb.weight") is not None


def read(source: VectorInput) -> RawVectors:
    found = (source.table_ending(f"{name}.weight") for name in ("node_emb", "node_emb_im"))
    keys = list(filter(None, found))
    matrix = source.matrix(*keys)
    remarks = [complex_remark(matrix.shape[1])] if len(keys) == 2 else []
    return RawVectors("PyTorch Geometric", source.names(len(matrix)), matrix, remarks)
