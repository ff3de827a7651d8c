"""OpenKE's state dicts, saved by PyTorch or as JSON."""

from aspecta.formats.vectors.source import RawVectors, VectorInput, complex_remark

FILES = ("*.ckpt", "*.vec.json")
_TABLES = ("ent_embeddings", "ent_re_embeddings", "ent_im_embeddings", "ent_transfer")


def claims(source: VectorInput) -> bool:
    return any(_key(source, name) for name in _TABLES[:2])


def read(source: VectorInput) -> RawVectors:
    keys = [key for name in _TABLES if (key := _key(source, name))]
    matrix = source.matrix(*keys)
    relations = _key(source, "rel_embeddings")
    is_rotate = (
        len(keys) == 1 and relations and 2 * source.matrix(relations).shape[1] == matrix.shape[1]
    )
    if is_rotate or (len(keys) == 2 and _key(source, "ent_im_embeddings")):
        remarks = [complex_remark(matrix.shape[1])]
    else:
        remarks = [f"{' and '.join(keys)} side by side"] if len(keys) > 1 else []
    return RawVectors("OpenKE", source.names(len(matrix), "entity2id.txt"), matrix, remarks)


def _key(source: VectorInput, name: str) -> str | None:
    return source.table_ending(f"{name}.weight", name)  # the TensorFlow branch has no `.weight`
