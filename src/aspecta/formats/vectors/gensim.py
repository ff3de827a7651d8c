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
    inner = _get(model if wrapped is None else wrapped, "wv")
    keyed = model if inner is None else inner
    keys = _get(keyed, "index_to_key") or _get(keyed, "index2word")
    if not keys:
        raise InputError(f"{source} holds no word vectors. Save `model.wv` after training.")
    ids, stored = in_row_order(keys, source), _get(keyed, "vectors")
    if stored is None or (source.is_file and not is_array(stored)):
        matrix = _separate_matrix(source, "vectors" if inner is None else "wv.vectors")
    else:
        matrix = source.array(stored)

    # Walks also pass through predicates and through vertices that stand as hashes.
    asked = _get(model, "_entities")
    keep = ids.is_in(in_row_order(asked, source).implode()) if asked else ~ids.str.contains(_HASHED)
    form = "gensim" if wrapped is None else "pyRDF2Vec"
    if keep.all() or matrix.shape[:1] != (len(ids),):
        return RawVectors(form, ids, matrix)
    remark = f"{(~keep).sum():,} keys that are not entities left out"
    return RawVectors(form, ids.filter(keep), matrix[keep.to_numpy()], [remark])


def _get(value: Any, name: str) -> Any:
    """Get an attribute of a record or a live object, bypassing gensim's errors for old names."""
    return look_up(value if isinstance(value, Record) else getattr(value, "__dict__", value), name)


def _separate_matrix(source: VectorInput, attribute: str) -> Array:
    """Read a large matrix, which gensim saves in a file of its own."""
    plain, packed = (source.folder / f"{source.path.name}.{attribute}.np{end}" for end in "yz")
    if plain.is_file():
        return arrays.read_npy(whole(plain), plain)
    if packed.is_file():
        tables = arrays.npz_tables(arrays.zip_members(whole(packed), packed), packed)
        if "val" in tables:
            return tables["val"]()
    raise InputError(f"{source} keeps its vectors in {plain.name}. Put that file beside it.")
