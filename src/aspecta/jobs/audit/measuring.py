"""Runs all of an audit's measurements as one batch of tasks, and collects their tables."""

from collections import defaultdict
from itertools import chain

import numpy as np

from aspecta.aspects.labelling import EntityClass
from aspecta.aspects.summaries import graph_counts
from aspecta.compute.arrays import distinct
from aspecta.jobs.audit.aspects import aspect_task, coherent_classes, mined_aspects
from aspecta.jobs.audit.classification import Classification
from aspecta.jobs.audit.clustering import clustering_task
from aspecta.jobs.audit.comparison import comparison_rows
from aspecta.jobs.audit.contests import contests
from aspecta.jobs.audit.features import Features
from aspecta.jobs.audit.health import health, spread_task
from aspecta.jobs.audit.inputs import Inputs
from aspecta.jobs.audit.neighbours import Candidates
from aspecta.jobs.audit.result import Audit
from aspecta.jobs.audit.scheduling import run_all
from aspecta.jobs.audit.tables import Row


def measure(inputs: Inputs, groups: list[EntityClass] | None) -> Audit:
    """Measure everything. `groups` are the classes whose aspects are audited; None picks them."""
    graph, sources, settings = inputs.graph, inputs.sources, inputs.settings
    classified = inputs.samples(settings.max_members, 5 * settings.min_size)
    clustered = inputs.samples(settings.max_clustered, settings.min_size)
    candidates = Candidates(inputs.covered, settings.seed)
    sampled = distinct(np.concatenate([each.members for each in classified] + [candidates.members]))
    features = {b: Features.of(graph, own[0].links, sampled) for b, own in inputs.baselines.items()}

    classifications = [Classification(sample, inputs, features) for sample in classified]
    labellings = mined_aspects(inputs, coherent_classes(inputs) if groups is None else groups)
    compared = contests(inputs, classified, [each[0] for each in labellings])
    tasks = {
        "clustering": [clustering_task(each, s, settings) for each in clustered for s in sources],
        "neighbours": [candidates.task(features[b], own) for b, own in inputs.baselines.items()],
        "aspects": [
            aspect_task(labelling, source, settings)
            for each in labellings
            for labelling, source in zip(each, sources, strict=True)
        ],
    }
    spreads = {source: spread_task(source.vectors, settings.seed) for source in sources}
    classifiers = (splits for each in classifications for splits in each.tasks.values())
    scoring = (contest.tasks for contest in compared)
    results = run_all(chain(*tasks.values(), spreads.values(), *classifiers, *scoring))

    rows = defaultdict[str, list[Row]](list, inputs.rows())
    for table, own in tasks.items():
        rows[table] = [task.columns | row for task in own for row in results[task]]
    names = [source.name for source in sources]
    answers = [answer for contest in compared for answer in contest.answers(results)]
    rows |= comparison_rows(answers, names, settings.series)
    rows["neighbours"].sort(key=lambda row: names.index(row["source"]))
    rows["health"] = [{"source": s.name} | health(s.vectors, results[spreads[s]]) for s in sources]
    rows["experiments"] = list(map(inputs.experiment_row, classified, clustered, strict=True))
    for table, row in chain(*(each.rows(results) for each in classifications)):
        rows[table].append(row)
    about = {
        "name": graph.name,
        **graph_counts(graph),
        "entities_covered": int(inputs.covered.sum()),
        "baseline_triples": rows["sources"][0]["baseline_triples"] if len(features) == 1 else None,
        "type_relations": inputs.types.relations,
    }
    return Audit.from_rows(rows, graph=about, settings=settings)
