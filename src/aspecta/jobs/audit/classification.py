"""Runs every classifier and baseline on the same splits, and draws the verdicts."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.metrics import precision_recall_curve

from aspecta.compute.arrays import Bools, Floats
from aspecta.compute.rows import Rows
from aspecta.jobs.audit import baselines
from aspecta.jobs.audit.classifiers import CLASSIFIERS, Classifier
from aspecta.jobs.audit.experiments import Sample, class_columns
from aspecta.jobs.audit.features import Features
from aspecta.jobs.audit.inputs import Inputs
from aspecta.jobs.audit.scheduling import Results, Task
from aspecta.jobs.audit.tables import BEATS, MATCHES, SAW_TYPES, SHORT, Row
from aspecta.stats.agreement import kappa_interval
from aspecta.stats.f1 import bootstrap_f1
from aspecta.stats.intervals import percentile_interval, with_ends

MARGIN = 0.02
"""A smaller difference in F1 is a match, however certain it is."""
_RECALLS = np.linspace(0, 1, 51)
_MOST_RELATIONS = 24
_COSTS = {"mlp": 300, "forest": 120, "knn": 15, "linear": 15, "sdtype": 1, "chance": 0}  # a member


class Classification:
    """The classification of one sample: its tasks, and the rows that their results give."""

    def __init__(self, sample: Sample, inputs: Inputs, features: Mapping[str, Features]) -> None:
        self.sample, self.inputs, self.seed = sample, inputs, inputs.settings.seed
        self.tests = sample.test_masks(inputs.settings.repeats, self.seed)
        self.tested = np.sum(self.tests, axis=0)
        self.tasks: dict[tuple[str, str], list[Task]] = {}
        """For each source and method, one task a split."""
        for source in inputs.sources:
            for method, classifier in CLASSIFIERS.items():
                if method in ("linear", *inputs.settings.methods):
                    self._add(source.name, method, classifier, source.points(sample.members))
        self.relations = {}
        for name, whole in features.items():
            own = whole.among(sample.members)
            self.relations[name] = own.relations
            self._add(name, "linear", baselines.linear, own.joined())
            self._add(name, "sdtype", baselines.sdtype, own.relations)
            self._add(name, "chance", baselines.chance, own.relations[:, :0])

    def _add(
        self, source: str, method: str, classifier: Classifier, points: Rows | sparse.csr_array
    ) -> None:
        work = partial(_classify, classifier, points, self.sample.truth)
        step = isinstance(points, Rows)  # classifiers of vectors get a new seed for each split
        self.tasks[source, method] = [
            Task(_COSTS[method] * len(test), partial(work, test, (self.seed + step * n) % 2**32))
            for n, test in enumerate(self.tests)
        ]

    def rows(self, results: Results) -> Iterator[tuple[str, Row]]:
        """Yield the experiment's rows, each with the name of its table."""
        sample, experiment = self.sample, self.sample.experiment
        counts = np.zeros((len(self.tasks), *sample.truth.shape), np.int8)
        for count, tasks in zip(counts, self.tasks.values(), strict=True):
            for test, task in zip(self.tests, tasks, strict=True):
                count[test] += results[task]
        sides = [int(source in self.relations) for source, _ in self.tasks]
        scores = bootstrap_f1(sample.truth, self.tested, counts, self.seed, sides)
        for key, f1 in zip(self.tasks, scores, strict=True):
            yield "classification", {"experiment": experiment.name} | _score_row(key, f1.weighted)

        sdtype_scores = {name: self._sdtype_scores(own) for name, own in self.relations.items()}
        shares = {name: self._relation_shares(own) for name, own in self.relations.items()}
        for column in np.argsort(-sample.sizes, kind="stable").tolist():
            about = class_columns(self.inputs.graph, experiment.name, experiment.classes[column])
            about["members"] = int(sample.sizes[column])
            draws = {k: f1.by_class[:, column] for k, f1 in zip(self.tasks, scores, strict=True)}
            given = dict(zip(self.tasks, counts[:, :, column], strict=True))
            truth = np.concatenate([sample.truth[test, column] for test in self.tests])
            yield "classes", about
            yield from (("class_scores", about | _score_row(*each)) for each in draws.items())
            yield from (("verdicts", about | row) for row in self._verdicts(column, draws, given))
            for name in self.relations:
                own = about | {"baseline": name}
                for row in _precision_curve(truth, sdtype_scores[name][:, column]):
                    yield "sdtype_curves", own | row
                for row, share in shares[name]:
                    yield "relations", own | row | {"share": min(share[column], 1.0)}

    def _verdicts(
        self,
        column: int,
        draws: Mapping[tuple[str, str], Floats],
        given: Mapping[tuple[str, str], Floats],
    ) -> Iterator[Row]:
        """Compare each linear probe with its linear baseline, a pair that is fixed in advance."""
        for source in self.inputs.sources:
            baseline = self.inputs.baseline_of(source)
            own, graph = draws[source.name, "linear"], draws[baseline, "linear"]
            difference = percentile_interval(own - graph)
            at_chance = self._at_chance(column, given[source.name, "linear"])
            yield {
                "source": source.name,
                "baseline": baseline,
                "verdict": verdict(*difference, source.saw_types != "no", bool(at_chance)),
                "at_chance": at_chance,
                "f1": own[0],
                "graph_f1": graph[0],
                "chance_f1": draws[baseline, "chance"][0],
                **with_ends("difference", difference),
            }

    def _at_chance(self, column: int, given: Floats) -> bool | None:
        """Say whether κ's interval reaches 0. F1 cannot tell: it is high for any common class."""
        rows = self.tested > 0
        yes, said = self.sample.truth[rows, column], given[rows] / self.tested[rows]
        table = np.array([said @ yes, said @ ~yes, (1 - said) @ yes, (1 - said) @ ~yes])
        low = kappa_interval(table.round().astype(int)[:, None], self.seed)[0, 0]
        return None if np.isnan(low) else bool(low <= 0)

    def _sdtype_scores(self, relations: sparse.csr_array) -> Floats:
        truth, score = self.sample.truth, baselines.sdtype_scores
        return np.concatenate([score(relations[~t], truth[~t], relations[t]) for t in self.tests])

    def _relation_shares(self, relations: sparse.csr_array) -> list[tuple[Row, Floats]]:
        """Return the commonest relations, each with the share of every class that has it."""
        graph, truth, width = self.inputs.graph, self.sample.truth, relations.shape[1] // 2
        shares = relations.T @ (truth / truth.sum(axis=0))
        top = np.argsort(-shares.max(axis=1), kind="stable")[:_MOST_RELATIONS]
        top = top[shares[top].any(axis=1)]
        # Outgoing first; within each direction, grouped by the class that has them most.
        found = []
        for feature in top[np.lexsort((shares[top].argmax(axis=1), top >= width))].tolist():
            incoming, code = divmod(feature, width)
            row = {"relation": graph.relations[code], "relation_label": graph.relation_labels[code]}
            found.append((row | {"direction": "in" if incoming else "out"}, shares[feature]))
        return found


def verdict(
    difference: float, low: float, high: float, saw_types: bool = False, at_chance: bool = False
) -> str | None:
    """Put into words the vectors' lead in F1 over the graph, given its interval."""
    if np.isnan(difference):
        return None
    if low > 0 and difference >= MARGIN and not at_chance:
        return SAW_TYPES if saw_types else BEATS
    return SHORT if high < 0 and difference <= -MARGIN else MATCHES


def _classify(
    classifier: Classifier, points: Rows | sparse.csr_array, truth: Bools, test: Bools, seed: int
) -> Bools:
    if isinstance(points, Rows):
        return classifier(points[~test].read(), truth[~test], points[test].read(), seed)
    return classifier(points[~test], truth[~test], points[test], seed)


def _score_row(key: tuple[str, str], draws: Floats) -> Row:
    return {"source": key[0], "method": key[1], **with_ends("f1", percentile_interval(draws))}


def _precision_curve(truth: Bools, scores: Floats) -> Iterator[Row]:
    """Yield the best precision at each recall or above."""
    if truth.any():
        precision, recall, _ = precision_recall_curve(truth, scores)
        for wanted in _RECALLS:
            yield {"recall": wanted, "precision": precision[:-1][recall[:-1] >= wanted].max()}
