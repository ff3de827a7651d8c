"""Experiments: sets of classes to tell apart, and the samples and splits that they run on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from aspecta.base.errors import InputError
from aspecta.base.folders import StrPath
from aspecta.base.settings import Settings
from aspecta.compute.arrays import Bools, Ints, distinct
from aspecta.data.graph import Graph
from aspecta.stats import sampling

ALONE = "no other class to tell it from"


class Experiment(NamedTuple):
    name: str
    classes: tuple[int, ...]
    level: int = 1
    parent: int | None = None


class DroppedClass(NamedTuple):
    experiment: str | None
    code: int
    reason: str


class ClassSelection(NamedTuple):
    """The experiments that will run, and the classes that were left out of them."""

    experiments: list[Experiment]
    dropped: list[DroppedClass]
    lone: Sequence[int] = ()
    """Where no experiment can run: the usable classes, which have no other to be told from."""


class _Entry(Settings):
    name: str = Field(min_length=1)
    classes: list[str] = Field(min_length=1)
    level: int = Field(default=1, ge=1)


class _File(Settings):
    experiment: list[_Entry] = Field(min_length=1)


def named_experiments(graph: Graph, classes: list[str], path: StrPath | None) -> list[Experiment]:
    """Return the one experiment of these classes, or those in an experiments file, or none."""
    if classes and path is not None:
        raise InputError("Give --classes or --experiments, not both.")
    if classes:
        codes = _codes(graph, classes)
        labels = graph.class_labels.gather(list(codes[:3])).to_list()
        return [Experiment(", ".join(labels) + ", …" * (len(codes) > len(labels)), codes)]
    experiments: dict[str, Experiment] = {}
    for entry in [] if path is None else _File.from_toml(path).experiment:
        if entry.name in experiments:
            raise InputError(f"{path}: two experiments are named {entry.name!r}. Rename one.")
        try:
            codes = _codes(graph, entry.classes)
        except InputError as error:
            raise InputError(f"{path}: experiment {entry.name!r}: {error}") from None
        experiments[entry.name] = Experiment(entry.name, codes, entry.level)
    return list(experiments.values())


def _codes(graph: Graph, classes: Sequence[str]) -> tuple[int, ...]:
    """Return sorted codes, so that no result depends on the order in which classes were named."""
    if not len(graph.types):
        raise InputError(
            f"The graph {graph.name} has no types. Give a table of entity and class with --types, "
            "or name no classes to run only the checks that need none."
        )
    return tuple(sorted({graph.code("class", name) for name in classes}))


def class_columns(graph: Graph, experiment: str | None, code: int) -> dict[str, Any]:
    """Return the columns that describe a class in a table."""
    names = {"class": graph.classes[code], "label": graph.class_labels[code]}
    return {"experiment": experiment, **names, "members": int(graph.class_sizes[code])}


def too_small(size: int, min_size: int) -> str:
    return f"too small: {size:,} of the {min_size:,} members with vectors that it needs"


def without_small_classes(
    graph: Graph, experiments: list[Experiment], covered: Bools, min_size: int
) -> ClassSelection:
    """Drop the small classes of named experiments, of which at least one class must be left."""
    sizes = graph.class_sizes_among(covered).tolist()
    kept, dropped, lone = [], [], list[int]()
    for experiment in experiments:
        name = experiment.name
        large = tuple(code for code in experiment.classes if sizes[code] >= min_size)
        small = [code for code in experiment.classes if code not in large]
        dropped += [DroppedClass(name, code, too_small(sizes[code], min_size)) for code in small]
        if len(large) > 1:
            kept.append(Experiment(name, large, experiment.level))
        else:
            lone += [code for code in large if code not in lone]
            dropped += [DroppedClass(name, code, ALONE) for code in large]
    if not kept and not lone:
        counts = ", ".join(
            f"{graph.class_labels[code]} has {sizes[code]:,}" for code in experiments[0].classes
        )
        raise InputError(
            f"No usable class: each needs {min_size} members with vectors, and "
            f"{counts}. Name larger classes, or lower --min-size."
        )
    if kept:
        return ClassSelection(kept, dropped)
    return ClassSelection([], [each for each in dropped if each.code not in lone], lone)


@dataclass(frozen=True, eq=False)
class Sample:
    """The members that an experiment runs on."""

    experiment: Experiment
    members: Ints
    """Sorted entity codes."""
    truth: Bools
    """Members × classes."""
    sizes: Ints
    """The size of each class, before any sampling."""
    population: int
    """How many members there are, before any sampling."""

    @classmethod
    def of(
        cls,
        graph: Graph,
        experiment: Experiment,
        covered: Bools,
        size: int,
        per_class: int,
        seed: int,
    ) -> Sample:
        """Draw `size` covered members, and top them up so that every class keeps `per_class`."""
        groups = [members[covered[members]] for members in map(graph.members, experiment.classes)]
        members = distinct(np.concatenate(groups))
        population = len(members)
        if population > size:
            shuffled = sampling.shuffled(members, seed)
            rank = np.empty(len(covered), members.dtype)
            rank[shuffled] = np.arange(population)
            rare = [shuffled[np.sort(rank[group])[:per_class]] for group in groups]
            members = distinct(np.concatenate([shuffled[:size], *rare]))
        truth = np.column_stack([np.isin(members, group) for group in groups])
        return cls(experiment, members, truth, np.array(list(map(len, groups))), population)

    def smallest_classes(self) -> Ints:
        """Return each member's smallest class, which says the most about it."""
        order = np.argsort(self.sizes, kind="stable")
        return order[self.truth[:, order].argmax(axis=1)]

    def test_masks(self, repeats: int, seed: int) -> list[Bools]:
        """Mark each split's test members: one of five folds, stratified by smallest class."""
        rng = np.random.default_rng(seed)
        strata, tests = self.smallest_classes(), list[Bools]()
        while len(tests) < repeats:
            folds = sampling.stratified_folds(strata, rng)
            tests += [folds == fold for fold in range(sampling.FOLDS)]
        return tests[:repeats]
