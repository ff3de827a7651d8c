"""An audit's work: draw the samples, run every cell, and put the results in their tables."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np

from aspecta.arrays import Bools, distinct
from aspecta.aspects.labelling import EntityClass
from aspecta.aspects.profiling import graph_counts
from aspecta.auditing import tables
from aspecta.auditing.aspects import aspect_cells, telling_classes
from aspecta.auditing.cells import Cell, Task, run_cells
from aspecta.auditing.classification import Contest, Outcome
from aspecta.auditing.clustering import CLUSTERERS, cluster
from aspecta.auditing.experiments import Plan, Sample
from aspecta.auditing.features import Features
from aspecta.auditing.health import health, shape_task
from aspecta.auditing.links import Links
from aspecta.auditing.result import Audit
from aspecta.auditing.settings import AuditSettings
from aspecta.auditing.similarity import Pool
from aspecta.auditing.sources import Source, baselines_for
from aspecta.auditing.type_triples import TypeTriples
from aspecta.errors import examples
from aspecta.graph import TRAIN
from aspecta.notes import log

_NEIGHBOURS_COST, _HEALTH_COST = 30, 3  # for each candidate
_CLUSTERING_COST = 1 / 15  # for each pair of members


def measure(
    types: TypeTriples,
    sources: list[Source],
    covered: Bools,
    plan: Plan,
    groups: list[EntityClass] | None,
    settings: AuditSettings,
) -> Audit:
    """`groups` are the classes whose aspects are audited; None picks them."""
    (experiments, dropped), seed = plan, settings.seed
    graph, baselines = types.graph, baselines_for(sources, types)
    if types.relations:
        log.info(f"Type triples are kept from the baselines: {examples(types.relations)}.")
    if groups is None:
        codes = [code for experiment in experiments for code in experiment.classes]
        training = Links(graph, (graph.split == TRAIN) & ~types.mask)
        groups = telling_classes(training, codes, covered, settings.min_members)

    def samples(size: int, each: int) -> list[Sample]:
        return [Sample.of(graph, e.classes, covered, size, each, seed) for e in experiments]

    classified = samples(settings.max_members, 5 * settings.min_size)
    clustered = samples(settings.max_clustered, settings.min_size)
    contests = [Contest(sample, sources, baselines, settings) for sample in classified]
    pool = Pool(covered, seed)
    sampled = np.concatenate([pool.members, *(each.members for each in classified)])
    features = {each.name: Features.of(each.links, distinct(sampled)) for each in baselines}

    aspects = list(aspect_cells(graph, groups, sources, covered, settings))
    size = len(pool.members)
    cells = [*aspects]
    for baseline in baselines:
        draw = partial(pool.task, features[baseline.name], baseline.sources)
        cells.append(Cell(baseline, _NEIGHBOURS_COST * size, draw))
    cells += [cell for contest in contests for cell in contest.cells(features)]
    for source in sources:
        cells.append(Cell(source, _HEALTH_COST * size, partial(shape_task, source.vectors, seed)))
        for sample in clustered:
            draw = partial(_clustering_task, sample, source, settings)
            cells.append(Cell((sample, source), _CLUSTERING_COST * len(sample.members) ** 2, draw))
    results = run_cells(cells)

    rows = defaultdict[str, list[dict[str, Any]]](list)
    rows["sources"] = [tables.source_row(types, source, baselines) for source in sources]
    saw_types = {row["source"] for row in rows["sources"] if row["saw_types"] != "no"}
    rows["dropped"] = [tables.dropped_row(graph, each) for each in dropped]
    rows["health"] = [{"source": s.name} | health(s.vectors, results[s]) for s in sources]
    rows["neighbours"] = [
        row for s in sources for b in baselines for row in results[b] if row["source"] == s.name
    ]
    rows["aspects"] = [row for cell in aspects for row in results[cell.key]]
    for experiment, contest, sample in zip(experiments, contests, clustered, strict=True):
        outcome, size = Outcome(contest, results, saw_types), len(sample.members)
        for table, row in tables.experiment_rows(graph, features, experiment, outcome, size):
            rows[table].append(row)
        rows["clustering"] += [
            {"experiment": experiment.name, "source": source.name} | row
            for source in sources
            for row in results[sample, source]
        ]
    about = {
        "name": graph.name,
        **graph_counts(graph),
        "entities_covered": int(covered.sum()),
        "baseline_triples": int(baselines[0].links.kept.sum()) if len(baselines) == 1 else None,
        "type_relations": types.relations,
    }
    return Audit.of(rows, about, settings)


def _clustering_task(sample: Sample, source: Source, settings: AuditSettings) -> Task:
    methods = [method for method in CLUSTERERS if method in settings.methods]
    points = source.points(sample.members)
    return partial(cluster, points, sample.rarest(), len(sample.sizes), methods, settings.seed)
