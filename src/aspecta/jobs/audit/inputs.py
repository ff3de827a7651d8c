"""Reads or trains the vectors under audit, and lines them up with the graph."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from aspecta.aspects.facts import entity_mask
from aspecta.base.errors import InputError, UnusedOptionError, examples, require_extra
from aspecta.base.folders import StrPath
from aspecta.base.notes import log
from aspecta.compute.arrays import Bools
from aspecta.data.alignment import Alignment
from aspecta.data.graph import TRAIN, Graph
from aspecta.data.vectors import Vectors
from aspecta.formats import read_vectors
from aspecta.jobs.audit.experiments import Experiment, Sample, class_columns, without_small_classes
from aspecta.jobs.audit.settings import GRAPH, AuditSettings
from aspecta.jobs.audit.siblings import sibling_experiments
from aspecta.jobs.audit.tables import Row
from aspecta.jobs.audit.type_triples import TypeTriples
from aspecta.models.sources import vectors_for
from aspecta.models.training.recipes import EmbedSettings

_Readable = Vectors | StrPath
VectorsArgument = Mapping[str, _Readable] | Sequence[_Readable] | _Readable | None


class AuditedVectors(Alignment):
    """One set of vectors, lined up with the graph. The tables call it a source."""

    def __init__(self, name: str, vectors: Vectors, types: TypeTriples) -> None:
        super().__init__(types.graph, vectors)
        self.name, self.recorded, graph = name, vectors.has_trained_on, types.graph
        if self.recorded and not self.trained.any():
            # Baselines with no triples would make any vectors look good.
            log.warning(
                f"None of the triples that {name} was trained on is in {graph.name}, "
                "so its baselines get the graph's training triples instead."
            )
            self.recorded, self.trained = False, graph.split == TRAIN
        self.saw_types = types.seen_by(vectors, self.covered, self.trained, self.recorded)
        self.links = self.trained & ~types.mask
        """For each triple, whether its baselines see it."""


class Inputs:
    """All that an audit runs on: the vectors, their baselines, the entities and the experiments."""

    def __init__(
        self,
        types: TypeTriples,
        sources: list[AuditedVectors],
        named: list[Experiment],
        settings: AuditSettings,
    ) -> None:
        self.graph, self.types, self.sources, self.settings = types.graph, types, sources, settings
        self.covered = _common_entities(types, sources)
        self.baselines = _group_by_training_set(sources)
        """For each baseline's name, the sources that are compared with it."""
        if named:
            self.selection = without_small_classes(
                self.graph, named, self.covered, settings.min_size
            )
        else:
            self.selection = sibling_experiments(self.graph, self.covered, settings)

    @classmethod
    def of(
        cls,
        graph: Graph,
        vectors: Mapping[str, Vectors],
        models: Sequence[str],
        time_limit: float | None,
        named: list[Experiment],
        settings: AuditSettings,
    ) -> Inputs:
        """Line up `vectors`, train `models`, and select the `named` experiments or the defaults."""
        if not vectors and not models:
            raise InputError("There is nothing to audit. Give --vectors, or a --model to train.")
        if settings.series and len(vectors) + len(models) < 2:
            raise InputError("--series needs several checkpoints or seeds after --vectors.")
        types = TypeTriples(graph)
        sources = [AuditedVectors(name, each, types) for name, each in vectors.items()]
        inputs = cls(types, sources, named, settings)  # so that a fault shows before any training
        for model in models:
            trained = vectors_for(types.removed(), None, model, settings.seed, time_limit)
            name = _unique_name(model, [source.name for source in sources])
            sources.append(AuditedVectors(name, trained, types))
        inputs = cls(types, sources, named, settings) if models else inputs
        if not len(graph.types):
            log.warning(
                f"{graph.name} has no types, so no classes are audited. Give --types for that."
            )
        elif not inputs.selection.experiments and settings.max_experiments:
            log.info(
                f"No two classes with {settings.min_size} members (--min-size) are to be told "
                "apart, so only aspects and the other checks are audited."
            )
        if named and (dropped := inputs.selection.dropped):
            reasons = (f"{graph.class_labels[each.code]} ({each.reason})" for each in dropped)
            log.warning(f"Dropped: {', '.join(reasons)}.")
        if types.relations:
            log.info(f"Type triples are kept from the baselines: {examples(types.relations)}.")
        return inputs

    def baseline_of(self, source: AuditedVectors) -> str:
        return next(name for name, sources in self.baselines.items() if source in sources)

    def samples(self, size: int, per_class: int) -> list[Sample]:
        """Draw a sample for each experiment."""
        return [
            Sample.of(self.graph, experiment, self.covered, size, per_class, self.settings.seed)
            for experiment in self.selection.experiments
        ]

    def rows(self) -> dict[str, list[Row]]:
        """Return the rows of the tables `sources` and `dropped`."""
        graph, assumed = self.graph, "train split" if self.graph.has_split else "all triples"
        sources = [
            {
                "source": source.name,
                "trained_on": "recorded" if source.recorded else assumed,
                "saw_types": source.saw_types,
                "baseline": self.baseline_of(source),
                "baseline_triples": int(source.links.sum()),
                "rows": len(source.vectors),
                "dim": source.vectors.dim,
                "entities_covered": int(source.covered.sum()),
            }
            for source in self.sources
        ]
        dropped = [
            class_columns(graph, experiment, code) | {"reason": reason}
            for experiment, code, reason in self.selection.dropped
        ]
        return {"sources": sources, "dropped": dropped}

    def experiment_row(self, classified: Sample, clustered: Sample) -> Row:
        experiment, classes = classified.experiment, self.graph.classes
        return {
            "name": experiment.name,
            "parent": None if experiment.parent is None else classes[experiment.parent],
            "level": experiment.level,
            "members": classified.population,
            "classified": len(classified.members),
            "clustered": len(clustered.members),
            "classes": [classes[code] for code in experiment.classes],
        }


