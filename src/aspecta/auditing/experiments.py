"""Experiments: sets of classes to tell apart, and the samples and splits that they run on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from aspecta.arrays import Bools, Ints, distinct
from aspecta.errors import InputError
from aspecta.folders import StrPath
from aspecta.graph import Graph
from aspecta.settings import Settings

FOLDS = 5


@dataclass(frozen=True)
class Experiment:
    name: str
    classes: tuple[int, ...]
    level: int = 1
    parent: int | None = None


@dataclass(frozen=True)
class Dropped:
    experiment: str
    code: int
    reason: str


Plan = tuple[list[Experiment], list[Dropped]]


class _Entry(Settings):
    name: str = Field(min_length=1)
    classes: list[str]
    level: int = Field(default=1, ge=1)


class _File(Settings):
    experiment: list[_Entry] = Field(min_length=1)


def named_experiment(graph: Graph, classes: Sequence[str]) -> Experiment:
    codes = _codes(graph, classes)
    labels = graph.class_labels.gather(list(codes[:3])).to_list()
    return Experiment(", ".join(labels) + ", …" * (len(codes) > len(labels)), codes)


def read_experiments(graph: Graph, path: StrPath) -> list[Experiment]:
    experiments: dict[str, Experiment] = {}
    for entry in _File.from_toml(path).experiment:
        if entry.name in experiments:
            raise InputError(f"{path}: two experiments are named {entry.name!r}. Rename one.")
        try:
            codes = _codes(graph, entry.classes)
        except InputError as error:
            raise InputError(f"{path}: experiment {entry.name!r}: {error}") from None
        experiments[entry.name] = Experiment(entry.name, codes, entry.level)
    return list(experiments.values())


def _codes(graph: Graph, classes: Sequence[str]) -> tuple[int, ...]:
    """Sorted, so that no result depends on the order in which classes were named."""
    if not len(graph.types):
        raise InputError(
            f"The graph {graph.name} has no types. Give a table of entity and class with --types, "
            "or name no classes to run only the checks that need none."
        )
    codes = tuple(sorted({graph.code("class", name) for name in classes}))
    if len(codes) < 2:
        raise InputError(
            "An experiment needs at least two different classes. `aspecta profile` lists them."
        )
    return codes


def too_small(size: int, min_size: int) -> str:
    return f"too small: {size:,} of the {min_size:,} members with vectors that it needs"


def usable(graph: Graph, experiments: list[Experiment], covered: Bools, min_size: int) -> Plan:
    """The named experiments without their small classes. At least one must keep two."""
    sizes = graph.class_sizes_among(covered).tolist()
    kept, dropped = [], []
    for experiment in experiments:
        name = experiment.name
        large = tuple(code for code in experiment.classes if sizes[code] >= min_size)
        small = [code for code in experiment.classes if code not in large]
        dropped += [Dropped(name, code, too_small(sizes[code], min_size)) for code in small]
        if len(large) > 1:
            kept.append(Experiment(name, large, experiment.level))
        else:
            dropped += [Dropped(name, code, "no other class is left") for code in large]
    if not kept:
        counts = ", ".join(
            f"{graph.class_labels[code]} has {sizes[code]:,}" for code in experiments[0].classes
        )
        raise InputError(
            f"Fewer than two usable classes: each needs {min_size} members with vectors, and "
            f"{counts}. Name larger classes, or lower --min-size."
        )
    return kept, dropped


@dataclass(frozen=True, eq=False)
class Sample:
    """The members that an experiment runs on."""

    members: Ints
    """Sorted entity codes."""
    truth: Bools
    """Members × classes."""
    sizes: Ints
    """Of each class, before any sampling."""
    population: int
    """How many members there are, before any sampling."""

    @classmethod
    def of(
        cls, graph: Graph, classes: Sequence[int], covered: Bools, size: int, each: int, seed: int
    ) -> "Sample":
        """A random `size` of the covered members, topped up so that every class keeps `each`."""
        groups = [members[covered[members]] for members in map(graph.members, classes)]
        members = distinct(np.concatenate(groups))
        population = len(members)
        if population > size:
            shuffled = np.random.default_rng(seed).permutation(members)
            turn = np.empty(len(covered), members.dtype)
            turn[shuffled] = np.arange(population)
            rare = [shuffled[np.sort(turn[group])[:each]] for group in groups]
            members = distinct(np.concatenate([shuffled[:size], *rare]))
        truth = np.column_stack([np.isin(members, group) for group in groups])
        return cls(members, truth, np.array([len(group) for group in groups]), population)

    def rarest(self) -> Ints:
        """One class for each member: its smallest, which says the most about it."""
        order = np.argsort(self.sizes, kind="stable")
        return order[self.truth[:, order].argmax(axis=1)]

    def tests(self, repeats: int, seed: int) -> list[Bools]:
        """The test members of each split: one fold of five, with a fifth of each rarest class."""
        rng = np.random.default_rng(seed)
        rarest, tests = self.rarest(), list[Bools]()
        while len(tests) < repeats:
            folds = np.argsort(np.lexsort((rng.random(len(rarest)), rarest))) % FOLDS
            tests += [folds == fold for fold in range(FOLDS)]
        return tests[:repeats]
