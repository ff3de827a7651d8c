"""The sets of vectors under audit, each with a name of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from aspecta.arrays import Bools, Ints
from aspecta.auditing.settings import GRAPH
from aspecta.coverage import trained_triples, vector_rows
from aspecta.errors import InputError, examples
from aspecta.folders import StrPath
from aspecta.formats import read_vectors
from aspecta.graph import TRAIN, Graph
from aspecta.notes import log
from aspecta.rows import Rows
from aspecta.vectors import Vectors

Readable = Vectors | StrPath
Given = Mapping[str, Readable] | Sequence[Readable] | Readable | None


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    vectors: Vectors
    rows: Ints
    """For each entity code, its row in `vectors` or -1."""
    trained: Bools
    """For each triple, whether the vectors were trained on it."""

    @classmethod
    def of(cls, graph: Graph, name: str, vectors: Vectors) -> "Source":
        rows, trained = vector_rows(graph, vectors), trained_triples(graph, vectors)
        if vectors.has_trained_on and not trained.any():
            # Baselines with no triples would make any vectors look good.
            log.warning(
                f"None of the triples that {name} was trained on is in {graph.name}, "
                "so the baselines get the graph's training triples instead."
            )
            trained = graph.split == TRAIN
        return cls(name, vectors, rows, trained)

    def points(self, entities: Ints) -> Rows:
        return self.vectors.select(self.rows[entities])


def read_named(given: Given, ids: Sequence[StrPath] = ()) -> dict[str, Vectors]:
    """Vectors by name. Files with the same name are told apart by their folders.

    `ids` names the rows of all the files, or of each in turn.
    """
    if isinstance(given, Mapping):
        if GRAPH in given:
            raise InputError(f"The name {GRAPH!r} is the baselines'. Give those vectors another.")
        return {str(name): read_vectors(source) for name, source in given.items()}
    sources = [given] if isinstance(given, Vectors | str | PathLike) else list(given or ())
    if ids and (not sources or len(ids) not in (1, len(sources))):
        raise InputError("--ids names the rows of --vectors. Give it once, or once for each.")
    read = [
        read_vectors(source, ids=ids[number % len(ids)] if ids else None)
        for number, source in enumerate(sources)
    ]
    names = [vectors.name for vectors in read]
    named: dict[str, Vectors] = {}
    for source, vectors in zip(sources, read, strict=True):
        name = vectors.name
        if names.count(name) > 1 and not isinstance(source, Vectors):
            name = "/".join(Path(source).resolve().parts[-2:])
        named[free_name(name, named)] = vectors
    return named


def free_name(name: str, taken: Mapping[str, object]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 3)))
    return next(each for each in candidates if each not in taken and each != GRAPH)


def common_entities(graph: Graph, sources: Sequence[Source]) -> Bools:
    """The entities that every source covers."""
    covered = np.ones(len(graph.entities), dtype=bool)
    for number, source in enumerate(sources):
        if not (covered & (source.rows >= 0)).any():
            earlier = " and ".join(other.name for other in sources[:number])
            raise InputError(
                f"The vectors {source.name} and {earlier} have no entities in common: "
                f"{examples(source.vectors.ids)} against "
                f"{examples(graph.entities.take(np.flatnonzero(covered)))}. Audit each on its own."
            )
        covered &= source.rows >= 0
    return covered
