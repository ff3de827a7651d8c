"""The folders that `embed` and `Model.save` write."""

from aspecta.formats.vectors import own as vectors
from aspecta.formats.vectors.source import VectorInput
from aspecta.models import storage
from aspecta.models.data import Layout, Weights
from aspecta.models.result import RECORD

_FILES = (RECORD, storage.DESCRIPTION, storage.CHECKSUMS)


def claims(source: VectorInput) -> bool:
    return vectors.claims(source) and any((source.folder / name).exists() for name in _FILES)


def read(source: VectorInput) -> tuple[Weights | str, Layout | None]:
    return storage.read_weights(source.folder)
