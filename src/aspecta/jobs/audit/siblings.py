"""The default experiments: sets of siblings, level by level down the hierarchy.

Real hierarchies have chains, twins and several parents, and flat types have no hierarchy at all.
So membership decides too: a class that lies inside a sibling moves down to be its child.
Of a chain of classes with the same members, the most specific stands for all. A class that holds
nearly all members of its set gives way to its children, unless that leaves no experiment.
"""

from collections import defaultdict, deque

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from aspecta.compute.arrays import Bools
from aspecta.data.graph import Graph
from aspecta.jobs.audit.experiments import (
    ALONE,
    ClassSelection,
    DroppedClass,
    Experiment,
    too_small,
)
from aspecta.jobs.audit.settings import AuditSettings

MOST_CLASSES = 20
_INSIDE = 0.9  # a class with this share of its members in another lies inside it
_SKEW = 0.9  # no class may hold more of its experiment's members
_TOP = "top level"


def sibling_experiments(graph: Graph, covered: Bools, settings: AuditSettings) -> ClassSelection:
    """Select the first `max_experiments` sets, and say why each other class is in none."""
    if not len(graph.types) or not settings.max_experiments:
        return ClassSelection([], [])
    # Skewed sets are better than none.
    for skew in (_SKEW, 1 - 1e-12):
        walk = _HierarchyWalk(graph, covered, settings.min_size, skew)
        if found := walk.experiments():
            break
    kept = found[: settings.max_experiments]
    for experiment in found[len(kept) :]:
        beyond = f"beyond the first {len(kept)} experiments; raise --max-experiments"
        walk.reasons |= dict.fromkeys(experiment.classes, (experiment.name, beyond))
    audited = {code for experiment in kept for code in experiment.classes}
    dropped = []
    for code in np.flatnonzero(graph.class_sizes).tolist():
        if walk.sizes[code] < settings.min_size:
            dropped.append(DroppedClass(None, code, too_small(walk.sizes[code], settings.min_size)))
        elif code not in audited:
            name, reason = walk.reasons.get(code, (None, ALONE))
            dropped.append(DroppedClass(name, code, reason))
    largest = sorted(walk.placed, key=lambda code: (-walk.sizes[code], code))[:1]
    return ClassSelection(kept, dropped, () if kept else largest)


def _roots(graph: Graph) -> list[int]:
    """Return the classes with no parent. A cycle with no parent outside it counts as one class."""
    child, parent = graph.subclass.T
    edges = sparse.csr_array((np.ones(len(child)), (child, parent)), (len(graph.classes),) * 2)
    _, cycle = connected_components(edges, connection="strong")
    cycles, first = np.unique(cycle, return_index=True)
    return first[~np.isin(cycles, cycle[child[cycle[child] != cycle[parent]]])].tolist()


class _HierarchyWalk:
    """Goes down the hierarchy, collecting sets of siblings and the reasons for dropping classes."""

    def __init__(self, graph: Graph, covered: Bools, min_size: int, skew: float) -> None:
        self.labels, self.skew = graph.class_labels, skew
        self.graph, self.covered = graph, covered
        sizes = graph.class_sizes_among(covered)
        self.sizes: list[int] = sizes.tolist()
        self.roots = {code for code in _roots(graph) if self.sizes[code] >= min_size}
        self.children: dict[int, set[int]] = defaultdict(set)
        for child, parent in graph.subclass[sizes[graph.subclass[:, 0]] >= min_size].tolist():
            self.children[parent].add(child)
        self._columns = np.empty(len(covered), np.int64)
        self.reasons: dict[int, tuple[str | None, str]] = {}
        self.placed: set[int] = set()

    def experiments(self) -> list[Experiment]:
        found, names = list[Experiment](), set[str]()
        waiting = deque[tuple[int | None, int, set[int]]]([(None, 1, self.roots)])
        while waiting:
            parent, level, candidates = waiting.popleft()
            name = _TOP if parent is None else self.labels[parent]
            if parent is not None and name in names:
                name = f"{name} ({self.graph.classes[parent]})"
            classes = self._siblings(candidates, name)
            if len(classes) > 1:
                found.append(Experiment(name, tuple(sorted(classes[:MOST_CLASSES])), level, parent))
                names.add(name)
            for code in classes[MOST_CLASSES:]:
                self.reasons[code] = (name, f"not among the {MOST_CLASSES} largest siblings")
            self.placed.update(classes)
            deeper = level + (len(classes) > 1)
            waiting += [(code, deeper, self.children[code]) for code in classes]
        return sorted(found, key=lambda e: (e.level, -sum(self.sizes[c] for c in e.classes)))

    def _siblings(self, candidates: set[int], name: str) -> list[int]:
        """Return the siblings, largest first. One that dominates gives way to its own children."""
        while True:
            classes = self._outermost(
                {self._most_specific(code) for code in candidates - self.placed}
            )
            if not classes:
                return []
            largest = classes[0]
            share = self.sizes[largest] / np.count_nonzero(self._members(classes).sum(axis=0))
            if share <= self.skew:
                return classes
            if len(classes) > 1:
                self.reasons[largest] = (name, f"too skewed: it holds {share:.0%} of the members")
            self.placed.add(largest)
            candidates = {*classes[1:], *self.children[largest]}

    def _most_specific(self, code: int) -> int:
        """Return the last of a chain of classes with the same members: "person", not "organism"."""
        chain, last = set[int](), code
        while True:
            chain.add(last)
            twins = [c for c in self.children[last] - chain if self.sizes[c] == self.sizes[code]]
            if not twins:
                break
            last = min(twins)
        for twin in chain - {last}:
            self.reasons[twin] = (None, f"the same members as {self.labels[last]}")
            self.children[last] |= self.children[twin] - chain
        return last

    def _outermost(self, candidates: set[int]) -> list[int]:
        """Return the candidates that lie inside no larger one. The others become its children."""
        codes = sorted(candidates - self.placed, key=lambda code: (-self.sizes[code], code))
        if len(codes) < 2:
            return codes
        members = self._members(codes)
        shared = (members @ members.T).tocsr()
        outer = np.zeros(len(codes), dtype=bool)
        for row, code in enumerate(codes):
            span = slice(*shared.indptr[row : row + 2])
            around = shared.indices[span][shared.data[span] >= _INSIDE * self.sizes[code]]
            if outer[around].any():
                self.children[codes[around[outer[around]].max()]].add(code)
            else:
                outer[row] = True
        return [code for code, is_outer in zip(codes, outer, strict=True) if is_outer]

    def _members(self, codes: list[int]) -> sparse.csr_array:
        """Return a matrix of classes × their members, with no column for any other entity."""
        entities = np.concatenate([self.graph.members(code) for code in codes])
        entities = entities[self.covered[entities]]
        # An entity of several classes keeps one of its numbers, which is then its column in all.
        self._columns[entities] = np.arange(len(entities))
        starts = np.cumsum([0, *(self.sizes[code] for code in codes)])
        cells = np.ones(len(entities), np.int32), self._columns[entities], starts
        return sparse.csr_array(cells, shape=(len(codes), len(entities)))
