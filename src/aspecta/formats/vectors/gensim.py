"""gensim's own files and live models, and pyRDF2Vec's, which wraps them."""

from typing import Any

from aspecta.base.errors import InputError
from aspecta.formats.containers import arrays
from aspecta.formats.containers.buffers import Array
from aspecta.formats.containers.objects import is_array
from aspecta.formats.containers.pickles import Record, look_up
from aspecta.formats.files import whole
from aspecta.formats.frames import comes_from
from aspecta.formats.id_files import in_row_order
from aspecta.formats.vectors.source import RawVectors, VectorInput

FILES = ("*.kv", "*.model", "*.wordvectors")
_PACKAGES = ("gensim", "pyrdf2vec")
_HASHED = r"""^b(?:'.*\\x.*'|".*\\x.*")$"""  # pyRDF2Vec's `str(md5(name).digest()[:8])`


def claims(source: VectorInput) -> bool:
    if not source.is_file:
        return any(comes_from(source.value, package) for package in _PACKAGES)
    return isinstance(source.content, Record) and source.content.name.startswith(_PACKAGES)


def read(source: VectorInput) -> RawVectors:
    model = source.content if source.is_file else source.value
    wrapped = _get(_get(model, "embedder"), "_model")
    # Doc2Vec's documents are the entities, and its words are not.
    holder = model if wrapped is None else wrapped
    part = next((name for name in ("dv", "wv") if _get(holder, name) is not None), "")
    keyed = _get(holder, part) if part else model
    keys = _get(keyed, "index_to_key") or _get(keyed, "index2word")
    if not keys or _get(holder, "docvecs") is not None:  # gensim 3 keeps no list of documents
        raise InputError(
            f"{source} holds no named vectors. Save `model.wv` or `model.dv` after training."
        )
    ids, stored = in_row_order(keys, source), _get(keyed, "vectors")
    if source.is_file and not is_array(stored) and _get(keyed, "bucket") is not None:
        raise InputError(
            f"{source} is a FastText model, which computes its vectors when it is loaded. Load it "
            "with gensim, call model.wv.save_word2vec_format('vectors.txt'), and give that file."
        )
    if stored is None or (source.is_file and not is_array(stored)):
        matrix = _separate_matrix(source, f"{part}.vectors".lstrip("."))
    else:
        matrix = source.array(stored)

    # Walks also pass through predicates and through vertices that stand as hashes.
    asked = _get(model, "_entities")
    keep = ids.is_in(in_row_order(asked, source).implode()) if asked else ~ids.str.contains(_HASHED)
    form = "pyRDF2Vec" if wrapped is not None else "Doc2Vec" if part == "dv" else "gensim"
    if keep.all() or matrix.shape[:1] != (len(ids),):
        return RawVectors(form, ids, matrix)
    remark = f"{(~keep).sum():,} keys that are not entities left out"
    return RawVectors(form, ids.filter(keep), matrix[keep.to_numpy()], [remark])


def _get(value: Any, name: str) -> Any:
    """Get an attribute of a record or a live object, bypassing gensim's errors for old names."""
    return look_up(value if isinstance(value, Record) else getattr(value, "__dict__", value), name)


def _separate_matrix(source: VectorInput, attribute: str) -> Array:
    """Read a large matrix, which gensim saves in a file of its own."""
    name = f"{source.path.name}.{attribute}"
    if (path := source.beside(f"{name}.npy", f"{name}.npz")) and path.suffix == ".npy":
        return arrays.read_npy(whole(path), path)
    if path and "val" in (tables := arrays.npz_tables(arrays.zip_members(whole(path), path), path)):
        return tables["val"]()
    raise InputError(f"{source} keeps its vectors in {name}.npy. Put that file beside it.")
