"""Measures each source's κ on the same mined aspects, beside its κ on unseen facts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from scipy import sparse

from aspecta.aspects.facts import TYPE, entity_mask
from aspecta.aspects.kinds import YES_NO_NAME
from aspecta.aspects.labelling import EVERYONE, EntityClass, Labelling
from aspecta.aspects.mining import Miner
from aspecta.compute.rows import Rows
from aspecta.jobs.audit.inputs import AuditedVectors, Inputs
from aspecta.jobs.audit.scheduling import Task
from aspecta.jobs.audit.settings import AuditSettings
from aspecta.jobs.audit.tables import Row
from aspecta.probes.evaluation import measure_axes
from aspecta.stats.sampling import shuffled

_MOST_CLASSES, _MOST_VALUES, _MOST_ASPECTS = 3, 5, 60
_COHERENT = 0.75  # the share of a class that must have its commonest relation
_COST = 100  # for each member


def coherent_classes(inputs: Inputs) -> list[EntityClass]:
    """Pick the largest separate classes whose members share a relation, or else all entities.

    A class that has no other to be told from is audited by its aspects alone, so it is picked.
    """
    graph, chosen = inputs.graph, list[EntityClass]()
    if inputs.selection.lone:
        return [EntityClass.of(graph, code) for code in inputs.selection.lone]
    taken, shape = np.zeros_like(inputs.covered), (len(graph.entities), len(graph.relations))
    heads, relations, _ = inputs.types.training_links()
    outgoing = sparse.csr_array((np.ones(len(heads), bool), (heads, relations)), shape)
    codes = {code for experiment in inputs.selection.experiments for code in experiment.classes}
    for code in sorted(codes, key=lambda code: (-graph.class_sizes[code], code)):
        group = EntityClass.of(graph, code)
        members = group.members[inputs.covered[group.members]]
        if len(members) < inputs.settings.min_members or taken[members].mean() > 0.5:
            continue
        if np.bincount(outgoing[members].indices).max(initial=0) >= _COHERENT * len(members):
            chosen.append(group)
            taken[members] = True
    return chosen[:_MOST_CLASSES] or [EntityClass.named(graph, EVERYONE)]


def mined_aspects(inputs: Inputs, groups: Sequence[EntityClass]) -> list[list[Labelling]]:
    """Label each group once for each source. They differ only in which facts are unseen."""
    if not groups:
        return []
    graph, settings, samples = inputs.graph, inputs.settings, []
    for group in groups:
        members = shuffled(group.members, settings.seed)
        members = members[inputs.covered[members]][: settings.max_members]
        samples.append(replace(group, members=np.sort(members)))
    inside = entity_mask(graph, np.concatenate([sample.members for sample in samples]))
    # Links that come in are needed too: training on "a spouse b" shows b's fact.
    near = np.flatnonzero(inside[graph.triples[:, 0]] | inside[graph.triples[:, 2]])
    around = replace(
        graph, triples=graph.triples[near], split=graph.split[near], types=graph.types[:0]
    )
    miners = [Miner(around, settings, s.trained[near], inputs.covered) for s in inputs.sources]
    return [[_first_aspects(miner.mine(sample)) for miner in miners] for sample in samples]


def aspect_task(labelling: Labelling, source: AuditedVectors, settings: AuditSettings) -> Task:
    points = source.points(labelling.members)
    work = partial(_measure, points, labelling, settings.probe, settings.seed)
    columns = {"class": labelling.class_id, "label": labelling.name, "source": source.name}
    return Task(_COST * len(points), work, columns)


def _first_aspects(labelling: Labelling) -> Labelling:
    """Keep the first few values of each relation, and no type."""
    wanted = (
        labelling.aspects.with_row_index()
        .filter(pl.col("relation") != TYPE, pl.int_range(pl.len()).over("relation") < _MOST_VALUES)
        .head(_MOST_ASPECTS)
    )
    columns = wanted["index"].to_numpy()
    labels, unseen = labelling.labels[:, columns], labelling.unseen[:, columns]
    aspects = wanted.drop("index").with_columns(name=YES_NO_NAME)
    return replace(labelling, aspects=aspects, labels=labels, unseen=unseen, numbers={})


def _measure(points: Rows, labelling: Labelling, probe: str, seed: int) -> list[Row]:
    if not len(labelling.aspects):
        return []
    figures = measure_axes(Rows.of(points.read()), labelling.packed, probe, seed)
    ends = (
        pl.col(f"{name}_interval").list.get(position).alias(f"{name}_{end}")
        for name in ("kappa", "kappa_unseen")
        for position, end in enumerate(("low", "high"))
    )
    return labelling.aspects.hstack(figures).with_columns(ends).to_dicts()
