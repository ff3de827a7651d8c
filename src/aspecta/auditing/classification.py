"""Every classifier and baseline on the same splits, and the verdicts that follow."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import precision_recall_curve

from aspecta.arrays import Bools, Floats
from aspecta.auditing import baselines
from aspecta.auditing.cells import Cell, Results, Task
from aspecta.auditing.classifiers import CLASSIFIERS, called
from aspecta.auditing.experiments import Sample
from aspecta.auditing.features import Features
from aspecta.auditing.intervals import figure
from aspecta.auditing.settings import AuditSettings
from aspecta.auditing.sources import Baseline, Source
from aspecta.metrics.agreement import kappa_interval
from aspecta.metrics.f1 import bootstrap_f1, with_interval
from aspecta.rows import Rows

Row = dict[str, Any]
BEATS, MATCHES, SHORT = "beats the graph", "matches the graph", "falls short"
SAW_TYPES = "ahead, but saw types"
"""Takes the place of BEATS for vectors that were trained on the answers."""
MARGIN = 0.02
"""A smaller difference in F1 is a match, however certain it is."""
RECALLS = np.linspace(0, 1, 51)
_COSTS = {"mlp": 300, "forest": 120, "knn": 15, "linear": 15}  # for each member


class Contest:
    """One experiment's sample and splits, and the cells that classify them."""

    def __init__(
        self,
        sample: Sample,
        sources: Sequence[Source],
        baselines: Sequence[Baseline],
        settings: AuditSettings,
    ) -> None:
        self.baseline_of = {source.name: b.name for b in baselines for source in b.sources}
        self.sample, self.sources, self.seed = sample, sources, settings.seed
        self.tests = sample.tests(settings.repeats, settings.seed)
        self.methods = [m for m in CLASSIFIERS if m == "linear" or m in settings.methods]

    def cells(self, features: Mapping[str, Features]) -> Iterator[Cell]:
        size = len(self.sample.members)
        for split in range(len(self.tests)):
            for baseline, own in features.items():
                draw = partial(self._baselines_task, own, split)
                yield Cell((self, baseline, split), _COSTS["linear"] * size, draw)
            for source in self.sources:
                for method in self.methods:
                    draw = partial(self._classifier_task, source, method, split)
                    yield Cell((self, source.name, method, split), _COSTS[method] * size, draw)

    def _classifier_task(self, source: Source, method: str, split: int) -> Task:
        points, seed = source.points(self.sample.members), (self.seed + split) % 2**32
        return partial(_classify, method, points, self.sample.truth, self.tests[split], seed)

    def _baselines_task(self, features: Features, split: int) -> Task:
        own, truth = features.among(self.sample.members), self.sample.truth
        return partial(_baselines, own.joined(), own.relations, truth, self.tests[split], self.seed)


def _classify(method: str, points: Rows, truth: Bools, test: Bools, seed: int) -> Bools:
    return CLASSIFIERS[method](points[~test].read(), truth[~test], points[test].read(), seed)


def _baselines(
    features: sparse.csr_array, relations: sparse.csr_array, truth: Bools, test: Bools, seed: int
) -> tuple[dict[str, Bools], Floats]:
    """The classes that each baseline gives the test members, and SDType's scores."""
    scores, cuts = baselines.linear(features[~test], truth[~test], features[test], seed)
    linear = called(scores - cuts)
    scores, cuts = baselines.sdtype(relations[~test], truth[~test], relations[test])
    # No guess that ignores the entity gets a higher F1 than "yes" to every class.
    chance = np.ones_like(linear)
    return {"linear": linear, "sdtype": called(scores - cuts), "chance": chance}, scores


class Outcome:
    """A contest's scores, from the results of its cells."""

    def __init__(self, contest: Contest, results: Results, saw_types: Collection[str]) -> None:
        self._baseline_of, self._saw_types = contest.baseline_of, saw_types
        self.sample, self.tests, self.seed = contest.sample, contest.tests, contest.seed
        self.sources, self.tested = contest.sources, np.sum(self.tests, axis=0)
        splits = range(len(self.tests))
        answers = {
            (source.name, method): [results[contest, source.name, method, each] for each in splits]
            for source in self.sources
            for method in contest.methods
        }
        self._sdtype = {}
        for name in dict.fromkeys(contest.baseline_of.values()):
            said, self._sdtype[name] = zip(
                *(results[contest, name, s] for s in splits), strict=True
            )
            answers |= {(name, method): [each[method] for each in said] for method in said[0]}
        counts = np.zeros((len(answers), *self.sample.truth.shape), np.int8)
        for count, found in zip(counts, answers.values(), strict=True):
            for test, classes in zip(self.tests, found, strict=True):
                count[test] += classes
        self._counts = dict(zip(answers, counts, strict=True))
        sides = [int(name in self._sdtype) for name, _ in answers]
        scores = bootstrap_f1(self.sample.truth, self.tested, counts, self.seed, sides)
        self._f1 = dict(zip(answers, scores, strict=True))

    def scores(self, column: int | None = None) -> Iterator[Row]:
        """The F1 of each source and method: for one class, or weighted over all."""
        for (source, method), f1 in self._f1.items():
            draws = f1.weighted if column is None else f1.by_class[:, column]
            yield {"source": source, "method": method, **figure("f1", with_interval(draws))}

    def verdicts(self, column: int) -> Iterator[Row]:
        """The linear probe against the linear baseline: a pair fixed before any score is seen."""
        for source in self.sources:
            baseline = self._baseline_of[source.name]
            graph = self._f1[baseline, "linear"].by_class[:, column]
            own = self._f1[source.name, "linear"].by_class[:, column]
            difference = with_interval(own - graph)
            yield {
                "source": source.name,
                "baseline": baseline,
                "verdict": verdict(*difference, saw_types=source.name in self._saw_types),
                "at_chance": self._at_chance(source.name, column),
                "f1": own[0],
                "graph_f1": graph[0],
                "chance_f1": self._f1[baseline, "chance"].by_class[0, column],
                **figure("difference", difference),
            }

    def _at_chance(self, source: str, column: int) -> bool | None:
        """Whether κ's interval reaches 0. F1 cannot say: it is high for any common class."""
        rows = self.tested > 0
        yes = self.sample.truth[rows, column]
        said = self._counts[source, "linear"][rows, column] / self.tested[rows]
        table = np.array([said @ yes, said @ ~yes, (1 - said) @ yes, (1 - said) @ ~yes])
        low = kappa_interval(table.round().astype(int)[:, None], self.seed)[0, 0]
        return None if np.isnan(low) else bool(low <= 0)

    def curve(self, column: int) -> Iterator[Row]:
        """SDType on the test members: the best precision at each recall or above."""
        truth = np.concatenate([self.sample.truth[test, column] for test in self.tests])
        for baseline, splits in self._sdtype.items() if truth.any() else ():
            precision, recall, _ = precision_recall_curve(truth, np.concatenate(splits)[:, column])
            for wanted in RECALLS:
                best = precision[:-1][recall[:-1] >= wanted].max()
                yield {"baseline": baseline, "recall": wanted, "precision": best}


def verdict(difference: float, low: float, high: float, saw_types: bool = False) -> str | None:
    if np.isnan(difference):
        return None
    if low > 0 and difference >= MARGIN:
        return SAW_TYPES if saw_types else BEATS
    return SHORT if high < 0 and difference <= -MARGIN else MATCHES