def check_models(names: Sequence[str], time_limit: float | None) -> list[str]:
    """Return the distinct models in lower case, after checking that each can be trained."""
    models = list(dict.fromkeys(name.lower() for name in names))
    recipes = [EmbedSettings.checked({"model": name}).recipe for name in models if name != "svd"]
    if time_limit is not None and not recipes:
        raise InputError("--time-limit bounds the training of a --model other than svd. Drop it.")
    for recipe in recipes:
        require_extra(*recipe.needs, f"Training {recipe.title}")
    return models


def _read_sharing(sources: Sequence[Vectors | StrPath], ids: tuple[StrPath, ...]) -> list[Vectors]:
    """Read vectors with the same `ids`, which at least one of them must need."""
    read, refusals = [], []
    for source in sources:
        try:
            read.append(read_vectors(source, ids=tuple(map(Path, ids))))
        except UnusedOptionError as refusal:
            refusals.append(refusal)
            if len(refusals) == len(sources):
                raise
            read.append(read_vectors(source))
    return read


def read_named(given: VectorsArgument, ids: Sequence[StrPath] = ()) -> dict[str, Vectors]:
    """Read vectors and name them. Files with the same name are told apart by their folders.

    `ids` names the rows of all the files, or of each in turn.
    """
    if isinstance(given, Mapping):
        if GRAPH in given:
            raise InputError(f"The name {GRAPH!r} is the baselines'. Give those vectors another.")
        return {str(name): read_vectors(source) for name, source in given.items()}
    sources = [given] if isinstance(given, Vectors | str | PathLike) else list(given or ())
    if ids and (not sources or len(ids) not in (1, len(sources))) and len(sources) != 1:
        raise InputError("--ids names the rows of --vectors. Give it once, or once for each.")
    if len(ids) == len(sources) > 1:
        read = [read_vectors(source, ids=own) for source, own in zip(sources, ids, strict=True)]
    else:
        read = _read_sharing(sources, tuple(ids))
    names = [vectors.name for vectors in read]
    named: dict[str, Vectors] = {}
    for source, vectors, name in zip(sources, read, names, strict=True):
        if names.count(name) > 1 and not isinstance(source, Vectors):
            name = "/".join(Path(source).resolve().parts[-2:])
        named[_unique_name(name, named)] = vectors
    return named


def _unique_name(name: str, taken: Collection[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 3)))
    return next(each for each in candidates if each not in taken and each != GRAPH)


def _group_by_training_set(sources: list[AuditedVectors]) -> dict[str, list[AuditedVectors]]:
    """Give each distinct training set a baseline, named after its sources if there are several."""
    groups = defaultdict[bytes, list[AuditedVectors]](list)
    for source in sources:
        groups[np.packbits(source.links).tobytes()].append(source)
    if len(groups) == 1:
        return {GRAPH: sources}
    named: dict[str, list[AuditedVectors]] = {}
    for group in groups.values():
        name = f"{GRAPH} for {', '.join(source.name for source in group)}"
        named[_unique_name(name, [*named, *(source.name for source in sources)])] = group
    return named


def _common_entities(types: TypeTriples, sources: Sequence[AuditedVectors]) -> Bools:
    """Mark the entities that every source covers.

    An entity whose every triple is held out or states a type is left out. Only some trainers give
    it a vector, so it would make one model's sample depend on which others are audited.
    """
    graph, covered = types.graph, np.ones(len(types.graph.entities), dtype=bool)
    for number, source in enumerate(sources):
        if not (covered & source.covered).any():
            earlier = " and ".join(other.name for other in sources[:number])
            raise InputError(
                f"The vectors {source.name} and {earlier} have no entities in common: "
                f"{examples(source.vectors.ids)} against "
                f"{examples(graph.entities.take(np.flatnonzero(covered)))}. Audit each on its own."
            )
        covered &= source.covered
    untrained = entity_mask(graph, graph.linked_entities())
    heads, _, tails = types.training_links()
    untrained[heads] = untrained[tails] = False
    return covered & ~untrained if (covered & ~untrained).any() else covered
