"""From what was measured to the rows of an audit's tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from aspecta.auditing.classification import Outcome
from aspecta.auditing.experiments import Dropped, Experiment, Sample
from aspecta.auditing.features import Features
from aspecta.auditing.sources import Baseline, Source
from aspecta.auditing.type_triples import TypeTriples
from aspecta.graph import Graph

Rows = Iterator[tuple[str, dict[str, Any]]]
"""Each row with its table's name."""
MOST_RELATIONS = 24


def source_row(types: TypeTriples, source: Source, baselines: Sequence[Baseline]) -> dict[str, Any]:
    assumed = "train split" if types.graph.has_split else "all triples"
    baseline = next(each for each in baselines if source in each.sources)
    return {
        "source": source.name,
        "trained_on": "recorded" if source.recorded else assumed,
        "saw_types": types.seen_by(source.vectors, source.trained, source.recorded),
        "baseline": baseline.name,
        "baseline_triples": int(baseline.links.kept.sum()),
        "rows": len(source.vectors),
        "dim": source.vectors.dim,
        "entities_covered": int((source.rows >= 0).sum()),
    }


def dropped_row(graph: Graph, dropped: Dropped) -> dict[str, Any]:
    about = _class(graph, dropped.experiment or None, dropped.code)
    return about | {"reason": dropped.reason, "members": int(graph.class_sizes[dropped.code])}


def experiment_rows(
    graph: Graph,
    features: Mapping[str, Features],
    experiment: Experiment,
    outcome: Outcome,
    clustered: int,
) -> Rows:
    sample, name = outcome.sample, experiment.name
    yield (
        "experiments",
        {
            "name": name,
            "parent": None if experiment.parent is None else graph.classes[experiment.parent],
            "level": experiment.level,
            "members": sample.population,
            "classified": len(sample.members),
            "clustered": clustered,
            "classes": [graph.classes[code] for code in experiment.classes],
        },
    )
    yield from (("classification", {"experiment": name} | row) for row in outcome.scores())
    grids = {name: _relation_grid(graph, own, sample) for name, own in features.items()}
    for column in np.argsort(-sample.sizes, kind="stable").tolist():
        about = _class(graph, name, experiment.classes[column])
        about["members"] = int(sample.sizes[column])
        yield "classes", about
        for table, rows in (
            ("class_scores", outcome.scores(column)),
            ("verdicts", outcome.verdicts(column)),
            ("sdtype_curves", outcome.curve(column)),
            ("relations", [{"baseline": b} | row for b in grids for row in grids[b][column]]),
        ):
            yield from ((table, about | row) for row in rows)


def _class(graph: Graph, experiment: str | None, code: int) -> dict[str, Any]:
    label = graph.class_labels[code]
    return {"experiment": experiment, "class": graph.classes[code], "label": label}


def _relation_grid(graph: Graph, features: Features, sample: Sample) -> list[list[dict[str, Any]]]:
    """For each class, the share of its members that has each of the commonest relations."""
    shares = features.among(sample.members).relations.T @ (sample.truth / sample.truth.sum(axis=0))
    top = np.argsort(-shares.max(axis=1), kind="stable")[:MOST_RELATIONS]
    top = top[shares[top].any(axis=1)]
    # Outgoing first; within each direction, grouped by the class that has them most.
    top = top[np.lexsort((shares[top].argmax(axis=1), top >= len(graph.relations)))]
    return [
        [
            {
                "relation": graph.relations[feature % len(graph.relations)],
                "relation_label": graph.relation_labels[feature % len(graph.relations)],
                "direction": "in" if feature >= len(graph.relations) else "out",
                "share": min(column[feature], 1.0),
            }
            for feature in top.tolist()
        ]
        for column in shares.T
    ]
