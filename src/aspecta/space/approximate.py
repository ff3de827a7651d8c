"""An approximate index of a space: USearch's graph proposes candidates for an exact ranking."""

import threading
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from aspecta.base.errors import InputError, require_extra
from aspecta.base.notes import progress
from aspecta.compute.arrays import Floats, Ints, row_blocks
from aspecta.space.distance import Metric
from aspecta.stats import sampling
from aspecta.stats.intervals import wilson_interval

K = 10
"""Recall is measured on this many neighbours."""
_BREADTHS = (32, 64, 128, 256, 512, 1024, 2048)
_AIM = 0.98
_TUNING, _TESTED = 100, 400
_ADDED_AT_ONCE = 4096  # between two steps of the progress bar, and two chances for Ctrl-C


@dataclass(frozen=True)
class Figures:
    """What is known of an index's quality."""

    recall: float
    """The share of the ten nearest members that it finds."""
    recall_interval: list[float]
    queries: int
    """How many members that was measured on."""
    candidates: int
    """How many a search ranks exactly; chosen on other members."""

    def __str__(self) -> str:
        low, high = self.recall_interval
        return (
            f"The index finds {self.recall:.1%} of the ten nearest ({low:.1%} to {high:.1%}), "
            f"measured against exact search for {self.queries:,} members."
        )


@dataclass(frozen=True, eq=False)
class Contents:
    graph: Any
    """A USearch index, whose keys are the members' positions."""
    figures: Figures
    fingerprint: int


class Index:
    """The index of one space under its default weights. A saved one is read when first used."""

    def __init__(self, read: Callable[[], Contents]) -> None:
        self._read = read
        self._contents: Contents | None = None
        self._lock = threading.Lock()  # a USearch search uses scratch space of the index's own

    @property
    def figures(self) -> Figures:
        return self._opened().figures

    def checked(self, metric: Metric) -> Contents:
        """The contents, once they are seen to be of this metric's space."""
        contents = self._opened()
        if contents.fingerprint != _fingerprint(metric):
            raise InputError(
                "The index was built for another space. Build it again with `aspecta index`."
            )
        return contents

    def nearest(self, metric: Metric, row: int, k: int) -> Ints:
        """As `Metric.nearest` under the default weights, but a member may be missed."""
        contents = self.checked(metric)
        metric.reader.start_search()
        # The search widens with k, or it would find a smaller share of many neighbours.
        breadth = max(contents.figures.candidates, 2 * k)
        with self._lock:
            return _Search(metric, contents.graph).nearest(row, k, breadth)

    def __reduce__(self) -> tuple[Any, ...]:
        contents = self._opened()
        graph = contents.graph
        return _restored, (graph.ndim, bytes(graph.save()), contents.figures, contents.fingerprint)

    def _opened(self) -> Contents:
        with self._lock:
            if self._contents is None:
                self._contents = self._read()
            return self._contents


def _restored(ndim: int, saved: bytes, figures: Figures, fingerprint: int) -> Index:
    graph = new_graph(ndim=ndim)
    graph.load(saved)
    return Index(partial(Contents, graph, figures, fingerprint))


def new_graph(**settings: Any) -> Any:
    require_extra("usearch", "index", "An approximate index")
    from usearch.index import Index as Graph

    # Half precision is enough to propose candidates. Nothing is ever looked up by its key.
    return Graph(metric="l2sq", dtype="f16", enable_key_lookups=False, **settings)


def build(metric: Metric, seed: int) -> Index:
    """Index all members, choose the breadth of a search on some, and measure it on others."""
    members = len(metric.coordinates)
    graph = new_graph(ndim=np.count_nonzero(metric.default_weights))
    search = _Search(metric, graph)
    with progress("Building the index", members) as advance:
        for part in row_blocks(members, _ADDED_AT_ONCE):
            rows = np.arange(part.start, min(part.stop, members))
            graph.add(rows, search.points(rows))
            advance(len(rows))

    drawn = sampling.shuffled(members, seed, _TUNING + _TESTED)
    with progress("Measuring its recall", len(drawn)) as advance:
        reach = {}
        for row in drawn.tolist():
            reach[row] = search.squared(row, metric.nearest(row, metric.default_weights, K))
            advance(1)

    def recall(queries: Ints, breadth: int) -> float:
        # By distance, since a member that ties with the tenth is as good as the tenth.
        hits = (
            np.sum(search.squared(row, search.nearest(row, K, breadth)) <= reach[row][-1])
            / len(reach[row])
            for row in queries.tolist()
        )
        return float(sum(hits) / len(queries))

    tuning, tested = np.split(drawn, [max(1, len(drawn) * _TUNING // (_TUNING + _TESTED))])
    breadth = next((b for b in _BREADTHS[:-1] if recall(tuning, b) >= _AIM), _BREADTHS[-1])
    measured = recall(tested, breadth)
    # A query counts as one trial, since its ten neighbours are not independent.
    figures = Figures(measured, wilson_interval(measured, len(tested)), len(tested), breadth)
    contents = Contents(graph, figures, _fingerprint(metric))
    return Index(lambda: contents)


@dataclass(frozen=True, eq=False)
class _Search:
    metric: Metric
    graph: Any

    def points(self, rows: Ints) -> Floats:
        """These members, placed so that plain distances are in proportion to weighted ones."""
        weights = self.metric.default_weights
        used = np.flatnonzero(weights)
        scaled = self.metric.rows(rows)[:, used] * np.sqrt(weights[used] / weights.max())
        return np.ascontiguousarray(scaled, dtype=np.float32)

    def nearest(self, row: int, k: int, breadth: int) -> Ints:
        self.graph.expansion_search = breadth = min(breadth + 1, len(self.metric.coordinates))
        found = self.graph.search(self.points(np.array([row]))[0], breadth, threads=1).keys
        others = np.sort(found[found != row]).astype(np.int64)
        return others[np.argsort(self.squared(row, others), kind="stable")[:k]]

    def squared(self, row: int, others: Ints) -> Floats:
        point = self.metric.rows(np.array([row]))[0]
        return self.metric.contributions(point, others, self.metric.default_weights).sum(axis=1)


def _fingerprint(metric: Metric) -> int:
    """Of what the index depends on: the members' number and coordinates, and the axes' quality."""
    about = metric.axes.select("kappa", "at_chance", "positives", "negatives").rows()
    start = zlib.crc32(repr((metric.coordinates.shape, about)).encode())
    return zlib.crc32(metric.sample.tobytes(), start)
