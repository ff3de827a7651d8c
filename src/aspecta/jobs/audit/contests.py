"""What models are compared on: the same members, classes, trained facts and hidden facts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from aspecta.aspects.facts import edges, entity_mask
from aspecta.aspects.labelling import Labelling
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints, found_in
from aspecta.compute.rows import Rows
from aspecta.data.links import unordered_ends
from aspecta.jobs.audit.experiments import Sample
from aspecta.jobs.audit.inputs import Inputs
from aspecta.jobs.audit.scheduling import Results, Task
from aspecta.jobs.audit.tables import CLASSES, INFERRED, STORED, Row
from aspecta.probes.linear import ridge
from aspecta.probes.problem import signs
from aspecta.stats import sampling
from aspecta.stats.paired import PairedAucs

FEWEST = 5
"""The members that each side of a class or an aspect needs to be compared."""
_COST = 60  # for each member


@dataclass(frozen=True, eq=False)
class Question:
    """One class or aspect, and the members that must be ranked above and below each other."""

    about: Row
    column: int
    positive: Bools
    negative: Bools


class Contest:
    """Every source learns the same labels of the same members, and answers the same questions."""

    def __init__(
        self, inputs: Inputs, members: Ints, labels: Ints, questions: Sequence[Question]
    ) -> None:
        self.members, self.labels = members, labels
        self.questions = [q for q in questions if min(q.positive.sum(), q.negative.sum()) >= FEWEST]
        work = partial(cross_fitted_scores, labels=labels, seed=inputs.settings.seed)
        self.tasks = [
            Task(_COST * len(members), partial(work, source.points(members)))
            for source in (inputs.sources if self.questions else ())
        ]

    def answers(self, results: Results) -> Iterator[tuple[Row, PairedAucs]]:
        for question in self.questions:
            rows, column = question.positive | question.negative, question.column
            scores = np.array([results[task][rows, column] for task in self.tasks])
            positives, negatives = int(question.positive.sum()), int(question.negative.sum())
            learnt = [np.sum(self.labels[:, column] == side) for side in (1, 0)]
            overlap = max(positives / learnt[0], negatives / learnt[1])
            aucs = PairedAucs.of(scores, question.positive[rows], self.members[rows], overlap)
            yield question.about | {"positives": positives, "negatives": negatives}, aucs


def contests(
    inputs: Inputs, samples: Sequence[Sample], labellings: Sequence[Labelling]
) -> list[Contest]:
    """Make a contest for each experiment and each class's aspects, if there are several sources."""
    if len(inputs.sources) < 2:
        return []
    return [
        *(_of_classes(inputs, sample) for sample in samples),
        *(_of_aspects(inputs, labelling) for labelling in labellings),
    ]


def cross_fitted_scores(points: Rows, labels: Ints, seed: int) -> Floats:
    """Score each member by a ridge regression, penalty included, from the other folds' members.

    All dimensions get one scale, so a rotated copy of the vectors gets the same scores. An unknown
    label counts as the mean of the known ones, which lets all columns share one solve.
    """
    vectors, scores = points.read(), np.zeros(labels.shape, np.float32)
    vectors = vectors - vectors.mean(axis=0, dtype=np.float64)
    vectors = (vectors / (vectors.std() or 1)).astype(np.float32)
    folds = sampling.folds(len(vectors), seed)
    for test in folds == np.arange(sampling.FOLDS)[:, None]:
        centre, known = vectors[~test].mean(axis=0), labels[~test] != UNKNOWN
        train, targets = vectors[~test] - centre, signs(labels[~test] == 1) * known
        targets -= known * (targets.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
        weights = ridge(train, targets)[0]
        # Folds may choose different penalties, so their scores are brought to one scale.
        scores[test] = (vectors[test] - centre) @ weights / ((train @ weights).std(axis=0) + 1e-12)
    return scores


def _of_classes(inputs: Inputs, sample: Sample) -> Contest:
    experiment, graph = sample.experiment, inputs.graph
    about = {"task": CLASSES, "group": experiment.name}
    questions = [
        Question(about | {"name": graph.class_labels[code], "id": graph.classes[code]}, n, y, ~y)
        for n, (code, y) in enumerate(zip(experiment.classes, sample.truth.T, strict=True))
    ]
    return Contest(inputs, sample.members, sample.truth.astype(np.int8), questions)


def _of_aspects(inputs: Inputs, labelling: Labelling) -> Contest:
    """Ask about each aspect twice: on the facts that all sources trained on, and on hidden ones.

    A hidden fact is set against members that have another hidden fact of its relation. Against
    all negatives, vectors that merely store would score well, as they store the negatives' values.
    """
    graph, members, questions = inputs.graph, labelling.members, []
    trained, hidden = _trained_and_hidden(inputs, members)
    for column, aspect in enumerate(labelling.aspects.iter_rows(named=True)):
        positive, negative = (labelling.labels[:, column] == side for side in (1, 0))
        sides = {INFERRED: (positive, negative)}  # no vectors are trained on a literal
        if aspect["relation"] in graph.relations and aspect["value"] in graph.entities:
            code = graph.relations.index(aspect["relation"])
            (heads, tails), span = edges(graph, code).T, graph.span(code)
            has_value = tails == graph.entities.index(aspect["value"])
            stored, inferred, alike = (
                entity_mask(graph, heads[facts])[members]
                for facts in (trained[span] & has_value, hidden[span] & has_value, hidden[span])
            )
            sides = {STORED: (stored, negative), INFERRED: (inferred, negative & alike)}
        about = {"group": labelling.name, "name": aspect["name"], "id": aspect["value"]}
        questions += [Question({"task": task} | about, column, *s) for task, s in sides.items()]
    return Contest(inputs, members, np.array(labelling.labels), questions)


def _trained_and_hidden(inputs: Inputs, members: Ints) -> tuple[Bools, Bools]:
    """Mark the triples that all sources were trained on, and the members' hidden ones.

    A triple is hidden if no source was trained on any link between its two entities, since a
    reversed or a twin relation would give it away.
    """
    (heads, _, tails), inside = inputs.graph.triples.T, entity_mask(inputs.graph, members)
    masks = [source.trained for source in inputs.sources]
    seen, near = reduce(np.logical_or, masks), np.flatnonzero(inside[heads] | inside[tails])
    ends = unordered_ends(inputs.graph.triples[near])
    hidden = np.zeros_like(seen)
    hidden[near] = ~found_in(np.sort(ends[seen[near]]), ends)
    return reduce(np.logical_and, masks), hidden
