"""The sets of vectors under audit, each with a name of its own."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from aspecta.arrays import Bools, Ints
from aspecta.aspects.facts import entity_mask
from aspecta.auditing.links import Links
from aspecta.auditing.settings import GRAPH
from aspecta.auditing.type_triples import TypeTriples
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
    recorded: bool
    """Whether `trained` comes from the vectors' own record; otherwise it is assumed."""

    @classmethod
    def of(cls, graph: Graph, name: str, vectors: Vectors) -> "Source":
        rows, trained = vector_rows(graph, vectors), trained_triples(graph, vectors)
        if vectors.has_trained_on and not trained.any():
            # Baselines with no triples would make any vectors look good.
            log.warning(
                f"None of the triples that {name} was trained on is in {graph.name}, "
                "so its baselines get the graph's training triples instead."
            )
            return cls(name, vectors, rows, graph.split == TRAIN, recorded=False)
        return cls(name, vectors, rows, trained, vectors.has_trained_on)

    def points(self, entities: Ints) -> Rows:
        return self.vectors.select(self.rows[entities])


@dataclass(frozen=True, eq=False)
class Baseline:
    """One training set without its type triples, and the sources that are compared with it."""

    name: str
    links: Links
    sources: list[Source]


def baselines_for(sources: Sequence[Source], types: TypeTriples) -> list[Baseline]:
    """Give each distinct training set a baseline, named after its sources if there are several."""
    groups = defaultdict[bytes, list[Source]](list)
    for source in sources:
        groups[np.packbits(source.trained & ~types.mask).tobytes()].append(source)
    baselines: list[Baseline] = []
    for group in groups.values():
        name = GRAPH
        if len(groups) > 1:
            taken = [each.name for each in sources] + [each.name for each in baselines]
            name = free_name(f"{GRAPH} for {', '.join(each.name for each in group)}", taken)
        baselines.append(Baseline(name, Links(types.graph, group[0].trained & ~types.mask), group))
    return baselines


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


def free_name(name: str, taken: Collection[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 3)))
    return next(each for each in candidates if each not in taken and each != GRAPH)


def common_entities(training: Links, sources: Sequence[Source]) -> Bools:
    """Mark the entities that every source covers.

    An entity whose every triple is held out or states a type is left out. Only some trainers give
    it a vector, so it would make one model's sample depend on which others are audited.
    """
    graph, covered = training.graph, np.ones(len(training.graph.entities), dtype=bool)
    for number, source in enumerate(sources):
        if not (covered & (source.rows >= 0)).any():
            earlier = " and ".join(other.name for other in sources[:number])
            raise InputError(
                f"The vectors {source.name} and {earlier} have no entities in common: "
                f"{examples(source.vectors.ids)} against "
                f"{examples(graph.entities.take(np.flatnonzero(covered)))}. Audit each on its own."
            )
        covered &= source.rows >= 0
    untrained = entity_mask(graph, graph.linked_entities()) & ~training.entities()
    return covered & ~untrained if (covered & ~untrained).any() else covered
